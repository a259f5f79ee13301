// Package logs opens files of any known format, and reads the logs of any
// number of processes as one: in order, on one clock, and grouped into runs.
package logs

import (
	"errors"
	"maps"
	"slices"

	"github.com/instrument/instrument/internal/read/trace"
)

// A Set is the logs of some processes.
type Set struct {
	logs     []trace.Log // earliest first
	warnings []string
	notes    []string
}

// All returns the logs, earliest first. The caller must not change the slice.
func (s *Set) All() []trace.Log { return s.logs }

// Join reads logs that are already open as one.
func Join(logs ...trace.Log) *Set {
	logs = slices.Clone(logs)
	slices.SortStableFunc(logs, func(a, b trace.Log) int { return alignedStart(a.Process()).Compare(alignedStart(b.Process())) })
	return &Set{logs: logs}
}

// Close closes every log, for the results of Runs and Each too.
func (s *Set) Close() error {
	var errs []error
	for _, log := range s.logs {
		errs = append(errs, log.Close())
	}
	return errors.Join(errs...)
}

// Paths returns the file of each log.
func (s *Set) Paths() []string {
	var paths []string
	for _, log := range s.logs {
		paths = append(paths, log.Process().Path)
	}
	return paths
}

// Warnings returns a sentence for each file in a folder that was passed over
// although its name says that it is a log.
func (s *Set) Warnings() []string { return s.warnings }

// Notes returns a sentence for each file that was passed over at no loss.
func (s *Set) Notes() []string { return s.notes }

// Runs splits the logs into runs, earliest first. Processes that share a run
// id are one command, and a log without one is a command of its own. Only commands of
// one program repeat each other. Those of several are the parts of a system: the nth of
// each program make the nth run or, if some programs ran more often than others, all make one.
func (s *Set) Runs() []*Set {
	byProgram := map[string][]*Set{}
	for _, command := range s.commands() {
		var programs []string
		for _, log := range command.logs {
			programs = append(programs, log.Process().Program())
		}
		program := slices.Min(programs) // which of them starts first may vary
		byProgram[program] = append(byProgram[program], command)
	}
	var runs []*Set
	for _, program := range slices.Sorted(maps.Keys(byProgram)) {
		commands := byProgram[program]
		if runs == nil {
			runs = commands
			continue
		} else if len(commands) != len(runs) {
			return []*Set{Join(s.logs...)}
		}
		for i, command := range commands {
			runs[i] = Join(slices.Concat(runs[i].logs, command.logs)...)
		}
	}
	return runs
}

func (s *Set) commands() []*Set {
	var runs []*Set
	byID := map[string]*Set{}
	for _, log := range s.logs {
		id := log.Process().Run
		run := byID[id]
		if run == nil || id == "" {
			run = &Set{}
			byID[id], runs = run, append(runs, run)
		}
		run.logs = append(run.logs, log)
	}
	return runs
}

// Each returns every log by itself, earliest first.
func (s *Set) Each() []*Set {
	var each []*Set
	for _, log := range s.logs {
		each = append(each, Join(log))
	}
	return each
}
