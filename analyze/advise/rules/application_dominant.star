def rule_application_dominant(run):
    """Most of the time is the program's own, so a CPU profile is the next step."""
    for n, system, application, functions, log in run.each("n", "SYSTEM_CODE_TIME", "APPLICATION_TIME", "FUNCTIONS", "LOG"):
        whole = system + application
        own = [f for f in functions if not f.system and f.self]
        if whole < 0.01 or application < system or not own:
            continue
        worst = max(own, key = lambda f: f.self)
        sampled = run.get_metrics_nth("SAMPLES", n)
        advice(
            20 + 30 * application / whole,
            "cpu",
            "The run is application-dominant: %s of its time is the program's own" % percent(application / whole),
            "Look for a better algorithm or less work in %s. Faster I/O can gain at most %s." % (worst.subject, duration(system)),
            command("report", log, "-view", "samples") if sampled else run.rerun(n, "-sample", 1000),
            "Application code, which includes waits on channels, took %s and system code %s. %s has %s of self time." % (
                duration(application), duration(system), worst.name, duration(worst.self)),
        )
