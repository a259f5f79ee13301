// Package timeline picks what a page's timeline holds, and packs it for the script.
//
// A run that fits the budget is kept whole. Of a larger one it keeps the longest
// calls of all, the longest of each function, and previews that add up the rest.
// That takes two passes: a census to learn what is long, and one to collect.
package timeline

import (
	"cmp"
	"context"
	"math"

	"github.com/instrument/instrument/analyze"
	"github.com/instrument/instrument/analyze/internal/causal"
)

// A Budget bounds the size of a page, and the memory that it takes to make one.
type Budget struct {
	Whole, WholeGoroutines int // a run of at most so many calls and goroutines is kept whole

	// Of a larger run:
	Longest     int // the longest calls of all
	PerFunction int // the longest of each function, shared evenly so that rare ones keep every call
	Callers     int // the calls around those
	Previews    int // each is one function's other calls on one row, in one slice of time
	OwnPreviews int // goroutines with previews of their own; the others share their group's
	PreviewRows int // calls nested deeper get no preview

	Messages, MessageBytes int
	ArrowEnds, KeyBytes    int
}

// Standard leaves room for thousands of functions in a page of 25 MB.
func Standard() Budget {
	return Budget{
		Whole: 1_200_000, WholeGoroutines: 400_000, Longest: 250_000, PerFunction: 150_000, Callers: 100_000,
		Previews: 300_000, OwnPreviews: 256, PreviewRows: 256,
		Messages: 200_000, MessageBytes: 6 << 20, ArrowEnds: 100_000, KeyBytes: 2 << 20,
	}
}

// Unlimited keeps everything.
func Unlimited() Budget {
	const all = math.MaxInt
	return Budget{Whole: all, WholeGoroutines: all, Messages: all, MessageBytes: all, ArrowEnds: all, KeyBytes: all}
}

// A Timeline is what the script needs to know besides the packed columns.
type Timeline struct {
	Start  int64   `json:"start"`
	End    int64   `json:"end"`
	Groups []Group `json:"groups"`
	Whole  int     `json:"whole"` // a window of at most so many calls is kept whole

	Calls     Portion `json:"calls"`
	Messages  Portion `json:"messages"`
	ArrowEnds Portion `json:"arrowEnds"`
	// Goroutines counts as kept those that have a lane of their own.
	Goroutines Portion `json:"-"`
	// Every call that measured at least Threshold is kept.
	Threshold int64 `json:"-"`
	// Omitted calls are neither kept nor in a preview.
	Omitted int64 `json:"-"`

	Codes  map[string]int `json:"codes"`
	Packed []byte         `json:"-"` // see pack
}

// A Portion says how many of something the timeline holds one by one.
type Portion struct {
	Kept int64 `json:"kept"`
	Of   int64 `json:"of"`
}

// Thinned reports whether any are missing.
func (p Portion) Thinned() bool { return p.Kept < p.Of }

// A Group is the goroutines of one process that one go statement started.
type Group struct {
	Process    int             `json:"process"`
	Origin     *analyze.Origin `json:"origin,omitempty"`
	Goroutines int             `json:"goroutines"`
	Lanes      int             `json:"lanes"`
	Levels     int             `json:"rows"` // of its deepest lane

	start int64
}

// A Page says how the page that shows a timeline names things.
type Page struct {
	Number func(*analyze.Site) int // what it calls a site
	Spell  func(string) string     // how it shows a message; the result holds no NUL
}

// A Window is a range of time. A To of 0 means the end.
type Window struct{ From, To int64 }

// longestPart returns the most time that any one process spends in the window.
func (w Window) longestPart(processes []analyze.Process) (longest int64) {
	for _, p := range processes {
		longest = max(longest, min(p.Offset+p.Elapsed, cmp.Or(w.To, math.MaxInt64))-max(p.Offset, w.From))
	}
	return longest
}

// Build reads the logs twice. It returns nil if the filters keep no time stamp.
// Each function's longest call in the report is always kept.
func Build(ctx context.Context, a *analyze.Analysis, report *analyze.Report, page Page, budget Budget) (*Timeline, error) {
	counted := NewCensus(len(a.Sites()))
	creators := map[string]bool{}
	err := a.Walk(ctx, func(s *analyze.Stamp) error {
		if s.Kind == analyze.Begin && s.Goroutine.Origin != nil {
			creators[s.Goroutine.Origin.Function] = true
		}
		return counted.Add(s)
	})
	if err != nil || counted.goroutines == 0 {
		return nil, err
	}
	b := newBuilder(page, Window{int64(a.Options().From), int64(a.Options().To)}, counted, report, budget)
	var links causal.Matcher
	defer links.Close()
	begun := false
	err = a.Walk(ctx, func(s *analyze.Stamp) (err error) {
		g, first := &s.Goroutine, begun
		at := causal.End{Goroutine: g.ID, Time: s.Time}
		if begun = s.Kind == analyze.Begin; first && !s.Resumed && g.Origin != nil {
			err = links.Start(g.Process, at, g.Parent, g.Origin.Function)
		}
		switch {
		case s.Kind == analyze.Send && b.keepsKey(s.Text):
			err = cmp.Or(err, links.Send(g.Process, at, s.Text))
		case s.Kind == analyze.Receive && b.keepsKey(s.Text):
			err = cmp.Or(err, links.Receive(g.Process, at, s.Text))
		case s.Kind == analyze.Exit && creators[s.Site.Name]:
			err = links.Call(g.Process, causal.End{Goroutine: g.ID, Time: s.Start}, s.Time, s.Site.Name)
		}
		return cmp.Or(err, b.add(s))
	})
	if err != nil {
		return nil, err
	}
	if err := links.Match(ctx, b.addLink); err != nil {
		return nil, err
	}
	return b.finish(counted)
}

func (b *builder) finish(counted *Census) (t *Timeline, err error) {
	t = &Timeline{
		Start: counted.start, End: counted.end, Whole: b.budget.Whole, Codes: codes(),
		Calls:      Portion{int64(len(b.calls)), counted.calls},
		Messages:   Portion{b.keptMessages, counted.messages},
		ArrowEnds:  Portion{int64(len(b.marks)) - b.keptMessages, counted.arrowEnds},
		Goroutines: Portion{int64(len(b.own)), counted.goroutines},
		Threshold:  b.picker.threshold(), Omitted: b.previews.omitted,
	}
	if counted.goroutines > int64(b.budget.WholeGoroutines) {
		t.Whole = min(t.Whole, b.budget.WholeGoroutines)
	}
	// Arranging needs memory, and makes these indexes wrong.
	b.own, b.unlinked, b.previews.index = nil, nil, nil
	b.arrange()
	t.Groups = b.groups
	t.Packed, err = b.pack()
	return t, err
}
