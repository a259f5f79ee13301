REMEDIES = {
    "channel": "look for a channel that nobody closes or serves, or a missing cancellation",
    "lock": "look for who holds the mutex: a missing Unlock, or locks taken in two orders",
    "sync": "look for a missing Done, Signal or Broadcast",
    "network": "look for a connection that nobody closes, or a missing deadline",
    "syscall": "look for a read, a child process or a call into C that does not end",
    None: "look for what it waits on: a channel that nobody closes, a lock, or a missing cancellation",
}

def rule_never_returned(run):
    """Calls that were still running when the log ends: a leak, a hang or a crash."""
    for stacks, ended, live, snapshot, elapsed, log in run.each("OPEN", "ENDED", "LIVE", "SNAPSHOT", "REAL_TIME", "LOG"):
        goes_on = live or snapshot
        groups = {}
        for stack in stacks:
            # In a process that ended, the main goroutine is most likely inside the call of os.Exit.
            if stack.calls and (stack.panicked or not ended or stack.goroutine != 1):
                groups.setdefault((stack.panicked, stack.calls[-1][0]), []).append(stack)

        ranked = sorted(groups.items(), key = lambda item: (item[0][0], any([s.state == "lock" for s in item[1]]), len(item[1])), reverse = True)
        for (panicked, name), group in ranked[:5]:
            longest = max(group, key = lambda stack: stack.calls[-1][1])
            path = " > ".join([call[0] for call in longest.calls[-4:]])
            waited = longest.calls[-1][1]
            doing = ""
            if panicked:
                index, what = 95, "The process ended in a panic inside %s" % name
                remedy = "Fix the panic. The figures of this run cover only what came before it."
            elif not ended and len(longest.calls) >= 100000:
                index, what = 95, "%s is %s calls deep, so the stack may have overflowed" % (name, count(len(longest.calls)))
                remedy = "Look for a recursion that never reaches its base case, or for a cycle in the data that it follows."
                waited = longest.calls[0][1]
            else:
                index = min(90, (30 if ended else 55) + 25 * waited / max(elapsed, 1e-9) + min(10, len(group)))

                # A few loops that await work are usual in a process that ended well or still serves.
                if (ended or goes_on) and longest.state in ("channel", "network", "sleep", "sync"):
                    index = min(index, 15 + len(group) / 2)
                what = "%s %s%s" % (name, "has not returned" if goes_on else "never returned", ", on %s goroutines" % count(len(group)) if len(group) > 1 else "")
                remedy = "Unless it is meant to run for ever, %s." % REMEDIES.get(longest.state, "look for a loop that does not end, or a missing cancellation")
                if longest.state:
                    doing = " Its state was %s%s." % (longest.state, ", for the last " + duration(longest.state_time) if longest.state_time else "")
            advice(
                index,
                "general",
                what,
                remedy,
                command("report", log, "-view", "open"),
                "Goroutine %d had been in %s for %s when %s.%s" % (
                    longest.goroutine, path, duration(waited), "the process ended" if ended or panicked else "the log ends", doing),
            )
