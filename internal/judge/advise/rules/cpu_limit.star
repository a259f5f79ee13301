def rule_cpu_limit(run):
    """The container's CPU limit kept calls off the CPU."""
    for n, limited, running, log in run.each("n", "CPU_LIMITED", "RUNNING_TIME", "LOG"):
        if not limited:
            continue
        descheduled = run.get_metrics_nth("DESCHEDULED_TIME", n)[0]
        cpus, stopped, periods = run.get_run_info_nth("CPU_LIMIT", "CPU_LIMIT_TIME", "CPU_LIMIT_PERIODS", n)
        spots = (run.get_metrics_nth("HOT_SPOTS", n) or [[]])[0]
        advice(
            50 + 39 * descheduled / (descheduled + running),
            "cpu",
            "The container's CPU limit (%g) stopped calls for %s, and they ran for %s" % (cpus, duration(descheduled), duration(running)),
            "Raise the limit, or compute less. A GOMAXPROCS that is no higher than the limit spreads the work, so that each stop is shorter.",
            command("report", log, "-view", "states"),
            "The kernel stopped the container in %s, for %s over all cores. Its other processes share the limit." % (count(periods, "period"), duration(stopped)),
            cause = spots[0].at if spots else None,
        )
