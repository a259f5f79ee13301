package html

import (
	"fmt"
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/table"
)

// This file makes the tab of findings. The evidence for each is what the report has at the place of its cause.

// Advice is what rules say of the logs.
type Advice struct {
	Tab table.Section // all of it
	// The page opens on these two, unless both are empty.
	Findings []model.Advice
	Verdict  string
}

// A finding is what the script needs to draw the evidence in a card.
type finding struct {
	Key    string      `json:"key"`            // what the address calls it; it holds no figure, and so outlasts an edition
	Root   string      `json:"root,omitempty"` // the name of some requests, or of a function
	Site   *int        `json:"site,omitempty"` // the function of its cause
	Line   int         `json:"line,omitempty"`
	Source string      `json:"source,omitempty"`
	Hang   *hang       `json:"hang,omitempty"`
	Memory []heapPoint `json:"memory,omitempty"`
}

type hang struct {
	Cycle   bool     `json:"cycle"`
	Members []member `json:"members"`
	Behind  []string `json:"behind,omitempty"`
}

// A member is a stuck goroutine, and the one that it waits for, if that is known.
type member struct {
	Goroutine uint64 `json:"goroutine"`
	At        string `json:"at"`
	Other     uint64 `json:"other,omitempty"`
	OtherAt   string `json:"otherAt,omitempty"`
	Ended     bool   `json:"ended,omitempty"` // of the other
}

// A heapPoint is the live bytes at one collection: all, and those that were allocated under a line.
type heapPoint struct {
	Time  int64 `json:"time"`
	Bytes int64 `json:"bytes"`
	Here  int64 `json:"here"`
}

// addFindings puts their tab first.
func (p *page) addFindings(sel *calls.Selection, g *gathered) {
	if len(g.advice.Findings) == 0 && g.advice.Verdict == "" {
		return
	}
	var list grid
	sheet, seen := section{}, map[string]int{}
	for _, a := range g.advice.Findings {
		f := finding{Key: printable(a.Rule + ":" + a.Root + ":" + views.CauseText(a.Cause)), Root: printable(a.Root), Line: a.Cause.Line, Source: printable(a.Source)}
		if seen[f.Key]++; seen[f.Key] > 1 {
			f.Key += fmt.Sprint(":", seen[f.Key])
		}
		c := cardOfFinding(&a)
		if a.Cause.File != "" {
			f.Site, f.Hang = new(p.Model.siteAt(a.Cause)), hangAt(g.report.Hangs, a.Cause)
			if f.Hang == nil {
				c.Tables = lockAt(g, a.Cause)
			}
		}
		if a.Class == "memory" {
			f.Memory = liveMemory(sel, a.Cause)
		}
		if f.Site != nil || f.Root != "" || f.Memory != nil {
			c.Finding = f.Key
		}
		p.Model.Findings, list.Cards = append(p.Model.Findings, f), append(list.Cards, c)
	}
	if verdict := []string{printable(g.advice.Verdict)}; len(list.Cards) == 0 {
		sheet.Answers = verdict
	} else if g.advice.Verdict != "" {
		list.Notes = verdict
	}
	sheet.Tables = []grid{list}
	p.Tabs = slices.Insert(p.Tabs, 0, tab{ID: "findings", Name: "Findings", Sections: []section{sheet}})
}

func cardOfFinding(a *model.Advice) card {
	rank := fmt.Sprintf("%.0f", a.Index)
	columns, cells := make([]cell, 3), []cell{{Text: rank, Value: rank}, {Text: printable(a.Class)}, {Text: printable(a.Description)}}
	for _, part := range [][2]string{
		{"cause", views.CauseText(a.Cause)}, {"why", a.Explanation}, {"also", views.SymptomsText(a.Symptoms)}, {"improve", a.Improvement}, {"closer", a.Measurement},
	} {
		columns, cells = append(columns, cell{Text: part[0]}), append(cells, cell{Text: printable(part[1])})
	}
	return newCard(columns, cells)
}

// siteAt numbers the function of a place, which may have neither a probe nor a cost.
func (m *pageModel) siteAt(at model.Place) int {
	if i := slices.IndexFunc(m.Sites, func(s site) bool { return s.source.Name == at.Function && s.source.File != "" }); i >= 0 {
		return i
	}
	m.add(model.Function{Site: &model.Site{Index: -1, Name: at.Function, File: at.File, Line: at.Line}})
	return len(m.Sites) - 1
}

func hangAt(hangs []model.Hang, cause model.Place) *hang {
	at := slices.IndexFunc(hangs, func(h model.Hang) bool { return h.Cause == cause })
	if at < 0 {
		return nil
	}
	h := &hang{Cycle: hangs[at].Kind == model.Deadlock}
	for _, m := range hangs[at].Members {
		one := member{Goroutine: m.Goroutine, At: printable(m.At.String())}
		if other := m.WaitsFor; other != nil {
			if one.Other, one.Ended = other.Goroutine, other.Ended; other.At != (model.Place{}) {
				one.OtherAt = printable(other.At.String())
			}
		}
		h.Members = append(h.Members, one)
	}
	for _, v := range hangs[at].Behind {
		h.Behind = append(h.Behind, printable(table.Plural(v.Goroutines, "goroutine")+" at "+v.At.String()))
	}
	return h
}

// lockAt returns the table of the lock that is taken at a place. The view has one for each of the report's first locks.
func lockAt(g *gathered, cause model.Place) []grid {
	at := slices.IndexFunc(g.report.Locks, func(l model.ContendedLock) bool {
		return slices.ContainsFunc(l.Holders, func(h model.LockHolder) bool { return h.At == cause }) ||
			slices.ContainsFunc(l.Waiters, func(w model.LockWaiter) bool { return w.At == cause })
	})
	for _, s := range g.document.Sections {
		if s.Name == "locks" && 0 <= at && at < len(s.Tables) {
			return []grid{newGrid(s.Tables[at], maxRows)}
		}
	}
	return nil
}

// liveMemory is that of the process in which most stays alive under a line, or else of the largest.
func liveMemory(sel *calls.Selection, cause model.Place) (best []heapPoint) {
	var most heapPoint
	for _, s := range sel.Sources {
		var points []heapPoint
		var peak heapPoint
		for _, census := range s.Censuses {
			point := heapPoint{Time: s.Offset + census.Time}
			for _, r := range census.Residents {
				point.Bytes += r.Bytes
				if slices.ContainsFunc(s.Backtraces[r.Backtrace].Frames, func(f *trace.Place) bool { return f.Line == cause.Line && f.Portable == cause.File }) {
					point.Here += r.Bytes
				}
			}
			points, peak.Here, peak.Bytes = append(points, point), max(peak.Here, point.Here), max(peak.Bytes, point.Bytes)
		}
		if len(points) > 1 && (peak.Here > most.Here || peak.Here == most.Here && peak.Bytes > most.Bytes) {
			best, most = points, peak
		}
	}
	return best
}
