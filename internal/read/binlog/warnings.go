package binlog

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/instrument/instrument/internal/logformat"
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
	switch {
	case has(logformat.FileTooLarge):
		cause, remedy = "could not grow (ulimit -f bounds its size, as a full disk would)", ""
	case has(logformat.MapFailed):
		cause, remedy = "could not grow, since no more of it could be mapped into memory", ""
	case has(logformat.WriteFailed):
		cause, remedy = "could not grow (as on a full disk)", ""
	}
	wasFull := has(logformat.Limited | logformat.WriteFailed)
	var stop string
	switch {
	case has(logformat.Closed):
		stop = "the program closed the log's file descriptor"
		warn(true, "Recording stopped early, because %s. Later calls are in no figure, not even the counts.", stop)
	case has(logformat.Deleted):
		stop = "the log was deleted while it was being written"
		warn(true, "Recording stopped, because %s. This process's calls are missing.", stop)
	case has(logformat.Truncated):
		stop = "the log was truncated while it was being written"
		warn(true, "Recording stopped, because %s. This process's calls are missing.", stop)
	case has(logformat.Faulted):
		stop = "the system could not write a page of the log"
		warn(true, "Recording stopped early, because %s, as on a full disk. Later calls are in no figure, not even the counts.", stop)
	}
	wasFull = wasFull || stop == ""
	// The limit never stops a flight recording.
	warn(status.Stopped != 0 && wasFull && (stop == "" || !has(logformat.Flight)), "The log %s, so it has no events or messages after %v.%s", cause, at(status.Stopped), remedy)
	if l.from != 0 && l.hasIslands() {
		warn(true, "The log %s and %s%s", cause, l.explainIslands(), remedy)
	}
	warn(l.from != 0 && !l.hasIslands(), "The log %s and kept the last events: it has no events or messages before %v.%s", cause, at(l.from), remedy)
	warn(has(logformat.StacksLost) && wasFull, "The log %s, so the open calls of some goroutines are missing or out of date.%s", cause, remedy)
	warn(has(logformat.TotalsLost) && wasFull, "The log %s, so some names, counts or totals are missing.%s", cause, remedy)
	warn(has(logformat.SlowPath), "Every probe took the slow path, at %v a call, because the recorder does not recognise this Go runtime or cannot map its log. "+
		"If the program was built from a generated tree, generate that again with the toolchain that builds it.", time.Duration(p.TraceCost.Full))
	warn(status.Missed > 0, "%d calls were made before the recorder could start, and are not counted.", status.Missed)
	warn(has(logformat.StoodAside), "Sampling stood aside when the program started its own CPU profile, so there are no samples after that.")
	warn(l.isSnapshot(), "The log is a snapshot of a process that went on.")
	warn(l.running && !l.isSnapshot(), "The process was still recording when its log was read.")

	l.explainJumps()

	switch {
	case stop != "":
		p.Shortfall = "stopped recording early, because " + stop
	case has(logformat.TotalsLost) && !p.Damaged:
		p.Shortfall = "lacks some counts or totals, because its log " + cause
	}
	// To a gate, counts that may be short are damage, whatever their cause.
	p.Damaged = p.Damaged || p.Shortfall != ""
}

// explainJumps says where the cycle counter left the monotonic clock, and what that does to times.
func (l *log) explainJumps() {
	jumps := l.clock.jumps
	if len(jumps) == 0 {
		return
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
	if l.process.Skewed = l.status.Mode == logformat.Time; l.process.Skewed {
		effect = "The times of calls that were open then may be wrong by that much; other calls are not affected."
	}
	l.process.Warnings = append(l.process.Warnings,
		fmt.Sprintf("The clock jumped, as it can when the machine is suspended: the processor's counter %s. %s", how, effect))
}
