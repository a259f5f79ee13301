def rule_application_dominant(run):
    """Most of the time goes to computing, so a CPU profile is the next step."""
    for n, functions, active, elapsed, log in run.each("n", "FUNCTIONS", "ACTIVE_TIME", "REAL_TIME", "LOG"):
        measurement = command("report", log, "-view", "samples") if run.get_metrics_nth("SAMPLES", n) else run.rerun(n, "-sample", 1000)
        charged = run.get_run_info_nth("USER_TIME", "SYSTEM_TIME", n)
        states = run.get_metrics_nth("RUNNING_TIME", "RUNNABLE_TIME", n)
        if states:
            by_states(functions, states[0], active - states[1], elapsed, charged, measurement)
        elif charged:
            calls, cost = run.get_metrics_nth("CALLS", "PROBE_COST", n) or (0, 0)
            by_process(charged[0] - calls * cost, elapsed, measurement)
        else:
            run.skip("the log has neither states nor the process's CPU time")

def by_states(functions, running, active, elapsed, charged, measurement):
    own = [f for f in functions if f.cpu and not f.system]
    outside = 0.0
    for f in functions:
        if f.waits:
            outside += f.waits["syscall"] + f.waits["network"] + f.waits["sleep"] + (f.waits["channel"] if f.system else 0)

    # Time that the kernel gave to other processes also counts as running.
    cpu = min(running, charged[0] + charged[1]) if charged else running

    # A goroutine that waits for busy workers lengthens the active time, but not the run.
    if not own or cpu < 0.01 or running <= outside or running < 0.5 * min(active, elapsed):
        return
    worst = max(own, key = lambda f: f.cpu)
    advice(
        20 + 30 * running / (running + outside),
        "cpu",
        "The run is application-dominant: calls ran for %s, %s of it in %s" % (duration(running), percent(worst.cpu / running), worst.name),
        "Look for a better algorithm or less work, starting with %s." % worst.label,
        measurement,
        "Summed over goroutines, calls waited %s for system calls, the network and sleeps, in a run of %s. %s ran for %s in %s.%s" % (
            duration(outside), duration(elapsed), worst.name, duration(worst.cpu), count(worst.calls - worst.lost, "call"),
            " The process got only %s of CPU time, so running times are too high." % duration(cpu) if running > 1.25 * cpu + 0.01 else ""),
    )

def by_process(user, elapsed, measurement):
    if user >= max(0.02, 0.6 * elapsed):
        advice(
            40,
            "cpu",
            "The run is application-dominant: the process computed for %s in a run of %s" % (duration(user), duration(elapsed)),
            "Find where, by sampling. Without hooks in the Go runtime, a function's self time may be waiting.",
            measurement,
            "That is the user time that the system charged it, less what the probes cost.",
        )
