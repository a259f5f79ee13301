package binlog

import (
	"fmt"
	"slices"
	"time"

	"github.com/instrument/instrument/internal/logformat"
)

// readSlowCalls returns what a recording that keeps slow calls says of them, or nil.
func readSlowCalls(found *records) (latest *logformat.SlowCalls) {
	for _, r := range found.records[logformat.TagSlow] {
		if slow := view[logformat.SlowCalls](r.payload); len(slow) > 0 && slow[0].Check == slow[0].Sum() {
			latest = &slow[0]
		}
	}
	return latest
}

// lacksChunks counts the chunks of a recording that keeps slow calls, in which gaps are no sign of damage.
func lacksChunks(found *records) bool {
	// A copy of a live log may have caught any number of chunks half written, and an exit one.
	slow, stored := readSlowCalls(found), uint64(0)
	if slow == nil || !found.has(logformat.Ended) || found.running {
		return false
	}
	for i := range found.chunks {
		if c := &found.chunks[i]; c.intact && !c.isBuffer {
			stored++
		}
	}
	return stored+1 < slow.Chunks
}

// explainIslands says what a log that keeps slow calls has kept, in words that follow "The log ... and".
func explainIslands(found *records, e *events) string {
	round := func(nanos int64) time.Duration { return time.Duration(nanos).Round(time.Microsecond) }
	length := func(ticks uint64) time.Duration { return round(e.clock.duration(float64(ticks))) }
	text := fmt.Sprintf("kept the last events: it has no events or messages before %v.", round(e.clock.time(e.from)))
	if len(e.islands) > 0 {
		var kept int64
		for _, one := range e.islands {
			kept += e.clock.time(one.to) - e.clock.time(max(one.from, e.clock.first))
		}
		text = fmt.Sprintf("kept the events from %v on, and %s before that for slow calls (%v in all). "+
			"What happened in between is unknown, so times and percentiles are of what was kept, and lean to the slow.",
			round(e.clock.time(e.from)), counted(uint64(len(e.islands)), "stretch", "stretches"), round(kept))
	}
	switch slow := readSlowCalls(found); {
	case !slices.ContainsFunc(found.records[logformat.TagSite], func(r record) bool { return r.fields().Int(logformat.Slow) > 0 }):
		text += " No function that was called has the selector option slow, which says what to keep."
	case slow == nil:
	case slow.All == 0:
		text += " No call that ended was slow."
	case slow.Dropped.Calls+slow.TooLong.Calls == 0:
		text += fmt.Sprintf(" It has every slow call whole (%d).", slow.All)
	default:
		whole := slow.All - min(slow.Dropped.Calls+slow.TooLong.Calls, slow.All)
		text += fmt.Sprintf(" Of %s it has at least %d whole.", counted(slow.All, "slow call", "slow calls"), whole)
		if lost := slow.Dropped; lost.Calls > 0 {
			text += fmt.Sprintf(" %d gave way to slower ones, and took up to %v.", lost.Calls, length(lost.Longest))
		}
		if lost := slow.TooLong; lost.Calls > 0 {
			text += fmt.Sprintf(" %d outlasted the room in the log, and took up to %v; at most parts are kept.", lost.Calls, length(lost.Longest))
		}
	}
	return text
}

func counted(n uint64, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}
