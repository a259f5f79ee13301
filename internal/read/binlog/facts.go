package binlog

import (
	"cmp"
	"time"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/trace"
)

// facts is the third stage's result: all that is known without reading the events.
type facts struct {
	header
	process    trace.Process // without what the events lack
	last       uint64        // the latest time stamp
	sites      siteTable
	origins    origins
	goroutines map[uint64]*finalState
	tails      []tail // parallel to process.Activities
	backtraces backtraces
}

// evidence is what a part of the log shows of the whole, beside its own facts.
type evidence struct {
	last    uint64 // the latest time stamp
	damaged bool
}

func combine(parts ...evidence) (all evidence) {
	for _, part := range parts {
		all = evidence{max(all.last, part.last), all.damaged || part.damaged}
	}
	return all
}

// addStamp takes a time stamp that no sum protects, and reports whether it is plausible.
func (e *evidence) addStamp(h *header, ticks uint64) bool {
	latest := int64(maxNanos)
	if h.has(logformat.Ended) {
		// Other goroutines run on only for the moment that exiting takes.
		latest = h.clock.time(h.status.Last.Ticks) + int64(10*time.Second)
	}
	if ticks < h.clock.first || h.clock.time(ticks) >= latest {
		e.damaged = true
		return false
	}
	e.last = max(e.last, ticks)
	return true
}

func (e *evidence) addSignOfLife(h *header, ticks uint64) {
	// After an orderly end, the last time stamp is that of the end.
	if !h.has(logformat.Ended) && h.clock.time(ticks) < maxNanos {
		e.last = max(e.last, ticks)
	}
}

// readFacts first reads the records that hold time stamps, since the latest of those is the
// end of the log, and then the records whose figures run until that end.
func readFacts(found *records, stored *layout) *facts {
	described := readSites(found)
	origins := readOrigins(found, described)
	sites, totals, ofCounts := readCounts(found, described)
	goroutines, ofStacks := readStacks(found, sites, origins)
	if found.status.Mode != logformat.Time { // whose seal covers these records, of which there may be millions
		delete(found.records, logformat.TagFrames)
		delete(found.records, logformat.TagGoroutine)
	}
	activities, ofActivities := readActivities(found)
	vitals := readVitals(found)
	seen := combine(evidence{found.status.Last.Ticks, found.damaged}, stored.evidence, ofCounts, ofStacks, ofActivities, vitals.evidence)

	if found.status.Stopped == 0 && seen.last >= stored.to {
		seen.last = stored.to - 1
		dropLaterFrames(goroutines, seen.last)
	}
	p := readProcess(found)
	if p.Live = !found.aliveAt.IsZero() && !found.has(logformat.Ended|logformat.Closed|logformat.Deleted); p.Live {
		// A hung or stopped process leaves no time stamp, so its log lasts until it was found alive.
		now := int64(found.aliveAt.Sub(p.Start))
		p.Silent = max(0, now-found.clock.time(seen.last))
		seen.addSignOfLife(&found.header, found.clock.ticks(now))
	}
	p.Elapsed, p.Collection = found.clock.time(seen.last), vitals.collection
	p.UserTime, p.SystemTime = vitals.cpuTime(&found.header, p.Elapsed)
	p.Sites, p.Totals = sites, totals

	f := &facts{found.header, p, seen.last, sites, origins, goroutines, nil, readBacktraces(found, sites)}
	p.Activities, f.tails = listActivities(f, activities)
	f.process = p
	restraint, controlIntact := readRestraint(found, sites, totals, p.Elapsed)
	talliesIntact := found.status.Mode != logformat.Time || addTallies(totals, found, f, seen.damaged)
	usageIntact := found.status.Mode != logformat.Time || addUsage(totals, found, f)
	testing := readTesting(found, sites)
	p.Restraint, p.Testing, p.Truncated = restraint, testing.Testing, testing.lacksSpans
	p.Open, p.Sampling = listOpen(f), readSamples(found, &f.backtraces, p.Elapsed)
	placesIntact := addPlaces(&p, found, f)
	listRequests(&p, f)
	p.Deadlocked = vitals.deadlocked
	p.ActivitiesLost = found.has(logformat.ActivitiesLost)
	p.Damaged = seen.damaged || !controlIntact || !talliesIntact || !usageIntact || !placesIntact || testing.damaged
	f.process = p
	return f
}

// readProcess returns the facts that never change during a run.
func readProcess(found *records) trace.Process {
	status, f := &found.status, found.fields(logformat.TagProcess)
	cost := func(c logformat.Cost) trace.Cost {
		if !(0 <= c.Null && c.Null <= c.Full && c.Full < 1e9) {
			return trace.Cost{}
		}
		return trace.Cost{Null: c.Null * found.clock.tick, Full: c.Full * found.clock.tick}
	}
	clock := found.clock // a copy, so that the process does not keep the records alive
	p := trace.Process{
		Path: found.source.path, Size: found.size, PID: int(status.PID), Mode: status.Mode.String(), Start: time.Unix(0, status.Wall),
		Ended: found.has(logformat.Ended), Snapshot: found.has(logformat.Snapshot), Hooked: found.has(logformat.Hooked),
		Skewed: status.Mode == logformat.Time && len(found.clock.jumps) > 0, Cost: cost(status.Cost), TraceCost: cost(status.TraceCost),
		Clock: &clock, Run: f.Get("run"), Args: f.List("arg"), Host: f.Get("host"), GoVersion: f.Get("go"), Platform: f.Get("platform"),
		Procs: int(f.Int("procs")), Limit: f.Int("limit"), Keep: f.Get("keep"), Build: decodeBuild(found.fields(logformat.TagBuild)),
	}
	p.Build.NoHooks = cmp.Or(p.Build.NoHooks, f.Get(logformat.NoHooks))
	if found.has(logformat.SlowPath) && p.Cost.Full > 0 {
		p.Cost.Slow = max(p.TraceCost.Full-p.Cost.Full, 0)
	}
	return p
}

func decodeBuild(f logformat.Fields) trace.Build {
	b := logformat.DecodeBuild(f)
	return trace.Build{
		Selectors: b.Selectors, Selected: b.Selected, System: b.System,
		Generated: b.Generated, Tests: b.Tests, Closures: b.Closures,
		Sources: f.Get(logformat.Sources), NoHooks: f.Get(logformat.NoHooks), Inlined: int(f.Int(logformat.Inlined)),
	}
}
