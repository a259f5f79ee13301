def sampled_callees(stacks, f, probed):
    """Returns the samples in f's self time, and those among them by the unselected function that f called."""
    inside, callees = 0, {}
    for frames, samples in stacks:
        for depth, name in enumerate(frames):
            if name == f.name:
                inside += samples
                if depth > 0:
                    callees[frames[depth - 1]] = callees.get(frames[depth - 1], 0) + samples
            if name in probed:
                break
    return inside, callees

def rule_unselected_time(run):
    """Much of the run is one function's self time, which no probe divides further."""
    for n, functions, active, calls in run.each("n", "FUNCTIONS", "ACTIVE_TIME", "CALLS"):
        probes = calls * (run.get_metrics_nth("PROBE_COST", n) or [0])[0]
        probed = {f.name: True for f in functions if f.calls}
        stacks = run.get_metrics_nth("STACKS", n)
        for f in functions:
            # The states explain a wait, so with them only running time is left to divide.
            own = f.cpu if f.states else f.self
            if f.system or not own or own < max(0.01, 0.4 * active, 0.6 * f.total) or own < 1e-3 * (f.calls - f.lost):
                continue

            # What is left of the cost of its callees' probes also counts as self time.
            if f.self < f.total and own < 2 * probes:
                continue
            evidence = "%s of its %s is outside every selected function below it, %s." % (
                duration(own), duration(f.total), "and running" if f.states else "running or waiting")
            remedy = "Select the functions that it calls, or sample it: the time is in them, or in its own statements."
            flags = ["-sample", 1000] if f.states else ["-system", "-sample", 1000]
            inside, callees = sampled_callees(stacks[0], f, probed) if stacks else (0, {})
            if inside >= 10:
                worst = max(callees, key = callees.get) if callees else None
                if not worst or callees[worst] < 0.25 * inside:
                    continue
                evidence += " %s of its %s samples are below %s." % (count(callees[worst]), count(inside), worst)
                remedy, flags = "Add a line to the selector: %s" % worst, []
            advice(
                min(95, 20 + 35 * own / active),
                "general",
                "Most of the time in %s is unselected" % f.label,
                remedy,
                run.rerun(n, *flags),
                evidence,
            )
