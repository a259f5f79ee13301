def rule_probe_overhead(run):
    """A function so short, and so often called, that its probes cost more than it does."""
    for _, overheads, functions, cost, selectors, budget, log in run.each("TRACED_TIME", "OVERHEADS", "FUNCTIONS", "PROBE_COST", "SELECTOR_FILES", "BUDGET", "LOG"):
        # A budget has already dealt with them.
        if budget:
            continue

        # The median decides, since a few calls that lose the CPU raise the mean. It is of
        # outermost calls only, so for a recursive function the mean is less.
        medians = {f.name: f.p50 for f in functions if f.p50 != None}
        tiny = [
            o
            for o in overheads
            if o.calls >= 10000 and o.per_call != None and o.per_call < 20 * cost and min(o.per_call, medians.get(o.name, o.per_call)) < 3 * cost
        ]
        added = 0.0
        for o in tiny:
            added += o.overhead
        if added < 0.05:
            continue
        worst = tiny[0]
        advice(
            35 + 14 * added / (1 + added),
            "general",
            "Probes dominate %s%s" % ([f.short for f in functions if f.name == worst.name][0], " and %d more" % (len(tiny) - 1) if len(tiny) > 1 else ""),
            "Leave such functions out of the selector, so that their time counts as their callers' own, or let -budget 10% turn their probes down.",
            command("tune", log, *[word for path in selectors for word in ("-select", path)]),
            "It has %s to the program's time in a full trace.%s%s" % (
                worst.reason,
                " A few slow calls raise that mean: most are shorter than three probes, of %s each." % duration(cost) if worst.per_call >= 3 * cost else "",
                " The probes of all %d add %s." % (len(tiny), percent(added)) if len(tiny) > 1 else "",
            ),
        )
