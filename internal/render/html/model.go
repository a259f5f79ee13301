package html

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/timeline"
	"github.com/instrument/instrument/internal/analysis/views"
)

const histogramBins = 24

// A pageModel is what the script knows, besides the timeline's packed columns.
type pageModel struct {
	// Sites begins with the report's functions. Others follow as the timeline
	// needs them, so that the page does not name what the filters hide.
	Sites     []site `json:"sites"`
	Functions int    `json:"functions"`
	Traced    int64  `json:"traced"` // the wholes of which times and calls are shares
	Calls     int64  `json:"calls"`
	// Inclusive holds the total time of each "project" and each "author", where it is known.
	Inclusive map[string]map[string]int64 `json:"inclusive"`

	Paths         [][]int64      `json:"paths"`  // parent, site and calls; then total and self by each weight
	Stacks        [][]int64      `json:"stacks"` // likewise for the weight "samples" alone, with samples for calls
	Weights       []weight       `json:"weights"`
	Edges         []edge         `json:"edges"`
	Open          []timeline.Hit `json:"open"`
	CriticalPaths []criticalPath `json:"criticalPaths"`
	Findings      []finding      `json:"findings"`
	Routes        routes         `json:"routes"`
	RequestPaths  []criticalPath `json:"requestPaths"` // on a saved page, of all that Routes lists
	SlowestKept   int            `json:"slowestKept"`

	Timeline  *timeline.Timeline `json:"timeline"`
	Processes []process          `json:"processes"`
	From      int64              `json:"from"`
	To        int64              `json:"to"`
	Arguments string             `json:"arguments,omitempty"`
	Rooted    bool               `json:"rooted,omitempty"` // the figures are of -root
	Fleeting  bool               `json:"fleeting,omitempty"`

	Draft   bool `json:"draft,omitempty"`   // the viewer is still reading the logs
	Partial bool `json:"partial,omitempty"` // it has, or may have, more tabs to come
	Live    bool `json:"live,omitempty"`

	numbers    []int          // by Site.Index: one more than its place in Sites
	unselected map[string]int // the places in Sites of functions without an Index
}

// A site has the keys of a function in the JSON format, and some for display.
type site struct {
	model.Function
	Short    string      `json:"short"`
	Bare     string      `json:"bare,omitempty"`     // the end of Short, without package and pointer receiver, for narrow bars
	Unlisted bool        `json:"unlisted,omitempty"` // it has no calls to show, and so no place in the legend
	Root     bool        `json:"root,omitempty"`
	IdleMark string      `json:"idleMark,omitempty"`
	Bins     []int64     `json:"bins,omitempty"`    // from Min to Max, on a log scale
	Slowest  [][6]int64  `json:"slowest,omitempty"` // process, goroutine, level, start, end and duration
	Costs    *lineCosts  `json:"costs,omitempty"`   // if it is on a backtrace
	Lines    []lineCosts `json:"lines,omitempty"`   // in order

	source model.Site // where its source is, as the log spells that
}

type process struct {
	PID         int    `json:"pid"`
	Program     string `json:"program"`
	Hooked      bool   `json:"hooked"`
	ThreadClock bool   `json:"threadClock"`
	Gaps        []gap  `json:"gaps,omitempty"`
}

// A gap is a time in which a process was paused, or else of which its log kept no events.
type gap struct {
	Start  int64 `json:"start"`
	End    int64 `json:"end"`
	Paused bool  `json:"paused,omitempty"`
}

func gapsOf(s *calls.Source) (gaps []gap) {
	for _, lost := range s.Unkept {
		gaps = append(gaps, gap{s.Offset + lost.From, s.Offset + lost.To, false})
	}
	for _, pause := range s.Pauses {
		gaps = append(gaps, gap{s.Offset + pause.From, s.Offset + pause.To, true})
	}
	return gaps
}

func newModel(a *engine.Analysis, report *model.Report) *pageModel {
	m := &pageModel{
		Sites: []site{}, Functions: len(report.Functions), Traced: report.Traced.Value,
		Inclusive: map[string]map[string]int64{}, numbers: make([]int, len(a.Sites())), unselected: map[string]int{},
		Rooted:      len(a.Options().Roots) > 0,
		SlowestKept: timeline.SlowestKept, From: int64(a.Options().From), To: int64(a.Options().To), Arguments: printable(arguments(a)),
	}
	sel := a.Selection()
	for _, p := range a.Processes() {
		m.Calls += p.Calls
		m.Processes = append(m.Processes, process{p.PID, printable(program(p)), p.Hooked, p.ThreadClock, gapsOf(sel.Sources[p.Index])})
	}
	for _, f := range report.Functions {
		m.add(f)
		m.Sites[len(m.Sites)-1].Root = f.Index >= 0 && sel.Traits[f.Index].Root
	}
	return m
}

func (m *pageModel) add(f model.Function) {
	s := site{Function: f, Short: printable(cmp.Or(f.Short, f.Name)), Unlisted: f.Index < 0, IdleMark: views.IdleMark(&f.Figures), Bins: bins(f), source: *f.Site}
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
	} else {
		m.unselected[f.Name] = len(m.Sites) - 1
	}
}

// number returns a site's place in Sites.
func (m *pageModel) number(s *model.Site) int {
	if m.numbers[s.Index] == 0 {
		m.add(model.Function{Site: s})
	}
	return m.numbers[s.Index] - 1
}

// numberAll numbers every site now, so that number changes nothing later, and concurrent requests may call it.
func (m *pageModel) numberAll(sel *calls.Selection) {
	for _, s := range sel.Sites {
		if m.numbers[s.Index] == 0 {
			ownsMessages := s.Name == "" && s.Project != ""
			hasBarsOutsideRoot := m.Rooted && s.Name != "" && !s.Request && sel.Traits[s.Index].Shown
			m.add(model.Function{Site: s})
			m.Sites[len(m.Sites)-1].Unlisted = !ownsMessages && !hasBarsOutsideRoot
		}
	}
}

func bins(f model.Function) []int64 {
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

// addInclusive adds up, for each project and each author, the calls that are not
// inside another of theirs. Paths tell that only if they hold every call of the functions shown.
func (m *pageModel) addInclusive(a *engine.Analysis, report *model.Report) {
	untraced := func(p model.Process) bool { return p.Mode == "time" }
	if a.Options().Min != 0 || a.Options().Depth != 0 || slices.ContainsFunc(a.Processes(), untraced) {
		return
	}
	m.Inclusive["project"] = outermostTotals(report.Paths, func(s *model.Site) string { return s.Project })
	m.Inclusive["author"] = outermostTotals(report.Paths, func(s *model.Site) string { return s.Author })
}

func outermostTotals(paths []model.Path, group func(*model.Site) string) map[string]int64 {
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
