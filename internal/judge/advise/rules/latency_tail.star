def rule_latency_tail(run):
    """A few requests, or calls of a function, take many times as long as the usual one."""
    for n, functions, active, log in run.each("n", "FUNCTIONS", "ACTIVE_TIME", "LOG"):
        paths = (run.get_metrics_nth("PATHS", n) or [[]])[0]
        whole = 0.0
        for path in paths:
            whole += path.total
        for path in paths:
            by_path(run, n, path, whole if path.request else active)
        if not paths:
            by_durations(run, n, functions, active, log)

def by_path(run, n, path, whole):
    hangs, locks = run.get_metrics_nth("HANGS", "LOCKS", n) or ([], [])

    # A few calls make no tail, unless one seems to hang.
    if not path.excess or path.calls < 10 and not (path.unfinished and path.slow >= 1) or hangs and path.unfinished:
        return

    # Where other processes took the CPUs, any call may be held up at any point, which says nothing of the program.
    running, descheduled = run.get_metrics_nth("RUNNING_TIME", "DESCHEDULED_TIME", n) or (0, 0)
    busy = descheduled > 0.25 * running
    steps = [s for s in path.excess if s.time > 0 and s.state not in (["descheduled", "runnable", "syscall", "unknown"] if busy else ["descheduled", "unknown"])]
    extra = 0.0
    for step in steps:
        extra += step.time

    lost = extra * path.slow_calls
    if extra < max(0.02 if busy else 0.002, 4 * path.median, (path.slow - path.median) / 3) or lost < max(0.05, 0.1 * whole):
        return
    step, gross = steps[0], 0.0
    for s in path.excess:
        gross += max(0, s.time)
    cause, improve, why = step.at, "Find why that line is slow only at times, and keep other calls from waiting for it.", ""
    blamed = blamed_lock(path, locks, lost)
    if blamed:
        cause, improve = blamed.at, "Hold that for less time, or give the slow work one of its own."
        why = " Meanwhile they waited for what was taken at %s." % blamed.at.place
    elif step.peer:
        improve = "Look at that peer. If it is a Go program, record it too, and read the logs together."
    elif step.state == "runnable":
        spots = (run.get_metrics_nth("HOT_SPOTS", n) or [[]])[0]
        cause, improve = spots[0].at if spots else None, "Let fewer goroutines compute at once, or give the process more CPUs."
        why = " The CPUs were busiest at %s." % cause.place if cause else ""
    elif step.state == "gc":
        lines = [l for l in (run.get_metrics_nth("LINES", n) or [[]])[0] if l.bytes]
        cause, improve = max(lines, key = lambda l: l.bytes) if lines else None, "Allocate less, or trade memory for time with GOGC."
        why = " Most bytes are allocated at %s." % cause.place if cause else ""

    # A function that computes for longer on a larger input is no surprise, nor one that several tests put through its slow cases.
    expected = not path.request and (step.state == "running" or len([r for r in (run.get_metrics_nth("REQUESTS", n) or [[]])[0] if r.test]) >= 3)

    # One slow call is more likely a cold start than a tail, unless it waited for a lock.
    lone = path.slow_calls == 1 and lost < 0.25 and not blamed
    advice(
        40 if expected or lone else 55 + 34 * min(1, lost / whole),
        "general",
        "%s has a slow tail: %s of %s took about %s, against the usual %s" % (
            path.name, count(path.slow_calls), count(path.calls, "request" if path.request else "call"), duration(path.slow), duration(path.median)),
        improve,
        command("report", *(path.logs + ["-view", "path", "-root", path.name])),
        "%s of the difference was %s.%s%s" % (
            percent(step.time / gross), step.text, why, " %s had not ended." % count(path.unfinished) if path.unfinished else ""),
        cause = cause,
        root = path.name,
        symptom = True,
    )

def blamed_lock(path, locks, lost):
    """Returns the holder of the lock or pool that the slow calls mostly waited for, if there is one."""
    for lock in locks:
        places = [waiter.at.place for waiter in lock.waiters]
        waited = 0.0
        for waker in path.wakers:
            waited += waker.time if waker.waited_at in places else 0
        if lock.holders and min(waited, lock.waited) >= lost / 2:
            return lock.holders[0]
    return None

def by_durations(run, n, functions, active, log):
    """Without a path there is no cause to name, so this is a finding only for requests."""
    traced, hooks = run.get_run_info_nth("MODE", n)[0] == "trace", run.get_run_info_nth("HOOKS", n)[0]
    requests = [] if traced else [r for r in (run.get_metrics_nth("REQUESTS", n) or [[]])[0] if not r.test]

    # On a busy machine, any function that computes for a while has slow calls.
    running, descheduled = run.get_metrics_nth("RUNNING_TIME", "DESCHEDULED_TIME", n) or (0, 0)
    if not requests and descheduled > 0.25 * running:
        return
    calls = requests or [f for f in functions if f.total and (f.idle_total or 0) <= 0.5 * f.total]
    tails = [c for c in calls if c.calls >= 50 and c.p99 and c.p99 >= max(0.005, 10 * c.p50) and c.total - c.calls * c.p50 >= 0.1 * active]
    if not tails:
        return

    # A tail shows in every caller too; the outermost is the one that users wait for.
    worst = max(tails, key = lambda c: c.total)
    advice(
        55 if requests and worst.p99 >= 0.05 else 30 if hooks else 45,
        "general",
        "%s has a long latency tail: p99 is %s, and the median %s" % (worst.name, duration(worst.p99), duration(worst.p50)),
        "Find what the slow calls do that the usual ones do not: a cache miss, a lock, a retry or a larger input.",
        command("report", log, "-root", worst.name, "-view", "transactions", "-slowest", 3) if traced else run.rerun(n, "-mode", "trace"),
        "The slowest of its %s takes %s." % (count(worst.calls, "call"), duration(worst.max)),
        cause = None if requests else worst,
    )
