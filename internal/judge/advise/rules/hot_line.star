def rule_hot_line(run):
    """One function, or one loop, takes much of the CPU time."""
    for n, functions, _, elapsed, log in run.each("n", "FUNCTIONS", "TRACED_TIME", "REAL_TIME", "LOG"):
        spots, cpu = run.get_metrics_nth("HOT_SPOTS", "SAMPLED_TIME", n) or ([], 0)
        spots = [s for s in spots if not s.standard and s.samples >= 10]
        for spot in spots[:1] + [s for s in spots[1:2] if s.cpu >= cpu / 3]:
            share = spot.cpu / cpu
            advice(
                index(spot.cpu, share, elapsed, spot.at.own),
                "cpu",
                "%s of the CPU time goes to %s" % (percent(share), spot.at.place),
                "Do that work less often, on less data, or with a better algorithm.",
                command("report", log, "-view", "lines"),
                "That function computes for about %s of the program's %s, and %s of it at this line.%s" % (
                    duration(spot.cpu), duration(cpu), percent(spot.line_cpu / spot.cpu), run.trail(n, spot.at, "cpu").text),
                cause = spot.at,
                symptom = True,
            )
        running = run.get_metrics_nth("RUNNING_TIME", n)
        if running and not cpu:
            by_probes(run, n, functions, running[0], elapsed)
        elif not cpu:
            run.skip("the log has neither states nor samples")

def index(cpu, share, elapsed, own):
    # Every program computes somewhere. That stands out only if it takes long enough for someone to wait for it.
    # Users know more of what their own code computes, so there it must take longer still, or be nearly all.
    if cpu < max(0.5 if own and share < 0.75 else 0.2, 0.1 * elapsed):
        return 20 + 20 * share
    return 35 + 45 * share

def by_probes(run, n, functions, running, elapsed):
    own = [f for f in functions if f.cpu and not f.system]
    if not own or running < 0.01:
        return
    worst = max(own, key = lambda f: f.cpu)
    advice(
        index(worst.cpu, worst.cpu / running, elapsed, True),
        "cpu",
        "%s of the running time goes to %s" % (percent(worst.cpu / running), worst.short),
        "Do that work less often, on less data, or with a better algorithm. Samples would name the line.",
        run.rerun(n, "-sample", 1000),
        "It ran for %s in %s, with the unselected functions that it calls." % (duration(worst.cpu), count(worst.calls - worst.lost, "call")),
        cause = worst,
        symptom = True,
    )
