def rule_unbalanced_workers(run):
    """One of the goroutines from a go statement computes for far longer than the rest."""
    for n, running, functions, elapsed, lost, procs, log in run.each("n", "RUNNING_TIME", "FUNCTIONS", "REAL_TIME", "LOST_CALLS", "GOMAXPROCS", "LOG"):
        if lost:
            run.skip("some calls have no events")
            continue

        # On one P, no way of sharing the work is quicker than another.
        if procs == 1:
            continue

        # Telling goroutines apart takes another pass, so there must first be long calls, of which some are shorter or wait.
        least = max(0.01, 0.25 * elapsed)
        uneven = [f for f in functions if 1 < f.calls and f.calls <= 10000 and (f.max or 0) >= least and f.states]
        if running < least or not [f for f in uneven if f.max > 1.5 * f.total / f.calls or f.states["channel"] + f.states["sync"] >= f.total / 4]:
            continue
        goroutines = run.get_metrics_nth("GOROUTINES", n)[0]

        # There may be millions of goroutines, so only those that work for long are remembered.
        busiest_of = {}
        for g in goroutines:
            pool = (g.cpu or 0) >= least and pool_of(g)
            if pool and (pool not in busiest_of or g.cpu > busiest_of[pool].cpu):
                busiest_of[pool] = g
        parents = {pool[0]: True for pool in busiest_of}
        others_of, beside_of = {}, {}
        for g in goroutines if parents else []:
            pool = g.parent in parents and pool_of(g)
            busiest = busiest_of.get(pool)

            # Goroutines that start long after it serve other requests, and share no work with it.
            if busiest and g.id != busiest.id and abs(g.start - busiest.start) < busiest.traced / 2:
                first, others, rest = others_of.get(pool, (g.id, 0, 0.0))
                others_of[pool] = (first, others + 1, rest + (g.cpu or 0))
                if g.end > busiest.start:
                    beside, theirs = beside_of.get(pool, (0, 0.0))
                    beside_of[pool] = (beside + 1, theirs + (g.cpu or 0))

        # Those that ended before it began may be an earlier batch, so the rest must show the same.
        found = []
        for pool, (beside, theirs) in beside_of.items():
            first, others, rest = others_of[pool]
            if busiest_of[pool].cpu > 2.5 * max(rest / others, theirs / beside):
                found.append((busiest_of[pool], first, others, rest, pool[2]))

        for busiest, first, others, rest, job in sorted(found, key = lambda item: (-item[0].cpu, item[0].id))[:3]:
            even = (busiest.cpu + rest) / (others + 1)
            advice(
                (35 if busiest.cpu >= 0.1 else 0) + 49 * min(1, (busiest.cpu - even) / elapsed),
                "cpu",
                "The %s workers that run %s are unbalanced" % (count(others + 1), job),
                "Split the work into smaller pieces, and let each worker take the next from a shared queue.",
                command("report", log, "-goroutine", "%d,%d" % (busiest.id, first), "-view", "functions"),
                "Goroutine %d runs for %s, and the others for %s on average, waits aside. An even share is %s." % (
                    busiest.id, duration(busiest.cpu), duration(rest / others), duration(even)),
                cause = [f for f in functions if f.name == job][0],
            )

def pool_of(g):
    """One go statement, as in WaitGroup.Go, can start quite different jobs."""
    if g.origin and g.functions:
        return (g.parent, g.origin, max(g.functions, key = lambda f: f[2])[0])
    return None
