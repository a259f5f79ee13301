package html

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/instrument/instrument/analyze"
	"github.com/instrument/instrument/analyze/internal/timeline"
)

const (
	maxPaths      = 30_000 // boxes of the flame graph
	histogramBins = 24
)

// A model is what the script knows, besides the timeline's packed columns.
type model struct {
	// Sites begins with the report's functions. Others follow as the timeline
	// needs them, so that the page does not name what the filters hide.
	Sites     []site `json:"sites"`
	Functions int    `json:"functions"`
	Traced    int64  `json:"traced"` // the wholes of which times and calls are shares
	Calls     int64  `json:"calls"`
	// Inclusive holds the total time of each "project" and each "author", where it is known.
	Inclusive map[string]map[string]int64 `json:"inclusive"`

	Paths      [][5]int64 `json:"paths"` // parent, site, calls, total and self
	PathsTotal int64      `json:"pathsTotal"`

	Timeline  *timeline.Timeline `json:"timeline"`
	Processes []process          `json:"processes"`
	From      int64              `json:"from"`
	To        int64              `json:"to"`
	Arguments string             `json:"arguments,omitempty"`

	numbers []int // by Site.Index: one more than its place in Sites
}

// A site has the keys of a function in the JSON format, and some for display.
type site struct {
	analyze.Function
	Short   string  `json:"short"`
	Bare    string  `json:"bare,omitempty"`    // the end of Short, without package and pointer receiver, for narrow bars
	Sampled bool    `json:"sampled,omitempty"` // it has no probes, and so no place in the legend
	Bins    []int64 `json:"bins,omitempty"`    // from Min to Max, on a log scale
}

type process struct {
	PID     int    `json:"pid"`
	Program string `json:"program"`
}

func newModel(a *analyze.Analysis, report *analyze.Report) *model {
	m := &model{
		Sites: []site{}, Functions: len(report.Functions), Traced: report.Traced.Value,
		Inclusive: map[string]map[string]int64{}, numbers: make([]int, len(a.Sites())),
		From: int64(a.Options().From), To: int64(a.Options().To), Arguments: printable(arguments(a)),
	}
	for _, p := range a.Processes() {
		m.Calls += p.Calls
		m.Processes = append(m.Processes, process{p.PID, printable(program(p))})
	}
	for _, f := range report.Functions {
		m.add(f)
	}
	return m
}

func (m *model) add(f analyze.Function) {
	s := site{Function: f, Short: printable(cmp.Or(f.Short, f.Name)), Sampled: f.Index < 0, Bins: bins(f)}
	if name, ok := strings.CutPrefix(f.Name, f.Package+"."); ok && !f.Scope {
		if _, method, ok := strings.Cut(name, ")."); ok {
			name = method
		}
		s.Bare = printable(name)
	}
	s.Site, s.Histogram = new(*f.Site), nil
	for _, text := range []*string{&s.Name, &s.Project, &s.Author, &s.File} {
		*text = printable(*text)
	}
	if m.Sites = append(m.Sites, s); f.Index >= 0 {
		m.numbers[f.Index] = len(m.Sites)
	}
}

// number returns a site's place in Sites.
func (m *model) number(s *analyze.Site) int {
	if m.numbers[s.Index] == 0 {
		m.add(analyze.Function{Site: s})
	}
	return m.numbers[s.Index] - 1
}

func bins(f analyze.Function) []int64 {
	if len(f.Histogram) == 0 {
		return nil
	}
	if f.Min == f.Max {
		return []int64{f.Outermost}
	}
	bins := make([]int64, histogramBins)
	low, high := math.Log1p(float64(f.Min.Value)), math.Log1p(float64(f.Max.Value))
	for _, b := range f.Histogram {
		bin := int((math.Log1p(float64(b.Duration)) - low) / (high - low) * histogramBins)
		bins[min(max(bin, 0), histogramBins-1)] += b.Count
	}
	return bins
}

// addPaths keeps the widest paths, up to the limit.
func (m *model) addPaths(paths []analyze.Path, limit int) {
	order := make([]int, len(paths))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(paths[b].Total, paths[a].Total) })
	places := map[int]int64{-1: -1}
	for _, i := range slices.Sorted(slices.Values(order[:min(limit, len(order))])) {
		p := &paths[i]
		if parent, kept := places[p.Parent]; kept {
			places[i] = int64(len(m.Paths))
			m.Paths = append(m.Paths, [5]int64{parent, int64(m.number(p.Site)), p.Calls, p.Total, p.Self})
		}
	}
	for _, p := range paths {
		if p.Parent < 0 {
			m.PathsTotal += p.Total
		}
	}
}

// addInclusive adds up, for each project and each author, the calls that are not
// inside another of theirs. Paths tell that only if they hold every call of the functions shown.
func (m *model) addInclusive(a *analyze.Analysis, report *analyze.Report) {
	untraced := func(p analyze.Process) bool { return p.Mode == "time" }
	if a.Options().Min != 0 || a.Options().Depth != 0 || slices.ContainsFunc(a.Processes(), untraced) {
		return
	}
	m.Inclusive["project"] = outermostTotals(report.Paths, func(s *analyze.Site) string { return s.Project })
	m.Inclusive["author"] = outermostTotals(report.Paths, func(s *analyze.Site) string { return s.Author })
}

func outermostTotals(paths []analyze.Path, group func(*analyze.Site) string) map[string]int64 {
	totals := map[string]int64{}
	for _, p := range paths {
		above := p.Parent
		for above >= 0 && group(paths[above].Site) != group(p.Site) {
			above = paths[above].Parent
		}
		if above < 0 {
			totals[printable(group(p.Site))] += p.Total
		}
	}
	return totals
}
