def rule_heavy_allocator(run):
    """One function allocates a large part of much memory, or of very many objects."""
    for n, allocated, objects, running, cycles, functions, log in run.each("n", "BYTES", "ALLOCS", "RUNNING_TIME", "GC_CYCLES", "FUNCTIONS", "LOG"):
        charged = run.get_run_info_nth("USER_TIME", "SYSTEM_TIME", n)

        # A long run allocates much at any rate, so the least amounts are for each second of computing.
        seconds = max(1, min(running, charged[0] + charged[1]) if charged else running)
        found = []
        for f in functions:
            if not f.self_allocs or f.allocs_at_most:
                continue
            share = max(
                f.self_bytes / allocated if f.self_bytes >= 50e6 * seconds else 0,
                f.self_allocs / objects if f.self_allocs >= 1e6 * seconds else 0,
            )
            if share >= 0.25:
                found.append((share, f))
        for share, f in sorted(found, key = lambda item: -item[0])[:3]:
            timed = max(1, f.calls - f.lost)
            advice(
                30 + 25 * share,
                "memory",
                "%s allocates %s in %s" % (f.label, size(f.self_bytes), count(f.self_allocs, "object")),
                "Reuse buffers, give slices and maps their size at the start, or keep values off the heap. Unselected callees count as its own.",
                command("report", log, "-view", "memory"),
                "That is %s a call, and %s of the bytes and %s of the objects that all calls allocate. The collector made %s." % (
                    size(f.self_bytes / timed), percent(f.self_bytes / max(1, allocated)), percent(f.self_allocs / objects), count(cycles, "cycle")),
            )
