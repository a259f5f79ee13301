def rule_starved_scheduler(run):
    """Goroutines that are ready wait for a P for longer than they run."""
    for n, runnable, running, active, functions, elapsed, procs, log in run.each(
            "n", "RUNNABLE_TIME", "RUNNING_TIME", "ACTIVE_TIME", "FUNCTIONS", "REAL_TIME", "GOMAXPROCS", "LOG"):
        descheduled = (run.get_metrics_nth("DESCHEDULED_TIME", n) or [0])[0]
        if runnable < max(0.02, running + descheduled, 0.2 * active):
            continue
        worst = max([f for f in functions if f.states], key = lambda f: f.states["runnable"])
        evidence = "These are sums over goroutines, and %s waited longest, for %s. GOMAXPROCS was %d at the start." % (worst.name, duration(worst.states["runnable"]), procs)
        remedy = "If single calls must be quick, let fewer goroutines compute at once, or give the process more CPUs. For a batch, the queue alone does no harm."
        charged = run.get_run_info_nth("USER_TIME", "SYSTEM_TIME", "ENDED", n)
        if charged and charged[2]:
            cpu = charged[0] + charged[1]
            evidence += " The process got %s of CPU time in a run of %s." % (duration(cpu), duration(elapsed))
            if running > 1.25 * cpu + 0.01 or descheduled > 0.25 * running + 0.01:
                remedy = "Other processes, or a CPU quota, held this one back: measure again where it has its CPUs to itself."
        advice(
            30 + 35 * runnable / (runnable + running),
            "cpu",
            "The scheduler is starved: calls that were ready waited %s for a P, and ran for %s" % (duration(runnable), duration(running)),
            remedy,
            command("report", log, "-view", "states"),
            evidence,
        )
