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
	"github.com/instrument/instrument/internal/table"
)

func (p *presenter) title() string {
	if p.options.Stable {
		return ""
	}
	if args := p.Processes[0].Args; len(p.Processes) == 1 && len(args) > 0 {
		return clip(strings.Join(append([]string{filepath.Base(args[0])}, args[1:]...), " "), 100)
	}
	return clip(p.Programs(), 100)
}

func clip(text string, length int) string {
	if runes := []rune(text); len(runes) > length {
		return string(runes[:length-1]) + "…"
	}
	return text
}

func (p *presenter) facts() []table.Fact {
	if p.options.Stable {
		return nil
	}
	var facts []table.Fact
	add := func(label string, kind table.Kind, value table.Cell) {
		facts = append(facts, table.Fact{Label: label, Kind: kind, Value: value})
	}
	var modes []string
	var calls, lost, goroutines int64
	for _, process := range p.Processes {
		modes, calls, lost = append(modes, process.Mode), calls+process.Calls, lost+process.LostCalls
	}
	for _, g := range p.groups {
		goroutines += int64(g.Count)
	}
	slices.Sort(modes)
	modes = slices.Compact(modes)
	if len(p.Processes) == 1 {
		add("pid", table.ID, table.Int(int64(p.Processes[0].PID)))
	} else {
		add("processes", table.Count, table.Int(int64(len(p.Processes))))
		add("runs", table.Count, table.Int(int64(p.Runs)))
	}
	if hosts := p.hosts(); len(hosts) > 1 {
		add("hosts", table.Text, table.String(clip(strings.Join(hosts, ", "), 100)))
	}
	add("mode", table.Text, table.String(strings.Join(modes, ", ")))
	add("elapsed", table.Duration, table.Int(p.report.Elapsed()))
	if !slices.Equal(modes, []string{model.ModeBaseline}) {
		add("calls", table.Count, table.Int(calls))
	}
	if lost > 0 {
		add("without events", table.Count, table.Int(lost))
	}
	if p.sums.Plan.Grouping != totals.Together && goroutines > 0 {
		add("goroutines", table.Count, table.Int(goroutines))
	}
	if p.owner != "" {
		add(ownerHeading, table.Text, table.String(p.owner))
	}
	return facts
}

func (p *presenter) hosts() []string {
	var hosts []string
	for _, s := range p.Sources {
		if s.Host != "" {
			hosts = append(hosts, s.Host)
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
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
	sites := slices.DeleteFunc(slices.Clone(p.Sites[1:]), func(s *model.Site) bool { return s.Request })
	if !p.isForPeople() || len(sites) == 0 ||
		slices.ContainsFunc(sites, func(s *model.Site) bool { return s.Project != sites[0].Project || s.Author != sites[0].Author }) {
		return ""
	}
	return siteOwnerCell(sites[0]).Text
}

// modeNotes say what these logs cannot show.
func (p *presenter) modeNotes() []string {
	var notes []string
	count := map[string]int{}
	unended := 0
	for _, process := range p.Processes {
		if count[process.Mode]++; process.Live {
			notes = append(notes, p.liveNote(p.Sources[process.Index])...)
		} else if !process.Ended && !process.Snapshot { // which has its own warning
			unended++
		}
	}
	if count[model.ModeBaseline] > 0 {
		notes = append(notes, "In baseline mode the probes are off, and only elapsed time is recorded.")
	}
	switch {
	case unended == 0 || p.options.Stable:
	case len(p.Processes) == 1:
		notes = append(notes, "The log has no end: the process crashed, was killed or still runs. Times go to its last stamp.")
	default:
		notes = append(notes, fmt.Sprintf("%d of the logs have no end: the process crashed, was killed or still runs. Times go to its last stamp.", unended))
	}
	return notes
}

func (p *presenter) liveNote(s *calls.Source) []string {
	if p.options.Stable {
		return nil
	}
	note := fmt.Sprintf("Process %d%s is alive, so its open calls are timed until now.", s.PID, p.onHost(s))
	// Hooks leave a sign of life ten times a second.
	if s.Hooked && s.Silent > int64(time.Second) {
		note += fmt.Sprintf(" Its runtime has been silent for %s, as when it is stopped; each goroutine counts as in its last state.", table.FormatDuration(s.Silent))
	}
	return []string{note}
}
