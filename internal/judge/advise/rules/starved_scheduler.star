def rule_starved_scheduler(run):
    """Goroutines that are ready wait for a P for longer than they run."""
    for n, runnable, running, active, functions, procs, log in run.each("n", "RUNNABLE_TIME", "RUNNING_TIME", "ACTIVE_TIME", "FUNCTIONS", "GOMAXPROCS", "LOG"):
        descheduled = (run.get_metrics_nth("DESCHEDULED_TIME", n) or [0])[0]
        if runnable < max(0.02, running + descheduled, 0.2 * active):
            continue
        measured = [f for f in functions if f.states]
        spots, cpu = run.get_metrics_nth("HOT_SPOTS", "SAMPLED_TIME", n) or ([], 0)

        # A program that leaves its CPUs idle was kept waiting by the machine.
        if max(running, cpu) < 0.05 * run.get_run_info_nth("REAL_TIME", n)[0]:
            continue
        hog = spots[0].at if spots else max(measured, key = lambda f: f.cpu)

        # Workers that queue behind each other lose nothing. It harms those who sleep or wait, and then have little to do.
        victims = [f for f in measured if f.states["runnable"] >= max(0.1, 0.2 * f.self, 50 * f.cpu) and f.self - f.states["runnable"] >= 10 * f.cpu and f.cpu < 0.02 * running]
        victims = [f for f in victims if f.states["sleep"] + f.states["network"] + f.states["channel"] >= 0.02 * f.self]
        victims = victims if running >= 0.2 and (spots or not cpu) else []
        worst = max(victims or measured, key = lambda f: f.states["runnable"])
        charged = run.get_run_info_nth("USER_TIME", "SYSTEM_TIME", n)
        crowded_out = descheduled > 0.25 * running + 0.01 or charged and running > 1.25 * (charged[0] + charged[1]) + 0.01
        remedy = "Let fewer goroutines compute at once, or give the process more CPUs." if victims else "For a batch, the queue alone does no harm. If single calls must be quick, let fewer goroutines compute at once."
        if crowded_out:
            remedy += " Other processes, or a CPU quota, held this one back too: measure again where it has its CPUs to itself."
        advice(
            55 + 30 * runnable / (runnable + running + descheduled) if victims else 19,
            "cpu",
            "Goroutines are starved of CPU: %s was ready to run for %s, and ran for %s" % (worst.short, duration(worst.states["runnable"]), duration(worst.cpu)) if victims else
            "More goroutines compute than there are CPUs: they queued for %s, and ran for %s" % (duration(runnable), duration(running)),
            remedy,
            command("report", log, "-view", "states"),
            "These are sums over goroutines, and GOMAXPROCS was %d. The CPUs were busiest in %s." % (procs, hog.place if spots else hog.short),
            cause = hog,
        )
