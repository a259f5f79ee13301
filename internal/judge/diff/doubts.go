package diff

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/lists"
)

// countDoubts says why the two sides cannot be compared at all.
func (p *pair) countDoubts(functions []*Row) []string {
	doubts := slices.Concat(p.sides[0].badCounts, p.sides[1].badCounts)
	only := map[Status]bool{}
	shared, sharedBesidesMain := false, false
	for _, row := range functions {
		only[row.Status] = true
		if row.Status != Appeared && row.Status != Gone {
			shared = true
			sharedBesidesMain = sharedBesidesMain || row.Name != "main.main" && !strings.HasPrefix(row.Name, "main.init.")
		}
	}
	for _, side := range p.sides {
		switch {
		case len(side.runs) == 0:
			return append(doubts, side.name+" was recorded in baseline mode, which counts no calls.")
		case !slices.ContainsFunc(side.runs, func(r *run) bool { return len(r.Functions) > 0 }):
			return append(doubts, side.name+" holds no calls.")
		}
	}
	switch {
	case len(functions) == 0:
		doubts = append(doubts, "The filters leave no function to compare.")
	case !shared && len(p.sides[1].filters) == 0, !sharedBesidesMain && only[Appeared] && only[Gone] && p.differentPrograms():
		doubts = append(doubts, fmt.Sprintf("%s and %s have no function in common that would show them to be one program.", p.sides[0].name, p.sides[1].name))
	}
	return doubts
}

// differentPrograms reports whether main.main is in different packages on the two sides.
func (p *pair) differentPrograms() bool {
	var folders [2]string
	for i, side := range p.sides {
		for _, site := range side.shown {
			if site.Name == "main.main" {
				folders[i] = filepath.Dir(site.File)
			}
		}
	}
	return folders[0] != folders[1]
}

// timeDoubts says why, beyond countDoubts, their times cannot be judged.
func (p *pair) timeDoubts() []string {
	doubts := slices.Concat(p.sides[0].badTimes, p.sides[1].badTimes)
	for _, side := range p.sides {
		if len(side.timedRuns()) == 0 && len(side.runs) > 0 {
			return append(doubts, side.name+" was recorded in count mode, which measures no time; record with -mode time.")
		}
	}
	if p.timed && p.sides[0].raw != p.sides[1].raw && min(p.sides[0].probeCost, p.sides[1].probeCost) > 0 {
		doubts = append(doubts, "Only one side has the probes' cost taken out of its times; use -raw for both or for neither.")
	}
	if before, after := len(p.sides[0].timedRuns()), len(p.sides[1].timedRuns()); p.timed && min(before, after) < MinRuns {
		doubts = append(doubts, fmt.Sprintf("Too few runs to judge time%s: %s has %d and %s has %d, and each needs at least %d; record with -runs 8.",
			p.perUnit(), p.sides[0].name, before, p.sides[1].name, after, MinRuns))
	}
	return doubts
}

// allocationDoubts says why, beyond countDoubts, their allocations cannot be judged.
func (p *pair) allocationDoubts() []string {
	for _, side := range p.sides {
		if len(side.timedRuns()) == 0 && len(side.runs) > 0 {
			return []string{side.name + " was recorded in count mode, which counts no allocations; record with -mode time."}
		}
	}
	return slices.Concat(p.sides[0].badTimes, p.sides[1].badTimes, p.hookDoubts())
}

func (p *pair) cpuDoubts() []string {
	return slices.Concat(p.timeDoubts(), p.hookDoubts(), p.clockDoubts())
}

func (p *pair) hookDoubts() (doubts []string) {
	for _, side := range p.sides {
		if i := slices.IndexFunc(side.processes, func(p model.Process) bool { return p.Timed() && !p.Hooked }); i >= 0 {
			why := ""
			if reason := side.processes[i].NoHooks; reason != "" {
				why = ", because " + reason
			}
			doubts = append(doubts, side.name+" has no states or allocations: it was recorded without hooks in the Go runtime"+why+".")
		}
	}
	return doubts
}

func (p *pair) p99Doubts() []string {
	doubts := p.timeDoubts()
	for _, side := range p.sides {
		runs := side.timedRuns()
		if p.whole == nil && len(runs) > 0 && !slices.ContainsFunc(runs[0].Functions, func(t model.RunTotals) bool { return t.P99.Measured }) {
			doubts = append(doubts, side.name+" does not hold the p99 of each run; save it again.")
		}
		for _, r := range runs {
			// Their mix changes with the iterations. Outside benchmarks, a stray call or two is no reason to give up.
			if i := slices.IndexFunc(r.mixed, func(id identity) bool { return side.shown[id] != nil }); i >= 0 && p.benchmark != "" {
				return append(doubts, fmt.Sprintf("%s is called both in and outside the timed part of %s, and a log has one p99 for all its calls; record one benchmark at a time, with -run '^$', or -hide it.",
					r.mixed[i].name, p.benchmark))
			}
		}
	}
	return doubts
}

// warnings adds to the doubts whatever else differs between the two recordings.
func (p *pair) warnings() []string {
	warnings := slices.Concat(p.sides[0].unmatched, p.sides[1].unmatched, p.doubts)
	if p.timed {
		warnings = append(warnings, p.timeDoubts()...)
	}
	if p.sameRecording() {
		warnings = append(warnings, fmt.Sprintf("%s and %s hold the same recording, so nothing can differ and no gate can fail.", p.sides[0].name, p.sides[1].name))
	}
	ofProcesses := func(value func(model.Process) string) func(*Side) []string {
		return func(s *Side) []string { return s.distinct(value) }
	}
	for _, aspect := range []struct {
		name      string
		timesOnly bool
		values    func(*Side) []string
	}{
		{"selector", false, (*Side).selectorNames},
		{"platform", false, ofProcesses(func(p model.Process) string { return p.Platform })},
		{"Go version", false, ofProcesses(func(p model.Process) string { return p.GoVersion })},
		{"mode", true, ofProcesses(func(p model.Process) string { return p.Mode })},
		{"machine", true, ofProcesses(func(p model.Process) string { return p.Host })},
		{"GOMAXPROCS", true, ofProcesses(func(p model.Process) string { return strconv.Itoa(p.Procs) })},
	} {
		before, after := aspect.values(p.sides[0]), aspect.values(p.sides[1])
		if len(before) > 0 && len(after) > 0 && !slices.Equal(before, after) && (p.timed || !aspect.timesOnly) {
			warnings = append(warnings, fmt.Sprintf("The %s differs, which may be the cause of a change: %s, then %s.",
				aspect.name, strings.Join(before, " and "), strings.Join(after, " and ")))
		}
	}
	return warnings
}

// sameRecording reports whether both sides are made of the very same processes.
func (p *pair) sameRecording() bool {
	identify := func(p model.Process) string {
		if p.PID == 0 || p.Start.IsZero() {
			return ""
		}
		return fmt.Sprint(p.Host, p.PID, p.Start.UnixNano(), p.Elapsed)
	}
	before := p.sides[0].distinct(identify)
	return len(before) > 0 && slices.Equal(before, p.sides[1].distinct(identify))
}

func (s *Side) selectorNames() []string {
	return lists.Distinct(slices.Concat(lists.Map(s.processes, func(p model.Process) []string { return p.Selectors })...), filepath.Base)
}
