package views

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/totals"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/table"
)

func (p *presenter) title() string {
	if p.options.Stable {
		return ""
	}
	if args := p.Processes[0].Args; len(p.Processes) == 1 && len(args) > 0 {
		return table.Clip(strings.Join(append([]string{filepath.Base(args[0])}, args[1:]...), " "), 100)
	}
	return table.Clip(p.Programs(), 100)
}

func (p *presenter) facts() []table.Fact {
	if p.options.Stable {
		return nil
	}
	var facts []table.Fact
	add := func(label string, kind table.Kind, value table.Cell) {
		facts = append(facts, table.Fact{Label: label, Kind: kind, Value: value})
	}
	modes := lists.Distinct(p.Processes, func(process model.Process) string { return process.Mode })
	if len(p.Processes) == 1 {
		add("pid", table.ID, table.Int(int64(p.Processes[0].PID)))
	} else {
		add("processes", table.Count, table.Int(int64(len(p.Processes))))
		add("runs", table.Count, table.Int(int64(p.Runs)))
	}
	if hosts := lists.Distinct(p.Sources, func(s *calls.Source) string { return s.Host }); len(hosts) > 1 {
		add("hosts", table.Text, table.String(table.Clip(strings.Join(hosts, ", "), 100)))
	}
	add("mode", table.Text, table.String(strings.Join(modes, ", ")))
	add("elapsed", table.Duration, table.Int(p.report.Elapsed()))
	if !slices.Equal(modes, []string{model.ModeBaseline}) {
		add("calls", table.Count, table.Int(lists.Sum(p.Processes, func(process model.Process) int64 { return process.Calls })))
	}
	if lost := lists.Sum(p.Processes, func(process model.Process) int64 { return process.LostCalls }); lost > 0 {
		add("without events", table.Count, table.Int(lost))
	}
	if goroutines := goroutinesIn(p.groups); p.sums.Plan.Grouping != totals.Together && goroutines > 0 {
		add("goroutines", table.Count, table.Int(int64(goroutines)))
	}
	if p.owner != "" {
		add(ownerHeading, table.Text, table.String(p.owner))
	}
	return facts
}

// onHost follows a process's id where that alone would not tell it from those of other hosts.
func (p *presenter) onHost(s *calls.Source) string {
	if s.Host == "" || !slices.ContainsFunc(p.Sources, func(other *calls.Source) bool { return other.Host != "" && other.Host != s.Host }) {
		return ""
	}
	return " on " + s.Host
}

// onlyOwner returns the owner of all sites, if they have just one.
func (p *presenter) onlyOwner() string {
	sites := lists.Where(p.Sites[1:], func(s *model.Site) bool { return !s.Request })
	if !p.isForPeople() || len(sites) == 0 ||
		slices.ContainsFunc(sites, func(s *model.Site) bool { return s.Project != sites[0].Project || s.Author != sites[0].Author }) {
		return ""
	}
	return siteOwnerCell(sites[0]).Text
}

// modeNotes say what these logs cannot show.
func (p *presenter) modeNotes() (notes []string) {
	const noEnd = "the process crashed, was killed or still runs. Times go to its last stamp."
	unended := 0
	for _, process := range p.Processes {
		switch {
		case p.options.Stable:
		case process.Live:
			notes = append(notes, p.liveNote(p.Sources[process.Index]))
		case !process.Ended && !process.Snapshot: // which has its own warning
			unended++
		}
	}
	return slices.Concat(notes,
		when(p.hasMode(model.ModeBaseline), "In baseline mode the probes are off, and only elapsed time is recorded."),
		when(unended > 0 && len(p.Processes) == 1, "The log has no end: %s", noEnd),
		when(unended > 0 && len(p.Processes) > 1, "%d of the logs have no end: %s", unended, noEnd))
}

func (p *presenter) liveNote(s *calls.Source) string {
	note := fmt.Sprintf("Process %d%s is alive, so its open calls are timed until now.", s.PID, p.onHost(s))
	// Hooks leave a sign of life ten times a second.
	if s.Hooked && s.Silent > int64(time.Second) {
		note += fmt.Sprintf(" Its runtime has been silent for %s, as when it is stopped; each goroutine counts as in its last state.", table.FormatDuration(s.Silent))
	}
	return note
}

// hasMode reports whether any log was recorded in one of these modes.
func (p *presenter) hasMode(modes ...string) bool {
	return slices.ContainsFunc(p.Processes, func(process model.Process) bool { return slices.Contains(modes, process.Mode) })
}
