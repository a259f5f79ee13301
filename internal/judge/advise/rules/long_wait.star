DOING = {"sleep": "asleep", "network": "waiting for the network", "syscall": "in system calls or C"}

def rule_long_wait(run):
    """Much of the run goes to waiting for the world outside, at one line."""
    for n, lines, running, elapsed, log in run.each("n", "LINES", "RUNNING_TIME", "REAL_TIME", "LOG"):
        waits = [(min(l.states[state], l.wait - l.idle), state, l) for l in lines if l.states and not l.standard for state in DOING]
        if not waits:
            continue
        waited, state, line = max(waits, key = lambda wait: wait[0])
        if waited < max(0.01, elapsed / 3, running):
            continue
        share, trail = min(1, waited / elapsed), run.trail(n, line, "wait")

        # Programs are meant to wait for their files and peers, and a sleep in the user's own code is meant too.
        surprising = state == "sleep" and trail.via and waited >= 0.2
        advice(
            50 + 25 * share if surprising else 24 + 20 * share,
            "io" if state != "sleep" else "general",
            "Calls spent %s %s at %s, %s a run of %s" % (
                duration(waited), DOING[state], line.place, "side by side in" if waited > elapsed else "in", duration(elapsed)),
            "A poll or a fixed delay can often wait for the event itself." if state == "sleep" else "Ask for less, ask in batches, or overlap the waits.",
            command("report", log, "-view", "lines", "-sort", "wait"),
            "That is %s, summed over goroutines, while calls ran for %s.%s" % (count(line.waits, "wait"), duration(running), trail.text),
            cause = line,
            symptom = True,
        )
