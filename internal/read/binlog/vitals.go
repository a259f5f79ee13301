package binlog

import (
	"slices"
	"time"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/trace"
)

// readVitals takes the process's last sign of life, its CPU time until then, and the collector's sums.
func (l *log) readVitals(found *contents) {
	for _, r := range found.records[logformat.TagPulse] {
		for _, old := range view[logformat.Pulse](r.payload) {
			l.noteSignOfLife(old.Alive)
			l.noteCollection(logformat.Collection{
				Cycles: old.Cycles, CycleTicks: old.CycleTicks, Pauses: old.Pauses, PauseTicks: old.PauseTicks, LongestPause: old.LongestPause,
			})
		}
	}
	p := &l.process
	for _, r := range found.records[logformat.TagVitals] {
		for _, vitals := range view[logformat.Vitals](r.payload) {
			beat := slices.IndexFunc(vitals.Beats[:], func(b logformat.Beat) bool { return b.Check == b.Sum() })
			sums := slices.IndexFunc(vitals.Collections[:], func(c logformat.Collection) bool { return c.Check == c.Sum() })
			if beat >= 0 {
				l.noteBeat(vitals.Beats[beat])
			}
			if sums >= 0 {
				l.noteCollection(vitals.Collections[sums])
			}
			// A writer that is alive can change both copies while they are read.
			p.Damaged = p.Damaged || min(beat, sums) < 0 && !l.running && !l.isSnapshot() && l.status.Flags&logformat.Gone == 0
		}
	}
}

func (l *log) noteBeat(beat logformat.Beat) {
	p := &l.process
	if l.status.Flags&logformat.Gone != 0 {
		return // the monitor thread went on after the recorder had stopped
	}
	l.noteSignOfLife(beat.Alive)
	if !p.Ended && beat.User+beat.System > 0 {
		p.UserTime, p.SystemTime = max(p.UserTime, beat.User), max(p.SystemTime, beat.System)
		l.cpuRead = max(l.cpuRead, beat.Alive)
	}
}

func (l *log) noteCollection(c logformat.Collection) {
	l.process.Collection = trace.Collection{
		Cycles: int64(c.Cycles % logformat.MaxCount), CycleTime: l.clock.duration(float64(c.CycleTicks)),
		Stops: int64(c.Pauses % logformat.MaxCount), StopTime: l.clock.duration(float64(c.PauseTicks)),
		LongestStop: l.clock.duration(float64(c.LongestPause)),
	}
}

// dropStaleCPUTime makes the CPU time unknown unless it was read at about the last time stamp.
func (l *log) dropStaleCPUTime() {
	const fresh = 150 * time.Millisecond // an idle process gives a sign of life every 100 ms
	p := &l.process
	// Until format 3, a reading of the clocks did not always renew the CPU time.
	if !p.Ended && (l.version < logformat.Version3 || p.Elapsed-l.clock.time(l.cpuRead) > max(int64(fresh), p.Elapsed/50)) {
		p.UserTime, p.SystemTime = 0, 0
	}
}
