def advise_on_peer(step, active):
    if step.uncertain:
        title = "The slow calls of %s wait on a shared connection to %s, for an uncertain cause" % (step.root, step.peer)
        improve = "Give each call a key with send and receive, or a connection of its own, so that it can be followed."
    elif step.peer:
        title = "The slow calls of %s wait for %s" % (step.root, step.peer)
        improve = "If that is a Go program, record it too, and read the logs together."
    else:
        title = "The slow calls of %s wait for %s, in %s" % (step.root, step.name, step.program)
        improve = "Look at that function, and not at the caller."
    advice(
        min(96, 55 + 45 * step.time / active),
        "general",
        title,
        improve,
        command("report", *(list(step.logs) + ["-root", step.root, "-view", "path", "-slowest", 3])),
        "%s of the time of its %s is the state %s%s." % (
            percent(step.time / step.slow_time), count(step.slow_calls, "slow call"), step.state, " at " + step.at.place if step.at.function else ""),
    )

def rule_slow_requests_wait(run):
    """The slow calls of a function wait for another goroutine, or another process."""
    for n, wakers, steps, active, log in run.each("n", "WAKERS", "PEER_STEPS", "ACTIVE_TIME", "LOG"):
        # The goroutine that reads an answer wakes the caller, and is not the cause.
        if steps and steps[0].time >= max(0.01, 0.25 * steps[0].slow_time):
            advise_on_peer(steps[0], active)
            continue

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
