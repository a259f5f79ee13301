package calls

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/instrument/instrument/internal/analysis/idle"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/trace"
)

// An Input is all that some logs say without their events being read.
type Input struct {
	Sources   []*Source         // earliest first
	Processes []model.Process   // parallel to Sources
	Sites     []*model.Site     // of all logs, by Site.Index
	Short     map[string]string // the short names of Sites, by their full ones
	Throttled map[string]string // likewise, for those that are
	Runs      int
	ProbeCost float64  // the highest of any log with times
	HasSystem bool     // some system code had probes
	Warnings  []string // about files that were passed over
	Notes     []string // about those that hold nothing to miss
}

// Program names the executable, or else the log.
func (s *Source) Program() string {
	if len(s.Args) == 0 {
		return filepath.Base(s.Path)
	}
	return filepath.Base(s.Args[0])
}

// A Source is one log of an input.
type Source struct {
	*trace.Process
	// Args hides the log's own field, so that every output gets the arguments only if they were asked for.
	Args      []string
	log       trace.Log
	Index     int
	Offset    int64   // from the log's clock to the common one
	SiteIndex []int32 // from the log's site numbers to those of Input.Sites
	// MainPackage is set if it takes the place of "main" in names; see model.Site.Program.
	MainPackage string
	// Talks says that the log's reads and writes may have their other ends in the input, perhaps in itself.
	Talks bool
	// Service is the Program, if several logs talk.
	Service    string
	placeNames func() []string
	// Stations says which waits are idle. Its first call reads some of the log.
	Stations func() *idle.Stations
}

// NewInput puts logs on one clock and numbers their sites. Functions of package main are named after
// their programs if need be. A program's arguments may hold a password, so they are left out unless commandLine is set.
func NewInput(from *logs.Set, commandLine bool) *Input {
	in := &Input{Short: map[string]string{}, Throttled: map[string]string{}, Warnings: from.Warnings(), Notes: from.Notes()}
	runOf := map[*trace.Process]int{}
	for i, run := range from.Runs() {
		in.Runs++
		for _, log := range run.All() {
			runOf[log.Process()] = i
		}
	}
	offsets := from.Offsets()
	catalog, qualify := newCatalog(), programsClash(from.All())
	for i, log := range from.All() {
		s := &Source{Process: log.Process(), log: log, Index: i, Offset: offsets[i]}
		s.placeNames = sync.OnceValue(s.namePlaces)
		s.Stations = sync.OnceValue(func() *idle.Stations { return idle.Find(log) })
		if s.Args = s.Process.Args; !commandLine {
			s.Args = model.WithoutArguments(s.Args)
		}
		s.SiteIndex = make([]int32, max(1, len(s.Sites)))
		for j := 1; j < len(s.Sites); j++ {
			program := ""
			if qualify {
				program = programOf(s.Process, &s.Sites[j])
			}
			s.SiteIndex[j] = catalog.add(s.Sites[j], program)
		}
		if qualify {
			s.MainPackage = mainPackage(s.Process)
		}
		in.HasSystem = in.HasSystem || s.Build.System
		if s.Mode == model.ModeTrace || s.Mode == model.ModeTime {
			in.ProbeCost = max(in.ProbeCost, s.Cost.Whole())
		}
		in.Sources = append(in.Sources, s)
		in.Processes = append(in.Processes, s.describe(runOf[s.Process]))
	}
	findTalkers(in.Sources)
	in.Sites = catalog.sites
	model.Shorten(in.Sites)
	for _, site := range in.Sites {
		if in.Short[site.Name] = site.Short; site.Throttled > in.Throttled[site.Name] {
			in.Throttled[site.Name] = site.Throttled
		}
		in.HasSystem = in.HasSystem || site.System
	}
	return in
}

func findTalkers(sources []*Source) {
	withPeers := lists.Where(sources, func(s *Source) bool { return len(s.Peers) > 0 })
	for _, s := range withPeers {
		var dials, accepts bool
		for _, peer := range s.Peers {
			dials, accepts = dials || peer.Dialed, accepts || peer.Accepted
		}
		if s.Talks = len(withPeers) > 1 || dials && accepts; len(withPeers) > 1 {
			s.Service = s.Program()
		}
	}
}

// Talks reports whether any log does.
func (in *Input) Talks() bool {
	return slices.ContainsFunc(in.Sources, func(s *Source) bool { return s.Talks })
}

// OneRun returns the logs of one run. They keep the clock and the sites of the
// whole, so that the figures of runs can be compared.
func (in *Input) OneRun(run int) *Input {
	one := &Input{Sites: in.Sites, Short: in.Short, Throttled: in.Throttled, Runs: 1, ProbeCost: in.ProbeCost, HasSystem: in.HasSystem, Warnings: in.Warnings}
	for i, process := range in.Processes {
		if process.Run == run {
			s := *in.Sources[i]
			s.Index, process.Index = len(one.Sources), len(one.Sources)
			one.Sources, one.Processes = append(one.Sources, &s), append(one.Processes, process)
		}
	}
	return one
}

// Programs lists the names of the executables, each once.
func (in *Input) Programs() string {
	return strings.Join(lists.Distinct(in.Sources, (*Source).Program), ", ")
}

// Traced reports whether any log was recorded in trace mode, and so has time stamps.
func (in *Input) Traced() bool {
	return slices.ContainsFunc(in.Processes, func(p model.Process) bool { return p.Mode == model.ModeTrace })
}

// Hooked reports whether any log has states and allocations.
func (in *Input) Hooked() bool {
	return slices.ContainsFunc(in.Processes, func(p model.Process) bool { return p.Hooked })
}

// HasPlaces reports whether any log has the backtraces of waits and allocations.
func (in *Input) HasPlaces() bool {
	return slices.ContainsFunc(in.Sources, func(s *Source) bool { return s.HasPlaces })
}

func (s *Source) describe(run int) model.Process {
	p := model.Process{
		Index: s.Index, PID: s.PID, Mode: s.Mode, Log: s.Path, LogSize: s.Size, Run: run,
		Executable: s.Program(), Args: s.Args, Host: s.Host, GoVersion: s.GoVersion, Platform: s.Platform, Procs: s.Procs,
		Selectors: s.Build.Selectors, Selected: s.Build.Selected, System: s.Build.System,
		Start: s.Start, Offset: s.Offset, Elapsed: s.Elapsed, Ended: s.Ended, Live: s.Live, Snapshot: s.Snapshot,
		ClockShift: s.Alignment.Shift, ClockDoubt: s.Alignment.Doubt, ClockDrift: s.Alignment.Drift,
		UserTime: s.UserTime, SystemTime: s.SystemTime,
		ProbeCost: s.Cost.Whole(), TraceProbeCost: s.TraceCost.Full,
		LostCalls: s.LostCalls, Truncated: s.Truncated, Damaged: s.Damaged, Shortfall: s.Shortfall, Skewed: s.Skewed,
		Limit: s.Limit, Keep: s.Keep, SampleHz: s.Sampling.Hz,
		Tested: s.Testing.Package, Bench: model.BenchFlags(s.Process.Args), Benchmarked: s.Testing.Benchmarked,
	}
	if c := s.Collection; s.Hooked && p.Timed() {
		p.Hooked, p.HasPlaces, p.ThreadClock, p.CPULimit = true, s.HasPlaces, s.ThreadClock, model.CPULimit(s.Quota)
		p.GC = model.Collection{Cycles: c.Cycles, CycleTime: c.CycleTime, Pauses: c.Stops, PauseTime: c.StopTime, LongestPause: c.LongestStop}
	} else if p.Timed() {
		p.NoHooks = s.Build.NoHooks
	}
	for i := range s.Totals {
		p.Calls += s.Totals[i].Calls + s.Totals[i].Counted
	}
	p.Restraint = model.Restraint{Budget: s.Budget, Lowered: s.Lowered, PauseCount: s.PauseCount, PausedTime: s.PausedTime, Narrowed: s.Narrowed}
	for _, pause := range s.Pauses {
		p.Pauses = append(p.Pauses, model.RecordingPause{Start: s.Offset + pause.From, End: s.Offset + pause.To})
	}
	return p
}
