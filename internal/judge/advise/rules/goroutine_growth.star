def rule_goroutine_growth(run):
    """Goroutines keep being started and do not end, though a timer or a peer may still wake them."""
    for crowds, hangs, elapsed, log in run.each("CROWDS", "HANGS", "REAL_TIME", "LOG"):
        # A pool starts at once, and the goroutines that are merely busy started a moment ago.
        growing = [c for c in crowds if c.starts and span(c) >= max(0.02, 0.05 * elapsed) and steady(c) and c.starts[0] < elapsed / 2]
        if not growing:
            continue

        # One leak may leave several goroutines each time, so the one nearest to the user's code stands for them.
        crowd = max(growing, key = lambda c: (not c.standard, c.state != "network", c.goroutines))
        leaks = [h for h in hangs if h.goroutines >= crowd.goroutines / 2]
        advice(
            # Peers may keep connections open for as long as they like, and a program may take a while to set itself up.
            (92 if crowd.state != "network" else 55) if span(crowd) >= 0.1 * elapsed else 45,
            "general",
            "Goroutines pile up: %s wait at %s, and have not ended" % (count(crowd.goroutines), crowd.at.place),
            "Stop each when its work is over: close, stop or cancel what it was started for.",
            command("report", log, "-view", "open"),
            "Most were started between %s and %s, in a run of %s%s. Their stacks take %s." % (
                duration(crowd.starts[0]), duration(crowd.starts[-1]), duration(elapsed), ", by " + crowd.origin if crowd.origin else "", size(crowd.stack_bytes)),
            cause = leaks[0].cause if leaks else crowd.at,
            symptom = bool(leaks),
        )

def span(crowd):
    return crowd.starts[-1] - crowd.starts[0]

def steady(crowd):
    """Two pools that start at different times leave one long gap."""
    return max([b - a for a, b in zip(crowd.starts, crowd.starts[1:])]) < 0.75 * span(crowd)
