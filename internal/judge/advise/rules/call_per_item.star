def rule_call_per_item(run):
    """A call that waits for a peer or a file, in a loop, where one call for all the items might do: the N+1 query."""
    for edges, functions, active, elapsed, log in run.each("CALLERS", "FUNCTIONS", "ACTIVE_TIME", "REAL_TIME", "LOG"):
        named = {f.name: f for f in functions}
        for edge in edges:
            caller, callee = named.get(edge.caller), named.get(edge.callee)
            if not caller or not callee or caller == callee or not caller.total or not callee.total:
                continue
            timed = max(1, caller.calls - caller.lost)
            each = edge.calls / timed
            if each < 20 or edge.total < max(0.5 * caller.total, 0.1 * active, 0.05) or min(callee.p50 or 0, edge.total / edge.calls) < 50e-6:
                continue

            # A loop that drives the program, or reads its input, lasts for much of the run. One that serves a request does not.
            if timed < 5 or caller.total / timed > elapsed / 5 or caller.unfinished or (caller.idle_total or 0) > 0.1 * caller.total:
                continue
            if callee.states:
                waits = busy_below(callee, edges, named) < 0.5 * callee.total
            else:
                waits = callee.system or (callee.system_time or 0) > 0.5 * callee.total
            if waits:
                advice(
                    50 + 35 * min(1, edge.total / active),
                    "io",
                    "%s calls %s once per item: %s times in each call" % (caller.short, callee.short, count(each)),
                    "Handle all the items in one call, cache the answers, or make the calls concurrently.",
                    command("report", log, "-root", caller.name, "-depth", 2, "-view", "calls"),
                    "These %s calls mostly wait. They take %s each and %s in all, which is %s of the caller's time." % (
                        count(edge.calls), duration(edge.total / edge.calls), duration(edge.total), percent(min(1, edge.total / caller.total))),
                    cause = caller,
                )

def busy_below(top, edges, named):
    """Returns the most that the calls of top can have spent on computing, or on waiting for their turn to."""
    callees = {}
    for edge in edges:
        callees.setdefault(edge.caller, []).append(edge.callee)
    busy, seen, queue = 0.0, {top.name: True}, [top.name]
    while queue:
        name = queue.pop()
        states = named[name].states if name in named else None
        if states:
            busy += states["running"] + states["runnable"] + states.get("descheduled", 0) + states["gc"] + states["lock"]
        for callee in callees.get(name, []):
            if callee not in seen:
                seen[callee] = True
                queue.append(callee)
    return busy
