package analyze

import (
	"time"

	"github.com/instrument/instrument/analyze/internal/trace"
)

// The recording modes.
const (
	modeTrace    = "trace"
	modeTime     = "time"
	modeCount    = "count"
	modeBaseline = "baseline"
)

// A source is one log within an analysis.
type source struct {
	*trace.Process
	log    trace.Log
	index  int
	offset int64   // from the log's clock to the common one
	sites  []int32 // from the log's site numbers to the catalog's
}

func (a *Analysis) addSources(logs *Logs) {
	runOf := map[*trace.Process]int{}
	for i, run := range logs.Runs() {
		a.runs++
		for _, log := range run.set().All() {
			runOf[log.Process()] = i
		}
	}
	var epoch time.Time
	for i, log := range logs.set().All() {
		s := &source{Process: log.Process(), log: log, index: i}
		// RTL text need not say when it began.
		if epoch.IsZero() {
			epoch = s.Start
		}
		s.offset = int64(s.Start.Sub(epoch))
		s.sites = make([]int32, max(1, len(s.Sites)))
		for j := 1; j < len(s.Sites); j++ {
			s.sites[j] = a.catalog.add(s.Sites[j])
			a.hasSystem = a.hasSystem || a.catalog.sites[s.sites[j]].System
		}
		a.hasSystem = a.hasSystem || s.Build.System
		if s.Mode == modeTrace || s.Mode == modeTime {
			a.probeCost = max(a.probeCost, s.Cost.Full)
		}
		a.sources = append(a.sources, s)
		a.processes = append(a.processes, s.describe(runOf[s.Process]))
	}
}

func (s *source) describe(run int) Process {
	p := Process{
		Index: s.index, PID: s.PID, Mode: s.Mode, Log: s.Path, LogSize: s.Size, Run: run,
		Args: s.Args, Host: s.Host, GoVersion: s.GoVersion, Platform: s.Platform, Procs: s.Procs,
		Selectors: s.Build.Selectors, Selected: s.Build.Selected, System: s.Build.System,
		Start: s.Start, Offset: s.offset, Elapsed: s.Elapsed, Ended: s.Ended,
		UserTime: s.UserTime, SystemTime: s.SystemTime,
		ProbeCost: s.Cost.Full, TraceProbeCost: s.TraceCost.Full,
		LostCalls: s.LostCalls, Truncated: s.Truncated, Damaged: s.Damaged,
		Limit: s.Limit, Keep: s.Keep, SampleHz: s.Sampling.Hz,
	}
	for i := range s.Totals {
		p.Calls += s.Totals[i].Calls
	}
	return p
}

func (s *source) goroutine(g trace.Goroutine) Goroutine {
	return Goroutine{Process: s.index, PID: s.PID, ID: g.ID, Parent: g.Parent, Origin: origin(g.Origin)}
}

func origin(o *trace.Origin) *Origin {
	if o == nil {
		return nil
	}
	return &Origin{Location(o.Location), o.Entry}
}
