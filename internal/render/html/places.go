package html

import (
	"cmp"
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/totals"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/render/internal/stacks"
)

// This file gives the model what backtraces tell, of selected functions and all others.

// A stack is the costs of one backtrace, and those of its frames that the filters keep, outermost first.
type stack struct {
	model.Costs
	frames []frame
}

type frame struct {
	*trace.Place
	site *model.Site // the same for all frames of a function
}

func stacksOf(sel *calls.Selection, report *model.Report) (stacks []stack, err error) {
	if report.Profile == nil {
		return nil, nil
	}
	named, kept := map[string]*model.Site{}, map[*trace.Place]*model.Site{}
	for _, site := range sel.Sites {
		if !site.Scope && !site.Request {
			named[site.Name] = site
		}
	}
	for _, s := range report.Profile.Stacks {
		one := stack{Costs: s.Costs}
		if s.Runtime { // its goroutines wait for work
			one.Wait.Value, one.Idle = 0, 0
		}
		if one.CPU.Value+one.Samples+one.Wait.Value+one.Bytes.Value == 0 {
			continue
		}
		for _, at := range slices.Backward(s.Frames) {
			if _, known := kept[at]; !known {
				name := model.PlaceOf(at, s.Program).Function
				if named[name] == nil {
					named[name] = totals.UnselectedSite(s.Program, at.Function)
				}
				keep, err := sel.Keeps(named[name])
				if err != nil {
					return nil, err
				}
				if kept[at] = nil; keep {
					kept[at] = named[name]
				}
			}
			if kept[at] != nil {
				one.frames = append(one.frames, frame{at, kept[at]})
			}
		}
		stacks = append(stacks, one)
	}
	return stacks, nil
}

// numberOfFrame is number for a function that may have no probe. The timeline has numbered its sites, so one that is new has no bars.
func (m *pageModel) numberOfFrame(s *model.Site) int {
	next := len(m.Sites)
	number, known := m.unselected[s.Name]
	if s.Index >= 0 {
		number = m.number(s)
	} else if !known {
		number = next
		m.add(model.Function{Site: s})
	}
	if number == next {
		m.Sites[number].Unlisted = true
	}
	return number
}

// sampledPaths adds up the samples by their chain of callers. A path's Calls are its samples, and its times are CPU time.
func sampledPaths(all []stack) []model.Path {
	var tree stacks.Tree
	for _, s := range all {
		at := -1
		for i := 0; i < len(s.frames) && s.Samples > 0; i++ {
			at = tree.Child(at, s.frames[i].site)
			tree.Paths[at].Calls += s.Samples
			tree.Paths[at].Total += s.CPU.Value
		}
		if at >= 0 {
			tree.Paths[at].Self += s.CPU.Value
		}
	}
	return tree.Paths
}

// lineCosts are those of a line or a function, with all that it calls.
type lineCosts struct {
	Line    int   `json:"line,omitempty"`
	CPU     int64 `json:"cpu,omitempty"`
	Samples int64 `json:"samples,omitempty"`
	Wait    int64 `json:"wait,omitempty"`
	Idle    int64 `json:"idle,omitempty"`
	Bytes   int64 `json:"bytes,omitempty"`

	last *stack // a stack counts once, however often a recursion passes here
}

func (c *lineCosts) add(s *stack) {
	if c.last != s {
		c.last, c.CPU, c.Samples, c.Bytes = s, c.CPU+s.CPU.Value, c.Samples+s.Samples, c.Bytes+s.Bytes.Value
		c.Wait, c.Idle = c.Wait+s.Wait.Value, c.Idle+s.Idle
	}
}

// addLines gives each function that is on a stack its costs, in all and by line.
func (m *pageModel) addLines(all []stack) {
	for i := range all {
		s := &all[i]
		for _, f := range s.frames {
			number := m.numberOfFrame(f.site)
			site := &m.Sites[number]
			if site.Costs = cmp.Or(site.Costs, new(lineCosts)); site.source.File == "" {
				site.source.File, site.source.Line = f.Portable, cmp.Or(f.StartLine, f.Line)
				site.File, site.Line = printable(f.Portable), f.StartLine
			}
			site.Costs.add(s)
			at, found := slices.BinarySearchFunc(site.Lines, f.Line, func(c lineCosts, line int) int { return c.Line - line })
			if !found {
				site.Lines = slices.Insert(site.Lines, at, lineCosts{Line: f.Line})
			}
			site.Lines[at].add(s)
		}
	}
}
