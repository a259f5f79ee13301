package binlog

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/instrument/instrument/internal/logformat"
)

// explainLosses says in words what the log lacks.
func explainLosses(found *records, e *events) (warnings []string) {
	p, status, has := &e.process, &e.status, e.has
	warn := func(when bool, format string, args ...any) {
		if when {
			warnings = append(warnings, fmt.Sprintf(format, args...))
		}
	}
	at := func(ticks uint64) time.Duration { return time.Duration(e.clock.time(ticks)).Round(time.Microsecond) }

	missing := "some of its figures are missing or wrong"
	if status.Mode == logformat.Trace {
		missing = "the events, names and counts that were in the lost part are missing"
	}
	isCut := uint64(p.Size) < status.Size
	warn(isCut, "The log is cut off after %d of its %d bytes: %s.", p.Size, status.Size, missing)
	warn(p.Damaged && !isCut, "The log is damaged: %s.", missing)

	cause, remedy := whyFull(e.facts)
	stop, effect := whyStopped(&e.header)
	wasFull := has(logformat.Limited|logformat.WriteFailed) || stop == ""
	warn(stop != "", effect, stop)
	// The limit never stops a flight recording.
	warn(status.Stopped != 0 && wasFull && (stop == "" || !has(logformat.Flight)), "The log %s, so it has no events or messages after %v.%s", cause, at(status.Stopped), remedy)
	switch {
	case e.from == 0:
	case len(e.islands) > 0 && len(e.source.earlier) > 0:
		warn(true, "The log %s and overwrote its older events. With its snapshots it has the events from %v on, except in %s before %v. "+
			"Times and percentiles are of what was kept.%s", cause, at(e.islands[0].from),
			counted(uint64(len(e.islands)), "gap", "gaps"), at(e.from), remedy)
	case e.hasIslands():
		warn(true, "The log %s and %s%s", cause, explainIslands(found, e), remedy)
	default:
		warn(true, "The log %s and kept the last events: it has no events or messages before %v.%s", cause, at(e.from), remedy)
	}
	warn(has(logformat.StacksLost) && wasFull, "The log %s, so the open calls of some goroutines are missing or out of date.%s", cause, remedy)
	warn(has(logformat.TotalsLost) && wasFull, "The log %s, so some names, counts or totals are missing.%s", cause, remedy)
	warn(has(logformat.SlowPath), "Every probe took the slow path, at %v a call, because the recorder does not recognise this Go runtime or cannot map its log. "+
		"If the program was built from a generated tree, generate that again with the toolchain that builds it.", time.Duration(p.TraceCost.Full))
	warn(status.Missed > 0, "%d calls were made before the recorder could start, and are not counted.", status.Missed)
	warn(has(logformat.StacksCut) && !has(logformat.PlacesLost), "The log's table of stacks is full, so those first seen since then have only their place, and no callers.")
	warn(has(logformat.PlacesLost), "The log had no room for some stacks, so their waits, samples and bytes have no place.%s", remedy)
	warn(has(logformat.StoodAside), "Sampling stood aside when the program started its own CPU profile, so there are no samples after that.")
	warn(p.Snapshot, "The log is a snapshot of a process that went on.")
	warn(e.running && !p.Snapshot, "The process was still recording when its log was read.")
	return warnings
}

// whyFull says, in words that follow "the log", why it had no room, if it had none.
func whyFull(f *facts) (cause, remedy string) {
	switch {
	case f.has(logformat.FileTooLarge):
		return "could not grow (ulimit -f bounds its size, as a full disk would)", ""
	case f.has(logformat.MapFailed):
		return "could not grow, since no more of it could be mapped into memory", ""
	case f.has(logformat.WriteFailed):
		return "could not grow (as on a full disk)", ""
	}
	return fmt.Sprintf("reached its limit of %d bytes", f.process.Limit), " Raise INSTRUMENT_LIMIT to keep more."
}

// whyStopped returns why the recorder gave up, if it did, and a warning with a verb for that cause.
func whyStopped(h *header) (cause, warning string) {
	const all, later = "Recording stopped, because %s. This process's calls are missing.", " Later calls are in no figure, not even the counts."
	switch {
	case h.has(logformat.Closed):
		return "the program closed the log's file descriptor", "Recording stopped early, because %s." + later
	case h.has(logformat.Deleted):
		return "the log was deleted while it was being written", all
	case h.has(logformat.Truncated):
		return "the log was truncated while it was being written", all
	case h.has(logformat.Faulted):
		return "the system could not write a page of the log", "Recording stopped early, because %s, as on a full disk." + later
	}
	return "", ""
}

// shortfall returns trace.Process.Shortfall.
func shortfall(f *facts) string {
	if stop, _ := whyStopped(&f.header); stop != "" {
		return "stopped recording early, because " + stop
	}
	if cause, _ := whyFull(f); f.has(logformat.TotalsLost) && !f.process.Damaged {
		return "lacks some counts or totals, because its log " + cause
	}
	return ""
}

// explainJumps says where the cycle counter left the monotonic clock, and what that does to times.
func explainJumps(h *header) []string {
	jumps := h.clock.jumps
	if len(jumps) == 0 {
		return nil
	}
	largest := slices.MaxFunc(jumps, func(a, b jump) int { return cmp.Compare(a.gain.Abs(), b.gain.Abs()) })
	how := fmt.Sprintf("ran ahead by %v", largest.gain.Round(time.Millisecond))
	if largest.gain < 0 {
		how = fmt.Sprintf("fell behind by %v", -largest.gain.Round(time.Millisecond))
	}
	how += fmt.Sprintf(" between %v and %v", largest.from.Round(time.Microsecond), largest.to.Round(time.Microsecond))
	if len(jumps) > 1 {
		how += fmt.Sprintf(", the largest of at least %d jumps", len(jumps))
	}
	effect := "Times follow the monotonic clock across it."
	if h.status.Mode == logformat.Time {
		effect = "The times of calls that were open then may be wrong by that much; other calls are not affected."
	}
	return []string{fmt.Sprintf("The clock jumped, as it can when the machine is suspended: the processor's counter %s. %s", how, effect)}
}
