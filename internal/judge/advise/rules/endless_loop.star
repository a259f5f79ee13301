def rule_endless_loop(run):
    """A goroutine has computed without a pause until the end, and should have finished long before."""
    for spinners, elapsed, log in run.each("SPINNERS", "REAL_TIME", "LOG"):
        suspects = [(s,) + suspicion(s, elapsed) for s in spinners if s.time >= 0.25]
        suspects = [suspect for suspect in suspects if suspect[1]]
        if not suspects:
            continue
        spinner, index, why = max(suspects, key = lambda suspect: suspect[1])
        alike = [s for s, _, _ in suspects if s.at.function == spinner.at.function]
        advice(
            index,
            "cpu",
            "A loop may never end: %s computed in %s for the last %s" % (
                count(len(alike), "goroutine") if len(alike) > 1 else "a goroutine", spinner.at.place, duration(spinner.time)),
            "Look for an input on which a pass of that function's loop consumes nothing, or for a way out that it never takes.",
            command("report", log, "-goroutine", spinner.goroutine, "-view", "lines"),
            "Goroutine %d did not stop to wait in that time, and all its %s are inside that function. %s" % (spinner.goroutine, count(spinner.samples, "CPU sample"), why),
            cause = spinner.at,
            explains = spinner.inside + [s.overdue.at for s in alike if s.overdue and s.overdue.at],
        )

def suspicion(spinner, elapsed):
    """Returns an index and a reason, or 0 if the goroutine may just have been interrupted in its work."""
    call = spinner.overdue
    if call and spinner.time >= call.time / 2:
        return 96, "A call of %s has lasted %s, against the usual %s." % (call.name, duration(call.time), duration(call.usual))
    if spinner.timed_out and spinner.time >= elapsed / 2:
        return 96, "The tests timed out meanwhile."

    # Programs leave loops of their own running on purpose.
    if spinner.left_behind and not spinner.at.own:
        return 85, "The program ended without it."
    return 0, ""
