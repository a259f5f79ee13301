def rule_lock_contention(run):
    """Goroutines spend much of their time waiting for a mutex."""
    for n, functions, traced, log in run.each("n", "FUNCTIONS", "TRACED_TIME", "LOG"):
        edges = (run.get_metrics_nth("CALLERS", n) or [[]])[0]
        for f in functions:
            if not f.system or "Mutex" not in f.name or not f.self or f.self < max(0.01, 0.2 * traced):
                continue
            callers = [e for e in edges if e.callee == f.name and e.caller]
            place = ", mostly in " + max(callers, key = lambda e: e.total).caller if callers else ""
            advice(
                min(95, 45 + 50 * f.self / traced),
                "system",
                "Lock contention: %s of the traced time is spent waiting for a mutex%s" % (percent(f.self / traced), place),
                "Hold the lock for less time, above all not during I/O, or give each part of the data a lock of its own.",
                command("report", log, "-view", "system"),
                "%s had to wait %s, for %s in all and %s at most." % (f.name, count(f.calls, "time"), duration(f.self), duration(f.max or 0)),
            )
