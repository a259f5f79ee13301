def rule_lock_contention(run):
    """Goroutines spend much of their time waiting for a mutex."""
    for n, functions, active, log in run.each("n", "FUNCTIONS", "ACTIVE_TIME", "LOG"):
        hooks = run.get_run_info_nth("HOOKS", n)[0]
        if hooks:
            waits = [(f.states["lock"], f) for f in functions if f.states]
        elif run.get_metrics_nth("SYSTEM_CODE_TIME", n):
            waits = [(f.self, f) for f in functions if f.system and "Mutex" in f.name and f.self]
        else:
            run.skip("the log has no states, and the program was built without -system")
            continue
        waited = 0.0
        for seconds, _ in waits:
            waited += seconds
        if waited < max(0.01, 0.2 * active):
            continue
        seconds, worst = max(waits, key = lambda wait: wait[0])

        # With -system the wait is inside the mutex's own method, whose caller says more.
        edges = (run.get_metrics_nth("CALLERS", n) or [[]])[0]
        callers = [e for e in edges if worst.system and e.callee == worst.name and e.caller]
        place = max(callers, key = lambda e: e.total).caller if callers else worst.name
        advice(
            min(95, 45 + 50 * waited / active),
            "system",
            "Lock contention: calls waited %s for a mutex, mostly in %s" % (duration(waited), place),
            "Hold the lock for less time, above all not during I/O, or give each part of the data a lock of its own.",
            command("report", log, "-view", "system" if worst.system else "states"),
            "That is %s of the traced time%s, summed over goroutines. %s waited for %s, in %s." % (
                percent(waited / active), " outside idle loops" if hooks else "", worst.name, duration(seconds), count(worst.calls - worst.lost, "call")),
        )
