def rule_deadlock(run):
    """Goroutines wait for each other, or one waits for itself."""
    for hangs, log in run.each("HANGS", "LOG"):
        for hang in [h for h in hangs if h.kind == "deadlock"][:5]:
            advice(
                100 if hang.proven else 98,
                "general",
                hang.headline,
                "Release the lock on every way out of the function that took it, and before any call that takes it again." if len(hang.members) == 1 else "Take locks once each and in one order, and hold none while waiting for another goroutine.",
                command("report", log, "-view", "open"),
                " ".join(hang.evidence),
                cause = hang.cause,
            )
