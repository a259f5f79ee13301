def rule_memory_kept(run):
    """One line's allocations are much of a large heap, at the end or at its peak."""
    for n, lines, live, peak, log in run.each("n", "LINES", "LIVE_BYTES", "PEAK_BYTES", "LOG"):
        # The rule on growth tells of the others.
        steady = [l for l in lines if l.peak_bytes and not l.growth]
        if not steady:
            continue
        line = max(steady, key = lambda l: l.peak_bytes)
        kept = line.live_bytes >= line.peak_bytes / 2
        bytes, heap = (line.live_bytes, live) if kept else (line.peak_bytes, peak)
        least = 32e6 if kept else 64e6
        if bytes < max(least, heap / 3):
            continue
        index = 62 if kept else 55
        while bytes >= 2 * least and index < 85:
            index, least = index + 5, 2 * least
        advice(
            index,
            "memory",
            ("Memory is kept: about %s from %s was still alive at the last collection" if kept else "Memory peaks: about %s from %s was alive at once") % (size(bytes), line.place),
            "If it is no longer needed, find what still refers to it, such as a small slice of a large buffer." if kept else "Handle the data in pieces, or let fewer goroutines hold theirs at once.",
            command("report", log, "-view", "memory"),
            "That is %s of the live heap then. The line allocated about %s in all.%s" % (
                percent(min(1, bytes / heap)), size(max(bytes, line.bytes)), run.trail(n, line, "live" if kept else "bytes").text),
            cause = line,
        )
