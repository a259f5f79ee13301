package binlog

import (
	"cmp"
	"fmt"
	"time"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/trace"
)

// describe fills in the facts that never change during a run.
func (l *log) describe(found *contents) {
	p, status := &l.process, &l.status
	marksIntact := l.setClock(found)
	l.readExit(found)
	p.Size, p.PID, p.Mode = found.size, int(status.PID), status.Mode.String()
	p.Start, p.Ended = time.Unix(0, status.Wall), status.Flags&logformat.Ended != 0
	p.Snapshot = l.isSnapshot()
	p.UserTime, p.SystemTime, l.cpuRead = status.User, status.System, status.Last.Ticks
	p.Cost, p.TraceCost = l.cost(status.Cost), l.cost(status.TraceCost)
	if status.Flags&logformat.SlowPath != 0 && p.Cost.Full > 0 {
		p.Cost.Slow = max(p.TraceCost.Full-p.Cost.Full, 0)
	}
	p.Damaged = found.count < status.Records || uint64(found.size) < status.Size || !marksIntact && p.Ended
	for _, r := range found.records[logformat.TagBuild] {
		p.Build = decodeBuild(r.fields())
	}
	for _, r := range found.records[logformat.TagProcess] {
		f := r.fields()
		p.Run, p.Args, p.Host = f.Get("run"), f.List("arg"), f.Get("host")
		p.GoVersion, p.Platform, p.Procs = f.Get("go"), f.Get("platform"), int(f.Int("procs"))
		p.Limit, p.Keep, p.Sampling.Hz = f.Int("limit"), f.Get("keep"), int(f.Int("hz"))
		p.Build.NoHooks = cmp.Or(p.Build.NoHooks, f.Get(logformat.NoHooks))
	}

	p.Sites, p.Totals = make([]trace.Site, 1), make([]trace.Totals, 1)
	for _, r := range found.records[logformat.TagSite] {
		if 0 < r.id && r.id < logformat.MaxSites {
			l.haveSite(int(r.id))
			p.Sites[r.id] = decodeSite(r.fields())
		}
	}
	l.introduced, l.interrupted = map[uint64]trace.Goroutine{}, map[uint64]bool{}
	l.readOrigins(found)
}

// readExit takes a call of C's exit for an orderly end.
func (l *log) readExit(found *contents) {
	status := &l.status
	for _, r := range found.records[logformat.TagExit] {
		if exit := view[logformat.Exit](r.payload); len(exit) > 0 && exit[0].Happened() {
			status.Flags |= logformat.Ended
			status.User, status.System = max(status.User, exit[0].User), max(status.System, exit[0].System)
			l.last = max(l.last, l.clock.ticks(exit[0].Nanos-status.First.Nanos))
			status.Last.Ticks = l.last
		}
	}
}

func (l *log) cost(c logformat.Cost) trace.Cost {
	if !(0 <= c.Null && c.Null <= c.Full && c.Full < 1e9) {
		return trace.Cost{}
	}
	return trace.Cost{Null: c.Null * l.clock.tick, Full: c.Full * l.clock.tick}
}

// haveSite makes room for a site, under a stand-in name until its descriptor is found.
func (l *log) haveSite(id int) {
	for p := &l.process; len(p.Sites) <= id; {
		name := fmt.Sprintf("(site %d, whose name is lost)", len(p.Sites))
		p.Sites = append(p.Sites, trace.Site{Name: name, Class: trace.Function})
		p.Totals = append(p.Totals, trace.Totals{})
	}
}

func (l *log) readCounts(found *contents) {
	for _, r := range found.records[logformat.TagCounts] {
		counters := view[uint64](r.payload)
		for id, counter := range counters[:min(len(counters), logformat.MaxSites)] {
			switch n := counter * logformat.CountInverse; {
			case counter == 0:
			case id == 0:
				l.noteStamp(counter)
			case n < logformat.MaxCount:
				l.haveSite(id)
				l.process.Totals[id].Calls += int64(n)
			default:
				l.process.Damaged = true
			}
		}
	}
	if l.process.Damaged || l.status.Flags&logformat.TotalsLost != 0 {
		id := len(l.process.Sites)
		l.haveSite(id)
		l.process.Sites[id].Name = "(sites whose names are lost)"
	}
}

// noteStamp takes a time stamp that no sum protects, unless it is absurd.
func (l *log) noteStamp(ticks uint64) bool {
	latest := int64(maxNanos)
	if l.process.Ended {
		// Other goroutines run on only for the moment that exiting takes.
		latest = l.clock.time(l.status.Last.Ticks) + int64(10*time.Second)
	}
	if ticks < l.clock.first || l.clock.time(ticks) >= latest {
		l.process.Damaged = true
		return false
	}
	l.last = max(l.last, ticks)
	return true
}

func (l *log) readSamples(found *contents) {
	const mostAtOnce = 1000 // only a forged record has more than 1
	sampling := &l.process.Sampling
	sampling.Lost = int64(l.status.Dropped)
	stackOf := map[uint32]uint32{}
	for _, r := range found.records[logformat.TagPath] {
		var stack []trace.Location
		for _, id := range view[uint32](r.payload) {
			if known := l.origins[id]; known != nil {
				stack = append(stack, known.Location)
			} else if id != 0 {
				stack = append(stack, trace.Location{Function: "(name lost)"})
			}
		}
		// The signal that preempts a busy goroutine often comes with the profiler's,
		// but the time was the interrupted function's.
		if len(stack) > 1 && stack[0].Function == "runtime.asyncPreempt" {
			stack = stack[1:]
		}
		if len(stack) > 0 {
			stackOf[r.id] = uint32(len(sampling.Stacks))
			sampling.Stacks = append(sampling.Stacks, stack)
		}
	}
	for _, r := range found.records[logformat.TagSamples] {
		for _, sample := range view[logformat.Sample](r.payload) {
			stack, ok := stackOf[sample.Path]
			if !ok {
				sampling.Lost += int64(sample.Count)
				continue
			}
			at := min(max(sample.Nanos-l.status.First.Nanos, 0), l.process.Elapsed)
			for range min(sample.Count, mostAtOnce) {
				sampling.Samples = append(sampling.Samples, trace.Sample{Time: at, Stack: stack})
			}
		}
	}
}
