def sampled_callees(stacks, f, probed):
    """Returns the samples in f's self time, and those among them by the unselected function that f called."""
    inside, callees = 0, {}
    for frames, samples in stacks:
        for depth, name in enumerate(frames):
            if name == f.name:
                inside += samples
                if depth > 0:
                    callees[frames[depth - 1]] = callees.get(frames[depth - 1], 0) + samples
            if name in probed:
                break
    return inside, callees

def rule_unselected_time(run):
    """Much of the run is one function's self time, which no probe divides further."""
    for n, functions, traced, calls in run.each("n", "FUNCTIONS", "TRACED_TIME", "CALLS"):
        probes = calls * (run.get_metrics_nth("PROBE_COST", n) or [0])[0]
        probed = {f.name: True for f in functions if f.calls}
        stacks = run.get_metrics_nth("STACKS", n)
        for f in functions:
            if f.system or not f.self or f.self < max(0.01, 0.4 * traced, 0.6 * f.total) or f.self < 1e-3 * f.calls:
                continue

            # What is left of the cost of its callees' probes also counts as self time.
            if f.self < f.total and f.self < 2 * probes:
                continue
            evidence = "%s of its %s is outside every selected function below it, which is %s of the traced time." % (
                duration(f.self), duration(f.total), percent(f.self / traced))
            remedy = "Select the functions that it calls, or sample it: the time is in them, in its own statements, or in waiting."
            flags = ["-system", "-sample", 1000]
            if stacks:
                inside, callees = sampled_callees(stacks[0], f, probed)
                worst = max(callees, key = callees.get) if callees else None
                if not worst or callees[worst] < 0.25 * inside or inside < 10:
                    continue
                evidence += " %s of its %s samples are below %s." % (count(callees[worst]), count(inside), worst)
                remedy, flags = "Add a line to the selector: %s" % worst, []
            advice(
                min(95, 20 + 35 * f.self / traced),
                "general",
                "Most of the time in %s is unselected" % f.subject,
                remedy,
                run.rerun(n, *flags),
                evidence,
            )
