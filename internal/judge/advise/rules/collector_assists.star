def rule_collector_assists(run):
    """The garbage collector holds up calls: they must assist it, or wait for it."""
    for gc, running, runnable, cycles, paused, longest, allocated, functions, log in run.each(
            "GC_TIME", "RUNNING_TIME", "RUNNABLE_TIME", "GC_CYCLES", "PAUSE_TIME", "MAX_PAUSE", "BYTES", "FUNCTIONS", "LOG"):
        if not cycles or gc < max(0.01, 0.1 * (gc + running)):
            continue
        measured = [f for f in functions if f.states]
        worst = max(measured, key = lambda f: f.states["gc"])
        source = max(measured, key = lambda f: 0 if f.allocs_at_most else f.self_bytes)

        # The plain program may never give the collector this work.
        if any([f.allocs_at_most and f.self_bytes > max(allocated, cycles * 1e6) for f in measured]):
            continue

        # By default the collector does not begin a cycle for less than 4 MB of heap.
        if allocated >= cycles * 1e6:
            remedy = "Allocate less, starting with %s (%s), or trade memory for time with GOGC or GOMEMLIMIT." % (source.label, size(source.self_bytes))
        else:
            remedy = "The selected functions allocate little for so many cycles. Look for calls of runtime.GC, a low GOGC or GOMEMLIMIT, or allocation outside them."
        advice(
            # In a crowd of goroutines, many would only have waited for a P instead.
            40 + 50 * gc / (gc + running + runnable),
            "memory",
            "Calls spent %s assisting or waiting for the garbage collector, and ran for %s" % (duration(gc), duration(running)),
            remedy,
            command("report", log, "-view", "memory"),
            "These are sums over goroutines, and %s lost most, %s. Calls allocated %s, and the collector made %s. The world was stopped for %s, and %s at most." % (
                worst.name, duration(worst.states["gc"]), size(allocated), count(cycles, "cycle"), duration(paused), duration(longest)),
        )
