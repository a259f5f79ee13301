def blame_holders(locks, hangs, active, least_held, log):
    # The rules on hangs tell of the waits that will never end.
    for lock in [l for l in locks if l.holders and not (hangs and l.unfinished)][:3]:
        holder, waiter = lock.holders[0], lock.waiters[0]
        slots = lock.kind in ("semaphore", "pool")

        # Slots that are merely in use when the log ends have caused no more waiting than any other hold.
        kept = holder.unreleased_caused / max(holder.caused, 1e-9)
        lost = slots and kept > max(0.2, 3 * holder.unreleased / max(1, holder.holds))
        if lock.waited < max(0.01, (0.05 if lost else 0.1) * active):
            continue

        # A holder that lost its CPU to other processes says nothing of the program.
        stalled = 0.0
        for doing in holder.meanwhile:
            stalled += doing.time if doing.state in ("descheduled", "runnable") else 0
        index = (50 if lock.waited >= 0.05 and stalled < holder.held / 2 and holder.held >= least_held else 10) + 39 * lock.waited / max(active, lock.waited)
        what = "Lock contention: others waited %s for the lock taken at %s" % (duration(holder.caused), holder.at.place)
        improve = "Hold the lock for less time, above all not during I/O, or give each part of the data a lock of its own."
        if lost:
            index = 93
            what = "Others waited %s for a %s, since %s taken at %s never came back" % (
                duration(lock.waited), lock.kind, count(holder.unreleased, "slot"), holder.at.place)
            improve = "Give the slot back on every way out of that function, after an error or a cancellation too."
        elif slots:
            # Making goroutines wait is what a limit is for.
            index = min(index, 48)
            what = "Others waited %s for a slot of the %s taken at %s" % (duration(holder.caused), lock.kind, holder.at.place)
            improve = "If the limit is not meant to hold them back, raise it, or give slots back sooner."
        doing = [d for d in holder.meanwhile[:1] if d.time >= holder.held / 5]
        advice(
            index,
            "system",
            what,
            improve,
            command("report", log, "-view", "locks"),
            "It was held from there for %s while others waited, %s. They waited longest at %s.%s" % (
                duration(holder.held), count(holder.holds, "time"), waiter.at.place,
                "".join([" The holder spent %s in state %s at %s." % (duration(d.time), d.state, d.at.place) for d in doing])),
            cause = holder.at,
        )

def rule_lock_contention(run):
    """Goroutines spend much of their time waiting for a lock."""
    for n, functions, active, log in run.each("n", "FUNCTIONS", "ACTIVE_TIME", "LOG"):
        locks, hangs = run.get_metrics_nth("LOCKS", "HANGS", n) or ([], [])
        if any([lock.holders for lock in locks]):
            # On a busy machine, waiters queue behind one that was woken and has no CPU yet, though the lock is hardly held.
            running, descheduled = run.get_metrics_nth("RUNNING_TIME", "DESCHEDULED_TIME", n) or (0, 0)
            blame_holders(locks, hangs, active, 0.02 * run.get_run_info_nth("REAL_TIME", n)[0] if descheduled > 0.25 * running else 0, log)
            continue
        if hangs and any([lock.unfinished for lock in locks]):
            continue

        # With no holders, only the waiters can be named.
        hooks = run.get_run_info_nth("HOOKS", n)[0]
        if hooks:
            waits = [(f.states["lock"], f) for f in functions if f.states]
        elif run.get_metrics_nth("SYSTEM_CODE_TIME", n):
            waits = [(f.self, f) for f in functions if f.system and "Mutex" in f.name and f.self]
        else:
            run.skip("the log has no states, and the program was built without -system")
            continue
        waited = 0.0
        for seconds, _ in waits:
            waited += seconds
        if waited < max(0.01, 0.2 * active):
            continue
        seconds, worst = max(waits, key = lambda wait: wait[0])

        # With -system the wait is inside the mutex's own method, whose caller says more.
        edges = (run.get_metrics_nth("CALLERS", n) or [[]])[0]
        callers = [e for e in edges if worst.system and e.callee == worst.name and e.caller]
        place = max(callers, key = lambda e: e.total).caller if callers else worst.name
        advice(
            45 + 44 * min(1, waited / active),
            "system",
            "Lock contention: calls waited %s for a mutex, mostly in %s" % (duration(waited), place),
            "Hold the lock for less time, above all not during I/O, or give each part of the data a lock of its own.",
            command("report", log, "-view", "system" if worst.system else "states"),
            "That is %s of the traced time%s, summed over goroutines. %s waited for %s, in %s." % (
                percent(waited / active), " outside idle loops" if hooks else "", worst.name, duration(seconds), count(worst.calls - worst.lost, "call")),
            cause = locks[0].waiters[0].at if locks else ([f for f in functions if f.name == place] + [None])[0],
        )
