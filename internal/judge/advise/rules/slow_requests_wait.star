def rule_slow_requests_wait(run):
    """The slow calls of a function wait for another goroutine."""
    for n, wakers, active, log in run.each("n", "WAKERS", "ACTIVE_TIME", "LOG"):
        # A function that ends many waits, but short ones, is not why the calls are slow.
        costly = [w for w in wakers if w.time >= max(0.01, 0.25 * w.slow_time)]
        if not costly:
            continue
        w = max(costly, key = lambda w: (w.waits, w.time))

        # Whoever releases a lock last need not be who held it. If one with known holders explains the waits, lock_contention tells of it.
        locks = (run.get_metrics_nth("LOCKS", n) or [[]])[0][:3]
        if any([lock.holders and lock.waited >= max(0.1 * active, 0.8 * w.time) for lock in locks]):
            continue
        index = min(96, 50 + 45 * w.time / active)
        improve = "Have %s hold what they need for less time, or give them their own: a connection, a lock or a worker." % w.name

        # So many waits in one call are a loop's.
        if w.waits > 50 * w.slow_calls:
            index = 25
            improve = "Each waits for it about %s. Pass more between them at a time." % (
                count(w.waits // w.slow_calls, "time"))
        advice(
            index,
            "general",
            "The slow calls of %s wait for %s" % (w.root, w.name),
            improve,
            command("report", log, "-root", w.root, "-view", "path", "-slowest", 3),
            "It ended %s of the %s that took over ten times the median. Those waits were %s, or %s of their time." % (
                count(w.waits, "wait"), count(w.slow_calls, "call"), duration(w.time), percent(w.time / w.slow_time)),
        )
