def rule_abandoned_lock(run):
    """A lock's holder has ended, or went on without releasing it."""
    for hangs, log in run.each("HANGS", "LOG"):
        for hang in [h for h in hangs if h.kind == "abandoned"][:5]:
            advice(
                99 if hang.proven else 98,
                "general",
                hang.headline,
                "Release it on every way out of that function, best with defer.",
                command("report", log, "-view", "open"),
                " ".join(hang.evidence),
                cause = hang.cause,
            )
