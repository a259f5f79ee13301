def transfers_data(f):
    method = f.name.rpartition(".")[2]
    return f.system and method.startswith(("Read", "Write")) and not method.endswith(("File", "Dir"))

def rule_small_io(run):
    """Very many reads or writes, each too quick to have moved much data."""
    for n, functions, active, _ in run.each("n", "FUNCTIONS", "ACTIVE_TIME", "SYSTEM_CODE_TIME"):
        edges = (run.get_metrics_nth("CALLERS", n) or [[]])[0]
        for f in functions:
            if not transfers_data(f) or f.calls - f.lost < 1000 or not f.p50 or f.p50 > 50e-6 or f.total < 0.1 * active:
                continue
            callers = [e for e in edges if e.callee == f.name and e.caller]
            caller = max(callers, key = lambda e: e.calls).caller if callers else None
            source = ", most of them from " + caller if caller else ""
            advice(
                45 + 44 * min(1, f.total / active),
                "io",
                "Many small I/O calls: %s calls of %s%s" % (count(f.calls - f.lost), f.name, source),
                "Put a bufio.Reader or bufio.Writer in between, or move more data in each call. Then count the calls again.",
                run.rerun(n, "-mode", "count"),
                "The median call takes %s. Together they take %s, or %s of the time in calls that are not idle." % (
                    duration(f.p50), duration(f.total), percent(f.total / active)),
                cause = ([c for c in functions if c.name == caller] + [None])[0],
            )
