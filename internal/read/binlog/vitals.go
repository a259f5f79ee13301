package binlog

import (
	"slices"
	"time"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/trace"
)

// vitals are the process's last sign of life, its CPU time until then, and the collector's sums.
type vitals struct {
	evidence
	user, system int64
	cpuRead      uint64 // when the CPU time was read
	collection   trace.Collection
	deadlocked   bool
}

func readVitals(found *records) vitals {
	v := vitals{user: found.status.User, system: found.status.System, cpuRead: found.status.Last.Ticks}
	var c logformat.Collection
	for _, old := range valuesOf[logformat.Pulse](found.contents, logformat.TagPulse) {
		v.addSignOfLife(&found.header, old.Alive)
		c = logformat.Collection{Cycles: old.Cycles, CycleTicks: old.CycleTicks, Pauses: old.Pauses, PauseTicks: old.PauseTicks, LongestPause: old.LongestPause}
	}
	for _, stored := range valuesOf[logformat.Vitals](found.contents, logformat.TagVitals) {
		beat := slices.IndexFunc(stored.Beats[:], func(b logformat.Beat) bool { return b.Check == b.Sum() })
		sums := slices.IndexFunc(stored.Collections[:], func(c logformat.Collection) bool { return c.Check == c.Sum() })
		// The monitor thread goes on after the recorder has stopped.
		if beat >= 0 && !found.has(logformat.Gone|logformat.Ended) {
			b := stored.Beats[beat]
			if v.addSignOfLife(&found.header, b.Alive); b.User+b.System > 0 {
				v.user, v.system, v.cpuRead = max(v.user, b.User), max(v.system, b.System), max(v.cpuRead, b.Alive)
			}
		}
		if v.deadlocked = stored.Deadlocked == logformat.CountStep; sums >= 0 {
			c = stored.Collections[sums]
		}
		// A writer that is alive can change both copies while they are read.
		v.damaged = v.damaged || min(beat, sums) < 0 && !found.running && !found.has(logformat.Gone)
	}
	v.collection = trace.Collection{
		Cycles: int64(c.Cycles % logformat.MaxCount), CycleTime: found.clock.duration(float64(c.CycleTicks)),
		Stops: int64(c.Pauses % logformat.MaxCount), StopTime: found.clock.duration(float64(c.PauseTicks)),
		LongestStop: found.clock.duration(float64(c.LongestPause)),
	}
	return v
}

// cpuTime returns zeros, for unknown, unless the CPU time was read at about the last time stamp.
func (v *vitals) cpuTime(h *header, elapsed int64) (user, system int64) {
	const fresh = 150 * time.Millisecond // an idle process gives a sign of life every 100 ms
	// Until format 3, a reading of the clocks did not always renew the CPU time.
	if !h.has(logformat.Ended) && (h.version < logformat.Version3 || elapsed-h.clock.time(v.cpuRead) > max(int64(fresh), elapsed/50)) {
		return 0, 0
	}
	return v.user, v.system
}
