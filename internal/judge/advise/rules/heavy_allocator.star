def rule_heavy_allocator(run):
    """One function allocates a large part of much memory, or of very many objects."""
    for n, running, cycles, functions, log in run.each("n", "RUNNING_TIME", "GC_CYCLES", "FUNCTIONS", "LOG"):
        lines = run.get_metrics_nth("LINES", n)
        if lines:
            sites = [(l, l.bytes, l.allocs) for l in lines[0] if l.bytes and not l.allocs_at_most]
        else:
            sites = [(f, f.self_bytes, f.self_allocs) for f in functions if f.self_bytes and not f.allocs_at_most]
        sums, all_bytes, all_objects = {}, 0, 0
        for site, bytes, objects in sorted(sites, key = lambda site: -site[1]):
            most, in_bytes, in_objects = sums.get(site.function, (site, 0, 0))
            sums[site.function] = (most, in_bytes + bytes, in_objects + objects)
            all_bytes, all_objects = all_bytes + bytes, all_objects + objects

        # A long run allocates much at any rate, so the least amounts are for each second of computing.
        sampled, collecting = run.get_metrics_nth("SAMPLED_TIME", "COLLECTOR_TIME", n) or (0, 0)
        cpu = sampled or running
        for site, bytes, objects in sums.values():
            share = max(
                bytes / all_bytes if bytes >= 50e6 * max(1, cpu) else 0,
                objects / all_objects if objects >= 1e6 * max(1, cpu) else 0,
            )
            if share < 0.25 or lines and site.standard:
                continue

            # With a small share, or at a rate that the collector takes in its stride, it is only the largest of several.
            heavy = share >= 0.4 and (bytes >= 200e6 * cpu or objects >= 4e6 * cpu or collecting >= 0.15 * cpu)
            advice(
                45 + 40 * share if heavy else 25 + 20 * share,
                "memory",
                "%s allocates %s%s in %s" % (site.place if lines else site.short, "about " if lines else "", size(bytes), count(objects, "object")),
                "Reuse buffers, give slices and maps their size at the start, or keep values off the heap.",
                command("report", log, "-view", "memory"),
                "That function has %s of all bytes and %s of all objects. The collector ran %s.%s" % (
                    percent(bytes / all_bytes), percent(objects / max(1, all_objects)), count(cycles, "time"), run.trail(n, site, "bytes").text),
                cause = site,
                symptom = True,
            )
