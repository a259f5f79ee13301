def rule_unbalanced_workers(run):
    """One of the goroutines from a go statement has far more work than the rest."""
    for goroutines, elapsed, lost, log in run.each("GOROUTINES", "REAL_TIME", "LOST_CALLS", "LOG"):
        if lost:
            continue
        pools = {}
        for g in goroutines:
            if g.origin and g.functions:
                # One go statement, as in WaitGroup.Go, can start quite different jobs.
                job = max(g.functions, key = lambda f: f[2])[0]
                pools.setdefault((g.parent, g.origin, job), []).append(g)
        found = []
        for (_, _, job), pool in pools.items():
            busiest = max(pool, key = lambda g: g.traced)

            # Goroutines that start long after it serve other requests, and share no work with it.
            others = [g for g in pool if g.id != busiest.id and abs(g.start - busiest.start) < busiest.traced / 2]
            if not others or busiest.traced < max(0.01, 0.25 * elapsed):
                continue
            rest = 0.0
            for g in others:
                rest += g.traced
            if busiest.traced > 2.5 * rest / len(others):
                found.append((busiest, others, rest, job))

        for busiest, others, rest, job in sorted(found, key = lambda item: -item[0].traced)[:3]:
            even = (busiest.traced + rest) / (len(others) + 1)
            advice(
                min(95, 35 + 60 * (busiest.traced - even) / elapsed),
                "cpu",
                "The %s workers that run %s are unbalanced" % (count(len(others) + 1), job),
                "Split the work into smaller pieces, and let each worker take the next from a shared queue.",
                command("report", log, "-goroutine", "%d,%d" % (busiest.id, others[0].id), "-view", "functions"),
                "Goroutine %d works for %s, and the others for %s on average. Evenly shared, each would take %s." % (
                    busiest.id, duration(busiest.traced), duration(rest / len(others)), duration(even)),
            )
