def rise(line):
    return line.growth.to_bytes - line.growth.from_bytes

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
                others, run.trail(n, line, "live").text),
            cause = leaks[0].cause if leaks else line,
            symptom = bool(leaks),
        )
