def rise(line):
    return line.growth.to_bytes - line.growth.from_bytes

def overlapping_work(line, functions, edges):
    """Returns a function whose calls overlapped during the growth, each with about one call of the line's, and have all returned."""
    named, callers = {f.name: f for f in functions}, {}
    for edge in edges:
        callers.setdefault(edge.callee, []).append(edge.caller)
    maker = named.get(line.function)
    if not maker or maker.calls < 20:
        return None
    seen, queue = {maker.name: True}, [maker]
    while queue:
        f = queue.pop()
        if f.calls >= maker.calls / 2 and not f.unfinished and (f.total or 0) / f.calls >= line.growth.time / 3:
            return f
        for name in callers.get(f.name, []):
            if name in named and name not in seen:
                seen[name] = True
                queue.append(named[name])
    return None

def rule_memory_growth(run):
    """What a line allocates stays alive, and more of it at each collection."""
    for n, lines, live, hangs, elapsed, log in run.each("n", "LINES", "LIVE_BYTES", "HANGS", "REAL_TIME", "LOG"):
        growing = sorted([l for l in lines if l.growth], key = lambda l: -rise(l))
        risen = 0
        for line in growing:
            risen += rise(line)
        if risen < max(2e6, 0.2 * live):
            continue

        # What one structure holds is allocated at many lines, so they are one finding.
        line = growing[0]
        others = " It grows at %s too, by %s in all." % (count(len(growing) - 1, "more line"), size(risen - rise(line))) if len(growing) > 1 else ""

        functions, edges = run.get_metrics_nth("FUNCTIONS", "CALLERS", n) or ([], [])
        work = overlapping_work(line, functions, edges)
        if work:
            advice(
                35 + 45 * min(1, risen / 500e6),
                "memory",
                "Memory rose to %s at %s, while %s of %s overlapped" % (size(line.growth.to_bytes), line.place, count(work.calls, "call"), work.short),
                "If that is too much, let fewer of them run at once.",
                command("report", log, "-view", "memory"),
                "They took %s on average, and have all returned, so that may have been only their work in progress." % duration(work.total / work.calls),
                cause = line,
            )
            continue

        # A line of the standard library is nothing that the user can change.
        containers = [c for c in run.get_metrics_nth("CONTAINERS", n)[0][:1] if c.at.place != line.place]
        cause = ([c.at for c in containers] + [l for l in growing if not l.standard] + [line])[0] if line.standard else line
        for c in containers:
            others += " The %s that %s adds to grows with it, and may be what keeps it." % (c.kind, c.at.place)
        via = cause != line and run.trail(n, cause, "live").via
        if via:
            others += " Your code leads to %s from %s." % (cause.place, via.place)

        # Leaked goroutines keep what they refer to.
        leaks = [h for h in hangs if h.goroutines + h.behind >= 10]

        # A program that loads its data and then works on it grows only at first.
        lasting = risen >= 8e6 and line.growth.time >= elapsed / 3
        advice(
            90 + 4 * min(1, risen / 1e9) if lasting else 50 + 20 * min(1, risen / 200e6),
            "memory",
            "Memory grows: what %s allocates stays alive, and went from about %s to %s" % (line.place, size(line.growth.from_bytes), size(line.growth.to_bytes)),
            "Unless the program needs it all, find what still refers to it: a map or a slice that is only added to, or a cache with no bound.",
            command("report", log, "-view", "memory"),
            "It rose for %s, over %s, and is %s of the live heap.%s%s" % (
                duration(line.growth.time), count(line.growth.collections, "collection"), percent(min(1, line.live_bytes / max(1, live))),
                run.trail(n, line, "live").text, others),
            cause = leaks[0].cause if leaks else cause,
            symptom = bool(leaks),
        )
