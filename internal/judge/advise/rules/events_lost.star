def rule_events_lost(run):
    """The log was full, so its times cover only a part of the run."""
    for n, lost, calls, functions, size, limit, truncated in run.each("n", "LOST_CALLS", "CALLS", "FUNCTIONS", "LOG_SIZE", "LOG_LIMIT", "TRUNCATED"):
        # Calls that a budget only counted have no events either.
        if not truncated or not lost or not functions:
            continue
        busiest = max(functions, key = lambda f: f.calls)

        # Twice the most that calls without messages take, or what this log suggests, if that is more.
        needed = max(2 * limit, 20 * calls, min(100 * calls, 1.5 * size * calls / max(1, calls - lost)))
        advice(
            # This is about the recording, and a report warns of it anyway.
            40 + 9 * lost / max(lost, calls),
            "general",
            "Events were lost at the log's limit: %s of %s calls have no times" % (count(lost), count(calls)),
            "Raise the limit, or trace less: instrument tune drops the busiest tiny functions, and -mode time keeps totals in a log that does not grow.",
            run.rerun(n, "-limit", "%dMB" % (needed // 1e6 + 2)),
            "The log has %s bytes, and its limit is %s. Call counts are still exact, and %s makes %s of them." % (
                count(size), count(limit), busiest.name, percent(busiest.calls / max(1, calls))),
        )
