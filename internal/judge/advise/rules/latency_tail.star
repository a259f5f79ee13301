def rule_latency_tail(run):
    """A few calls take many times as long as the usual one."""
    for n, functions, active, mode, log in run.each("n", "FUNCTIONS", "ACTIVE_TIME", "MODE", "LOG"):
        states = run.get_metrics_nth("RUNNABLE_TIME", "RUNNING_TIME", n)
        crowded = " Calls waited for a P longer than they ran, which may be the whole cause." if states and states[0] > states[1] else ""
        found = []
        for f in functions:
            if f.outermost < 50 or not f.p99 or f.p99 < max(1e-3, 10 * f.p50) or (f.idle or 0) > 0.5 * f.total:
                continue
            slow, slow_calls, slow_time = max(5 * f.p50, f.p99 / 10), 0, 0.0
            for seconds, calls in f.histogram:
                if seconds >= slow:
                    slow_calls += calls
                    slow_time += seconds * calls

            # One slow call is more likely a cold start than a tail.
            if slow_calls > 1 and slow_time >= 0.05 * active:
                found.append((f, slow, slow_calls, min(slow_time, f.total)))

        # A tail shows in every caller too; the outermost is the one that users wait for.
        told = []
        for f, slow, slow_calls, slow_time in sorted(found, key = lambda item: -item[0].total):
            if len(told) == 3 or any([0.9 * slowest <= f.max and f.max <= slowest for slowest in told]):
                continue
            told.append(f.max)
            advice(
                min(95, 40 + 40 * slow_time / active),
                "general",
                "%s has a long latency tail: p99 is %s, and the median %s" % (f.label, duration(f.p99), duration(f.p50)),
                "Find what the slow calls do that the usual ones do not: a cache miss, a lock, a retry or a larger input." + crowded,
                command("report", log, "-root", f.name, "-view", "transactions", "-slowest", 3) if mode == "trace" else run.rerun(n, "-mode", "trace"),
                "%s of its %s calls take over %s each, and together %s of its time. The slowest takes %s." % (
                    count(slow_calls), count(f.outermost), duration(slow), percent(slow_time / f.total), duration(f.max)),
            )
