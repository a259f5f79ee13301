package binlog

import (
	"fmt"
	"time"

	"github.com/instrument/instrument/runtime/logformat"
)

// explainLosses says in words what the log lacks.
func (l *log) explainLosses() {
	p, status := &l.process, &l.status
	warn := func(when bool, format string, args ...any) {
		if when {
			p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
		}
	}
	has := func(flag logformat.Flags) bool { return status.Flags&flag != 0 }
	at := func(ticks uint64) time.Duration { return time.Duration(l.clock.time(ticks)).Round(time.Microsecond) }

	missing := "some of its figures are missing or wrong"
	if status.Mode == logformat.Trace {
		missing = "the events, names and counts that were in the lost part are missing"
	}
	isCut := uint64(p.Size) < status.Size
	warn(isCut, "The log is cut off after %d of its %d bytes: %s.", p.Size, status.Size, missing)
	warn(p.Damaged && !isCut, "The log is damaged: %s.", missing)

	cause, remedy := fmt.Sprintf("reached its limit of %d bytes", p.Limit), " Raise INSTRUMENT_LIMIT to keep more."
	if has(logformat.WriteFailed) {
		cause, remedy = "could not grow (as on a full disk)", ""
	}
	warn(status.Stopped != 0, "The log %s, so it has no events or messages after %v.%s", cause, at(status.Stopped), remedy)
	warn(l.from != 0, "The log %s and kept the last events: it has no events or messages before %v.%s", cause, at(l.from), remedy)
	warn(has(logformat.StacksLost), "The log %s, so the open calls of some goroutines are missing or out of date.%s", cause, remedy)
	warn(has(logformat.TotalsLost), "The log %s, so some names, counts or totals are missing.%s", cause, remedy)
	warn(status.Missed > 0, "%d calls were made before the recorder could start, and are not counted.", status.Missed)
	warn(has(logformat.StoodAside), "Sampling stood aside when the program started its own CPU profile, so there are no samples after that.")
	warn(l.running, "The process was still recording when its log was read.")

	// To a gate, counts that may be short are damage, whatever their cause.
	p.Damaged = p.Damaged || has(logformat.TotalsLost)
}
