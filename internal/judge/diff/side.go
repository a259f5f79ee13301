package diff

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/read/logs"
)

// A Side is the runs of one version.
type Side struct {
	name            string
	runs            []*run                   // those that counted calls
	shown           map[identity]*model.Site // the functions and owners that the filters keep
	reports         []*model.Report
	shownSites      []*model.Site // shown, before those of one identity became one
	filters         []string
	byName, byOwner calls.Filter                 // the filters that need only a function's site
	billed          map[string]map[identity]bool // the rows of each system function that are under its callers' owners
	processes       []model.Process
	probeCost       float64
	raw             bool // the probes' cost is still in the times

	perFunction, onlyBenchmark string // what Per was given, if either

	// Sentences that say why its counts, or only its times, cannot be trusted.
	badCounts, badTimes []string
	doubtsOfProbes      int      // how many of those leave lines alone, since samples and waits need no probes
	unmatched           []string // sentences about filters that match nothing
}

// An identity is a function, or without a name an owner.
type identity struct{ name, project, author string }

func identityOf(t model.RunTotals) identity { return identity{t.Name, t.Project, t.Author} }

type run struct {
	model.Run
	report  *model.Report // that it is from
	elapsed float64       // summed over its processes, as its functions' times are
	wall    float64       // for which any of them ran
	timed   bool

	// If per is not 0 its figures are divided by that: so many iterations or calls, made in so many rounds.
	per, rounds float64
	mixed       []identity // the functions that have no p99 here, since other parts of the run call them too
}

func newSide(name string, f calls.Filter) *Side {
	return &Side{
		name: name, shown: map[identity]*model.Site{}, filters: f.Flags(),
		byName: calls.Filter{Include: f.Include, Exclude: f.Exclude}, byOwner: calls.Filter{Projects: f.Projects, Authors: f.Authors},
	}
}

// FromLogs adds up each run in logs. Of the options, it uses Filter, Raw and Progress.
func FromLogs(ctx context.Context, name string, logs *logs.Set, options views.Options) (*Side, error) {
	report := func(filter calls.Filter, detail model.Detail) (*model.Report, error) {
		analysis, err := engine.New(logs, views.Options{Filter: filter, Raw: options.Raw, Progress: options.Progress})
		if err != nil {
			return nil, err
		}
		return analysis.Report(ctx, detail)
	}
	// A row that a filter hides in some runs must not count as zero in them.
	f := options.Filter
	whole, err := report(calls.Filter{
		Hosts: f.Hosts, PIDs: f.PIDs, Goroutines: f.Goroutines, Roots: f.Roots,
		From: f.From, To: f.To, FromMoment: f.FromMoment, ToMoment: f.ToMoment,
	}, model.Edges|model.ByRun)
	if err != nil {
		return nil, err
	}
	filtered := whole
	if len(f.Flags()) > len(whole.Filters) {
		if filtered, err = report(f, 0); err != nil {
			return nil, err
		}
	}
	s := newSide(name, f)
	s.badCounts = slices.Clone(logs.Warnings())
	for _, function := range filtered.Functions {
		s.show(function.Site)
	}
	for _, warning := range filtered.Warnings {
		if strings.HasPrefix(warning, "-") {
			s.unmatched = append(s.unmatched, name+": "+warning)
		}
	}
	s.add(whole)
	return s, nil
}

// FromReports takes the runs in saved reports. Filters on names and owners apply
// to them; any other must be the one that they were saved with.
func FromReports(name string, reports []*model.Report, filter calls.Filter) (*Side, error) {
	s := newSide(name, filter)
	byName := calls.Filter{Include: filter.Include, Exclude: filter.Exclude, Projects: filter.Projects, Authors: filter.Authors}
	for _, report := range reports {
		for _, flag := range s.filters {
			if !slices.Contains(report.Filters, flag) && !slices.Contains(byName.Flags(), flag) {
				return nil, fmt.Errorf("%s: %s cannot be applied to a saved report; save the report with that flag, or compare logs", name, flag)
			}
		}
		for _, flag := range report.Filters {
			if !slices.Contains(s.filters, flag) {
				s.badCounts = append(s.badCounts, fmt.Sprintf("%s was saved with %s, so it lacks rows or calls that the other side may have.", name, flag))
			}
		}
		if slices.ContainsFunc(report.Notes, func(note string) bool { return strings.HasPrefix(note, "-top ") }) {
			s.badCounts = append(s.badCounts, name+" was saved with -top, so it lacks rows that the other side may have.")
		}
		for _, function := range report.Functions {
			keep, err := byName.Keeps(function.Site)
			if err != nil {
				return nil, err
			}
			if keep {
				s.show(function.Site)
			}
		}
		s.add(report)
	}
	return s, nil
}

func (s *Side) show(site *model.Site) {
	s.shownSites = append(s.shownSites, site)
	s.shown[identity{site.Name, site.Project, site.Author}] = site
	s.shown[identity{"", site.Project, site.Author}] = &model.Site{Project: site.Project, Author: site.Author}
}

func (s *Side) add(report *model.Report) {
	s.reports = append(s.reports, report)
	s.processes = append(s.processes, report.Processes...)
	s.raw = s.raw || !report.Compensated
	for _, p := range report.Processes {
		s.check(p, report)
	}
	runs := report.ByRun
	if len(runs) == 0 {
		runs = []model.Run{report.AsRun()}
		if report.Runs > 1 {
			s.badCounts = append(s.badCounts, fmt.Sprintf("%s adds up %d runs and does not hold the figures of each; save it again.", s.name, report.Runs))
		}
	}
	for i, figures := range runs {
		r, counted := &run{Run: figures, report: report, timed: true}, false
		var own model.Report
		for _, p := range report.Processes {
			if p.Run == i || len(runs) == 1 {
				own.Processes = append(own.Processes, p)
				r.elapsed += float64(p.Elapsed)
				r.timed = r.timed && p.Mode != "count"
				counted = counted || p.Mode != "baseline"
			}
		}
		if !counted {
			continue
		}
		r.wall, s.runs = float64(own.Elapsed()), append(s.runs, r)
		if !slices.ContainsFunc(r.Functions, func(f model.RunTotals) bool { return f.Calls.Value > 0 }) && len(runs) > 1 {
			s.badCounts = append(s.badCounts, fmt.Sprintf("Run %d of %s holds no calls.", i+1, s.name))
		}
	}
}

func (s *Side) check(p model.Process, report *model.Report) {
	s.probeCost = max(s.probeCost, p.ProbeCost)
	log := fmt.Sprintf("Process %d of %s", p.PID, s.name)
	if slices.ContainsFunc(report.Processes, func(other model.Process) bool { return other.Host != p.Host }) {
		log = fmt.Sprintf("Process %d on %s of %s", p.PID, p.Host, s.name)
	}
	panicked := slices.ContainsFunc(report.Open, func(o model.OpenStack) bool { return o.PID == p.PID && o.Panicked })
	lost := p.Truncated || p.LostCalls > 0
	narrowing := slices.IndexFunc(report.Filters, countsEvents)
	s.checkRestraint(log, p, narrowing >= 0)
	switch {
	case p.Shortfall != "":
		s.badCounts = append(s.badCounts, log+" "+p.Shortfall+", so its figures are short.")
	case p.Damaged:
		s.badCounts = append(s.badCounts, log+" has a damaged log, so its figures are short.")
	case panicked:
		s.badCounts = append(s.badCounts, log+" ended in a panic, so its figures are short.")
	case p.Snapshot:
		s.badCounts = append(s.badCounts, log+" went on after this snapshot, so its figures are short.")
	case !p.Ended:
		s.badCounts = append(s.badCounts, log+" was killed, crashed or still runs, so its figures are short.")
	case lost && narrowing >= 0:
		s.badCounts = append(s.badCounts, log+" lost events, so its figures under "+report.Filters[narrowing]+" are short; raise -limit.")
	case lost:
		s.badTimes = append(s.badTimes, log+" lost events, so its times are short; record with -mode time.")
	case p.Skewed:
		s.badTimes = append(s.badTimes, log+" ran across a jump of the clock, so its times may be wrong; record it again.")
	}
}

// countsEvents reports whether calls under this filter are counted from events, and not by the recorder.
func countsEvents(filter string) bool {
	name, _, _ := strings.Cut(filter, " ")
	return slices.Contains([]string{"-goroutine", "-root", "-from", "-to"}, name)
}

func (s *Side) timedRuns() []*run { return lists.Where(s.runs, func(r *run) bool { return r.timed }) }

// distinct returns the values that the side's processes have for something, sorted.
func (s *Side) distinct(value func(model.Process) string) []string {
	return lists.Distinct(s.processes, value)
}

func (s *Side) summary() Summary {
	return Summary{s.name, len(s.runs), s.distinct(func(p model.Process) string { return p.Mode })}
}
