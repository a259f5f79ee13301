def rule_collector_assists(run):
    """The garbage collector takes much of the CPU time, or holds up calls."""
    for n, gc, running, runnable, cycles, paused, allocated, functions, log in run.each(
            "n", "GC_TIME", "RUNNING_TIME", "RUNNABLE_TIME", "GC_CYCLES", "PAUSE_TIME", "BYTES", "FUNCTIONS", "LOG"):
        cpu, collecting = run.get_metrics_nth("SAMPLED_TIME", "COLLECTOR_TIME", n) or (0, 0)
        descheduled = (run.get_metrics_nth("DESCHEDULED_TIME", n) or [0])[0]

        # In a crowd of goroutines, or on a busy machine, many would only have waited for a CPU instead.
        procs, elapsed = run.get_run_info_nth("GOMAXPROCS", "REAL_TIME", n) or (0, 0)
        lost = min(gc, procs * elapsed or gc)
        share = max(collecting / cpu if collecting >= 0.1 else 0, lost / (lost + running + runnable + 2 * descheduled) if gc >= 0.1 else 0)
        if not cycles or share < 0.15:
            continue

        # The plain program may never give the collector this work.
        measured = [f for f in functions if f.states]
        if any([f.allocs_at_most and f.self_bytes > max(allocated, cycles * 1e6) for f in measured]):
            continue
        lines = (run.get_metrics_nth("LINES", n) or [[]])[0]
        sites = [(l.bytes or 0, l.states["gc"] if l.states else 0, l.place, l) for l in lines if not l.allocs_at_most]
        sites = sites or [(0 if f.allocs_at_most else f.self_bytes, f.states["gc"], f.short, f) for f in measured]
        if not sites:
            continue
        bytes = 0
        for site in sites:
            bytes += site[0]

        # By default the collector does not begin a cycle for less than 4 MB of heap.
        if bytes >= cycles * 1e6:
            most, _, place, cause = max(sites, key = lambda site: site[0])
            remedy = "Allocate less, starting with %s (%s), or trade memory for time with GOGC or GOMEMLIMIT." % (place, size(most))
        else:
            _, _, place, cause = max(sites, key = lambda site: site[1])
            remedy = "Little is allocated for so many cycles. Look for calls of runtime.GC, as at %s, or for a low GOGC or GOMEMLIMIT." % place
        advice(
            # Go means its collector to take up to a quarter of the CPUs while it runs.
            30 + 60 * share,
            "memory",
            "The garbage collector costs %s of the program's time, in %s" % (percent(share), count(cycles, "cycle")),
            remedy,
            command("report", log, "-view", "memory"),
            "%sCalls assisted it or waited for it for %s, and ran for %s. %s was allocated, and the world was stopped for %s." % (
                "It computed for about %s in the background. " % duration(collecting) if collecting else "", duration(gc), duration(running), size(bytes), duration(paused)),
            cause = cause,
            symptom = True,
        )
