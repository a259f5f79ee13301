def rule_slow_initialization(run):
    """Init functions and package variables hold up main, on every start."""
    for n, functions, elapsed, _ in run.each("n", "FUNCTIONS", "REAL_TIME", "TRACED_TIME"):
        initializers = [f for f in functions if f.initializer and f.total]
        spent = 0.0
        for f in initializers:
            spent += f.total
        if spent < 0.01 or spent < min(0.1, 0.1 * elapsed):
            continue
        worst = max(initializers, key = lambda f: f.total)
        mode, log = run.get_run_info_nth("MODE", "LOG", n)
        advice(
            (40 if spent >= 0.1 else 0) + 49 * min(1, spent / elapsed),
            "general",
            "Initialisation takes %s, most of all in %s" % (duration(spent), worst.short),
            "Do that work at its first use, with sync.OnceValue, or when the program is built.",
            command("report", log, "-root", worst.name) if mode == "trace" else run.rerun(n, "-mode", "trace"),
            "%s takes %s before main begins. All initialisers with probes take %s of a run of %s." % (
                worst.name, duration(worst.total), percent(spent / elapsed), duration(elapsed)),
            cause = worst,
        )
