def rule_goroutine_leak(run):
    """Nothing is left that would wake some goroutines."""
    for hangs, log in run.each("HANGS", "LOG"):
        for hang in [h for h in hangs if h.kind == "leak"][:5]:
            advice(
                97 if hang.behind or hang.proven or hang.goroutines >= 10 else 70,
                "general",
                hang.headline,
                "End that wait on every path: close the channel, give it room for the result, call Done or Broadcast, or also select on a cancellation.",
                command("report", log, "-view", "open"),
                " ".join(hang.evidence),
                cause = hang.cause,
            )
