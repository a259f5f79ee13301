package html

import (
	"cmp"
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/timeline"
	"github.com/instrument/instrument/internal/table"
)

// This file gives the model what leads from one part of the page to another.

// An edge is the calls of one site by another.
type edge struct {
	Caller *int   `json:"caller"`          // nil for calls outside all others, and if it has no figures
	Other  string `json:"other,omitempty"` // what stands for a caller without figures
	Callee int    `json:"callee"`
	Calls  int64  `json:"calls"`
	Total  int64  `json:"total"`  // of the callee's time
	Within int64  `json:"within"` // of the caller's
}

// A criticalPath is a call, and the pieces of its critical path.
type criticalPath struct {
	Call   timeline.Hit `json:"call"`
	Pieces []piece      `json:"pieces"`
}

// A piece is what the script needs of a model.PathPiece.
type piece struct {
	Name      string `json:"name"`
	State     string `json:"state"`
	At        string `json:"at,omitempty"`
	Process   int    `json:"process"`
	Goroutine uint64 `json:"goroutine"`
	Time      int64  `json:"ns"`
	Start     int64  `json:"start_ns"`
	End       int64  `json:"end_ns"`
}

// addFunctionPages adds the callers and the slowest calls of the report's functions.
func (m *pageModel) addFunctionPages(sel *calls.Selection, report *model.Report, slowest timeline.Slowest) {
	named := map[string]int{}
	for i, f := range report.Functions {
		if named[f.Name] = i; 0 <= f.Index && f.Index < len(slowest) {
			for _, c := range slowest[f.Index] {
				m.Sites[i].Slowest = append(m.Sites[i].Slowest, [6]int64{int64(c.Process), int64(c.Goroutine), int64(c.Level), c.Start, c.End, c.Duration})
			}
		}
	}
	// A root's caller has no figures, but no filter of names hides it.
	others := map[string]string{"": "(no selected function)"}
	for i, site := range sel.Sites {
		if site.Name != "" && sel.Traits[i].Shown {
			others[site.Name] = printable(cmp.Or(site.Short, site.Name))
		}
	}
	for _, e := range report.Edges {
		callee, shown := named[e.Callee]
		if !shown {
			continue
		}
		one := edge{Callee: callee, Calls: e.Calls, Total: e.Total, Within: e.Within, Other: cmp.Or(others[e.Caller], "(hidden by a filter)")}
		if caller, shown := named[e.Caller]; shown && e.Caller != "" {
			one.Caller, one.Other = &caller, ""
		}
		m.Edges = append(m.Edges, one)
	}
}

// addOpenCalls records the process and goroutine of each open call that the tables list, so that its row can link to the timeline.
func (m *pageModel) addOpenCalls(report *model.Report, sections []table.Section) {
	listed := map[int64]bool{}
	for _, section := range sections {
		for _, t := range section.Tables {
			column := slices.IndexFunc(t.Columns, func(c table.Column) bool { return c.Kind == table.Time })
			for i := 0; column >= 0 && i < t.Len(); i++ {
				listed[t.Row(i).Cells[column].Int] = true
			}
		}
	}
	for _, stack := range report.Open {
		for _, call := range stack.Calls {
			if listed[call.Start] {
				m.Open = append(m.Open, timeline.Hit{Process: stack.Process, Goroutine: stack.Goroutine, Start: call.Start, End: call.Start + call.Duration})
			}
		}
	}
}

func (m *pageModel) addCriticalPaths(critical *model.CriticalPath) {
	if critical == nil {
		return
	}
	for _, call := range critical.Slowest {
		where := timeline.Hit{Process: call.Process, Goroutine: call.Goroutine, Start: call.Start, End: call.End}
		m.CriticalPaths = append(m.CriticalPaths, criticalPath{where, spellPieces(call.Steps)})
	}
	for i := range critical.Groups {
		m.addCriticalPaths(&critical.Groups[i])
	}
}

func spellPieces(pieces []model.PathPiece) (spelled []piece) {
	for _, p := range pieces {
		one := piece{printable(p.Name), p.State, "", p.Process, p.Goroutine, p.Time, p.Start, p.End}
		if p.At.File != "" && !p.IsVague {
			one.At = printable(p.At.String())
		}
		spelled = append(spelled, one)
	}
	return spelled
}
