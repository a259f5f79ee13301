def rule_crashed(run):
    """The process ended in a panic, or its stack overflowed."""
    for stacks, ended, log in run.each("OPEN", "ENDED", "LOG"):
        for stack in stacks:
            if not stack.calls:
                continue
            name, lasted = stack.calls[-1]
            if stack.panicked:
                what = "The process ended in a panic inside %s" % name
                remedy = "Fix the panic. The figures of this run cover only what came before it."
            elif not ended and len(stack.calls) >= 100000:
                what = "%s is %s calls deep, so the stack may have overflowed" % (name, count(len(stack.calls)))
                remedy = "Look for a recursion that never reaches its base case, or for a cycle in the data that it follows."
                lasted = stack.calls[0][1]
            else:
                continue
            advice(
                95,
                "general",
                what,
                remedy,
                command("report", log, "-view", "open"),
                "Goroutine %d had been in %s for %s when %s." % (
                    stack.goroutine, " > ".join([call[0] for call in stack.calls[-4:]]), duration(lasted), "the process ended" if stack.panicked else "the log ends"),
                cause = stack.at,
            )
            break
