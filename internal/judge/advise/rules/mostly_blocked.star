def blocked(f):
    return f.waits["channel"] + f.waits["sync"]

def rule_mostly_blocked(run):
    """Calls wait for other goroutines, and no selected function works meanwhile."""
    for functions, _, active, elapsed, mode, log in run.each("FUNCTIONS", "WAIT_TIME", "ACTIVE_TIME", "REAL_TIME", "MODE", "LOG"):
        waiting = [f for f in functions if f.waits and not (f.system and f.waits["channel"])]
        held = 0.0
        for f in waiting:
            held += blocked(f)
        if held < max(0.01, 0.5 * elapsed) or active - held > 0.2 * min(held, elapsed):
            continue
        worst = max(waiting, key = blocked)
        advice(
            30 + 25 * held / active,
            "general",
            "%s mostly waits %s" % (worst.label, "on a channel" if worst.waits["channel"] >= worst.waits["sync"] else "for other goroutines"),
            "Find what ends the wait: a timer, or a goroutine outside the selected functions, such as an HTTP client's.",
            command("report", log, "-view", "path", "-root", worst.name) if mode == "trace" else command("report", log, "-view", "states"),
            "It waited for %s in a run of %s. Besides such waits and idle loops, all calls together took %s." % (
                duration(blocked(worst)), duration(elapsed), duration(max(0, active - held))),
        )
