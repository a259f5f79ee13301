package advise

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/table"
)

// Findings are the first MaxFindings pieces of advice, as far as they have an index of FindingIndex.
const (
	MaxFindings  = 3
	FindingIndex = 50
)

// sameCauseLines is how far apart two lines of a function may be, and still be one cause, such as one loop.
const sameCauseLines = 5

// A piece is advice as a rule gave it.
type piece struct {
	Advice
	symptom  bool           // it gives way to other advice with its cause
	explains placesArgument // lesser advice whose cause is in one of their functions is a symptom of this
}

// sharesCause takes one rule's word that its pieces differ, unless they are symptoms at the very same line.
func (p *piece) sharesCause(other *piece) bool {
	a, b := p.Cause, other.Cause
	switch {
	case p.Rule != other.Rule && slices.ContainsFunc(p.explains, func(at placeArgument) bool { return at.Function == b.Function && at.File == b.File }):
		return true
	case a.File == "" || a.File != b.File || min(p.Index, other.Index) < FindingIndex:
		return false
	case p.Rule == other.Rule:
		return a.Line == b.Line && p.symptom && other.symptom
	}
	return a.Line == b.Line || a.Function == b.Function && max(a.Line-b.Line, b.Line-a.Line) <= sameCauseLines
}

// rank puts the highest index first, and makes one piece of all that have one cause.
// That has their highest index, and the words of the first that is no mere symptom.
func rank(pieces []piece) []Advice {
	slices.SortStableFunc(pieces, func(a, b piece) int { return cmp.Compare(b.Index, a.Index) })
	ranked, taken := []Advice{}, make([]bool, len(pieces))
	for i := range pieces {
		if taken[i] {
			continue
		}
		group := []piece{pieces[i]}
		for j := i + 1; j < len(pieces) && pieces[j].Index >= FindingIndex; j++ {
			if !taken[j] && pieces[i].sharesCause(&pieces[j]) {
				group, taken[j] = append(group, pieces[j]), true
			}
		}
		lead := max(0, slices.IndexFunc(group, func(p piece) bool { return !p.symptom }))
		a, told := group[lead].Advice, map[string]bool{group[lead].Rule: true}
		for _, p := range group {
			if !told[p.Rule] {
				a.Symptoms, told[p.Rule] = append(a.Symptoms, p.Description), true
			}
		}
		a.Index = group[0].Index
		ranked = append(ranked, a)
	}
	return ranked
}

func (r *Result) standingOut() int {
	if i := slices.IndexFunc(r.Advice, func(a Advice) bool { return a.Index < FindingIndex }); i >= 0 {
		return i
	}
	return len(r.Advice)
}

// Findings returns the advice that a summary opens with. It is not nil, and shares its elements with r.Advice.
func (r *Result) Findings() []Advice { return r.Advice[:min(MaxFindings, r.standingOut())] }

// Verdict returns what there is to say beside the findings: that there are none, or more. It may be empty.
func (r *Result) Verdict() string {
	switch count := r.standingOut(); {
	case count > MaxFindings:
		return fmt.Sprintf(`"instrument advise" has %s.`, table.Plural(count-MaxFindings, "more finding"))
	case count > 0 || r.Hidden > 0 || r.Rules == len(r.Skipped):
		return ""
	}
	verdict := "Nothing stands out" + r.blindSpot + "."
	if len(r.Advice) > 0 {
		verdict += " " + strings.TrimSuffix(r.Advice[0].Description, ".") + "."
	}
	return verdict
}

// blindSpot qualifies "Nothing stands out" for logs that could not show everything.
func blindSpot(datasets []*dataset) string {
	for _, d := range datasets {
		if placed(d) != "" {
			return ", but with no lines in the log, hangs, leaks and hot lines cannot be seen"
		} else if d.process.Truncated {
			return " in the part of the run that the log kept"
		}
	}
	return ""
}

// namePrograms says which of several programs a piece of advice is about, since its shares are of that one alone.
func (r *Result) namePrograms(datasets []*dataset) {
	program := func(d *dataset) string { return d.log.Process().Program() }
	if !slices.ContainsFunc(datasets, func(d *dataset) bool { return program(d) != program(datasets[0]) }) {
		return
	}
	for i := range r.Advice {
		a := &r.Advice[i]
		about := slices.DeleteFunc(slices.Clone(datasets), func(d *dataset) bool { return !strings.Contains(a.Measurement, d.process.Log) })
		if len(about) == 1 && program(about[0]) != "" {
			a.Description = program(about[0]) + ": " + a.Description
		}
	}
}

// addSource gives each finding its line of source.
func (r *Result) addSource(ctx context.Context, datasets []*dataset, sourceOf SourceFinder) {
	findings := r.Findings()
	for i := range findings {
		f := &findings[i]
		for _, d := range datasets {
			if f.Cause.File != "" && d.names(f.Cause.File) {
				f.Source = lineOf(sourceOf(ctx, d.source.Process, f.Cause.File), f.Cause.Line)
				break
			}
		}
	}
}

// names reports whether the log has a place in the file. No other file is read, whatever a rule gives as its cause.
func (d *dataset) names(file string) bool {
	for _, backtrace := range d.source.Backtraces {
		for _, frame := range backtrace.Frames {
			if frame.Portable == file {
				return true
			}
		}
	}
	return slices.ContainsFunc(d.report.Functions, func(f model.Function) bool { return f.File == file })
}

// maxSourceLine is how many characters of a line are shown, since generated code has very long ones.
const maxSourceLine = 120

func lineOf(text []byte, number int) string {
	for line := range strings.Lines(string(text)) {
		if number--; number == 0 {
			return table.Clip(strings.ReplaceAll(strings.TrimSpace(line), "\t", " "), maxSourceLine)
		}
	}
	return ""
}
