WAITS = ("sleep", "channel", "sync", "queued", "network", "syscall")

def rule_slow_requests(run):
    """The usual request of some name spends most of its time in one wait."""
    for n, paths, hangs in run.each("n", "PATHS", "HANGS"):
        whole = 0.0
        for path in paths:
            whole += path.total
        for path in [p for p in paths if p.request and p.steps][:3]:
            step, average = path.steps[0], path.total / path.calls
            if step.state not in WAITS or not step.at or step.time < max(path.total / 2, whole / 5, 0.05) or hangs and path.unfinished:
                continue

            # Another rule tells of a tail.
            if (path.median or average) < max(0.005, average / 4):
                continue

            # A server waits for its peers, and a sleep in the user's own code is meant.
            surprising = step.state == "queued" or not step.at.own and (step.state == "sleep" or step.timed_out)
            unending = path.unfinished >= path.calls / 2 and average >= 1
            advice(
                55 + 30 * step.time / whole if surprising or unending else 35 + 14 * step.time / whole,
                "io" if step.state in ("network", "syscall") else "general",
                "%s takes %s on average, and %s of that was %s" % (path.name, duration(average), percent(step.time / path.total), step.text),
                "Add workers, or shorten their jobs." if step.state == "queued" else "Wait there less often, for less time, or for several things at once.",
                command("report", *(path.logs + ["-view", "path", "-root", path.name])),
                "That is %s over %s%s.%s" % (
                    duration(step.time), count(path.calls, "request"), ", of which %s had not ended" % count(path.unfinished) if path.unfinished else "",
                    run.trail(n, step.at, "wait").text),
                cause = step.at,
                root = path.name,
                symptom = True,
            )
