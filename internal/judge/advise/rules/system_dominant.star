PLACES = {"syscall": "in system calls or C", "network": "on the network", "sleep": "asleep", "channel": "in system code"}

REMEDIES = {
    "syscall": "Make fewer and larger calls, or overlap them, starting with %s.",
    "network": "Ask for less, ask in batches, or overlap the waits, starting with %s. If it only awaits the next request, there is nothing to mend.",
    "sleep": "See whether %s needs to sleep: a poll or a fixed delay can often wait for the event itself.",
    "channel": "Ask for less, ask in batches, or overlap the waits, starting with %s.",
}

def rule_system_dominant(run):
    """Calls wait for the world outside for longer than they compute."""
    for n, functions, _, log in run.each("n", "FUNCTIONS", "TRACED_TIME", "LOG"):
        running = run.get_metrics_nth("RUNNING_TIME", n)
        parts = run.get_metrics_nth("SYSTEM_CODE_TIME", "APPLICATION_TIME", n)
        if running:
            by_states(functions, running[0], log)
        elif parts:
            by_probes(functions, parts[0], parts[1], log)
        else:
            run.skip("the log has no states, and the program was built without -system")

def by_states(functions, running, log):
    # System code, such as the HTTP client, may wait on a channel for a goroutine that does its I/O.
    waits = [(f.waits[state], state, f) for f in functions if f.waits for state in PLACES if state != "channel" or f.system]
    by_state, outside = {}, 0.0
    for seconds, state, _ in waits:
        by_state[state] = by_state.get(state, 0) + seconds
        outside += seconds
    if outside < 0.01 or outside <= running:
        return
    seconds, state, worst = max(waits, key = lambda wait: wait[0])
    parts = ["%s %s" % (duration(by_state[s]), PLACES[s]) for s in sorted(by_state, key = by_state.get, reverse = True) if by_state[s] >= 0.01 * outside]
    advice(
        20 + 40 * outside / (outside + running),
        "system",
        "The run is system-dominant: calls spent %s on I/O or sleep, and ran for %s" % (duration(outside), duration(running)),
        REMEDIES[state] % worst.name,
        command("report", log, "-view", "system" if worst.system else "states"),
        "Summed over goroutines, without idle loops: %s. %s spent %s %s, in %s." % (
            ", ".join(parts), worst.name, duration(seconds), PLACES[state], count(worst.calls - worst.lost, "call")),
    )

def by_probes(functions, system, application, log):
    whole = system + application
    calls = [f for f in functions if f.system and f.self]
    if whole < 0.01 or system <= application or not calls:
        return
    worst = max(calls, key = lambda f: f.self)
    advice(
        20 + 40 * system / whole,
        "system",
        "The run is system-dominant: %s of the traced time is in system code" % percent(system / whole),
        "Ask for less, ask in batches, or overlap the waits, starting with %s. If it only awaits work, there is nothing to mend." % worst.name,
        command("report", log, "-view", "system"),
        "System code took %s, summed over goroutines, and %s took %s in %s. Without hooks it is not known whether the other %s ran or waited." % (
            duration(system), worst.name, duration(worst.self), count(worst.calls - worst.lost, "call"), duration(application)),
    )
