def usual_time(f):
    """The median is of outermost calls only, so for a recursive function the mean is less."""
    return min(f.p50, f.total / (f.calls - f.lost))

def rule_probe_overhead(run):
    """A function so short, and so often called, that its probes cost more than it does."""
    for functions, cost, elapsed, log, _ in run.each("FUNCTIONS", "PROBE_COST", "REAL_TIME", "LOG", "TRACED_TIME"):
        busy = [f for f in functions if f.calls >= 10000 and f.calls > f.lost and f.p50 != None and not f.scope]
        tiny = [f for f in busy if usual_time(f) < 3 * cost]
        spent = 0.0
        for f in tiny:
            spent += f.calls * cost
        if spent < 0.02 * elapsed or not tiny:
            continue
        worst = max(tiny, key = lambda f: f.calls)
        others = " and %d more" % (len(tiny) - 1) if len(tiny) > 1 else ""
        advice(
            min(95, 35 + 100 * spent / elapsed),
            "general",
            "Probes dominate %s%s" % (worst.subject, others),
            "Leave such functions out of the selector. Their time then counts as their callers' own.",
            command("tune", log),
            "Its %s calls take %s each, and a probe costs %s. In all, such probes took %s of a run of %s." % (
                count(worst.calls), duration(usual_time(worst)), duration(cost),
                duration(spent), duration(elapsed)),
        )
