def rule_system_dominant(run):
    """Most of the time goes to I/O and waiting, so faster code would change little."""
    for system, application, functions, log in run.each("SYSTEM_CODE_TIME", "APPLICATION_TIME", "FUNCTIONS", "LOG"):
        whole = system + application
        calls = [f for f in functions if f.system and f.self]
        if whole < 0.01 or system <= application or not calls:
            continue
        worst = max(calls, key = lambda f: f.self)
        advice(
            20 + 40 * system / whole,
            "system",
            "The run is system-dominant: %s of its time is I/O or waiting" % percent(system / whole),
            "Ask for less, ask in batches, or overlap the waits, starting with %s. Tuning the program's own code can gain at most %s." % (
                worst.name, duration(application)),
            command("report", log, "-view", "system"),
            "System code took %s and application code %s, summed over goroutines. %s took %s in %s." % (
                duration(system), duration(application), worst.name, duration(worst.self), count(worst.calls, "call")),
        )
