// Package timeline picks what a page's timeline holds, and packs it for the script.
//
// A run that fits the budget is kept whole. Of a larger one it keeps the longest
// calls of all, the longest of each function, and previews that add up the rest.
// That takes two passes: a census to learn what is long, and one to collect.
package timeline

import (
	"context"
	"math"

	"github.com/instrument/instrument/analyze"
)

// A Budget bounds the size of a page, and the memory that it takes to make one.
type Budget struct {
	Whole int // a run of at most so many calls is kept whole

	// Of a larger run:
	Longest     int // the longest calls of all
	PerFunction int // the longest of each function, shared evenly so that rare ones keep every call
	Callers     int // the calls around those
	Previews    int // each is one function's other calls on one row, in one stretch of time
	OwnPreviews int // goroutines with previews of their own; the others share their group's
	PreviewRows int // calls nested deeper get no preview

	Messages, MessageBytes int
	ArrowEnds, KeyBytes    int
}

// Standard leaves room for thousands of functions in a page of 25 MB.
func Standard() Budget {
	return Budget{
		Whole: 1_200_000, Longest: 250_000, PerFunction: 150_000, Callers: 100_000,
		Previews: 300_000, OwnPreviews: 256, PreviewRows: 256,
		Messages: 200_000, MessageBytes: 6 << 20, ArrowEnds: 100_000, KeyBytes: 2 << 20,
	}
}

// Unlimited keeps everything.
func Unlimited() Budget {
	return Budget{Whole: math.MaxInt, Messages: math.MaxInt, MessageBytes: math.MaxInt, ArrowEnds: math.MaxInt, KeyBytes: math.MaxInt}
}

// A Timeline is what the script needs to know besides the packed columns.
type Timeline struct {
	Start  int64   `json:"start"`
	End    int64   `json:"end"`
	Groups []Group `json:"groups"`
	Whole  int     `json:"whole"` // Budget.Whole

	Calls     Portion `json:"calls"`
	Messages  Portion `json:"messages"`
	ArrowEnds Portion `json:"arrowEnds"`
	// Every call that measured at least Threshold is kept.
	Threshold int64 `json:"-"`
	// Omitted calls are neither kept nor in a preview.
	Omitted int64 `json:"-"`

	Packed []byte `json:"-"` // see pack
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

// A Source is what a timeline is made from.
type Source struct {
	Analysis *analyze.Analysis
	Report   *analyze.Report         // each function's longest call is always kept
	Number   func(*analyze.Site) int // what the page calls a site
	Spell    func(string) string     // how it shows a message; the result holds no NUL
}

// Build reads the logs twice. It returns nil if the filters keep no time stamp.
func Build(ctx context.Context, source Source, budget Budget) (*Timeline, error) {
	counted := newCensus(len(source.Analysis.Sites()))
	if err := source.Analysis.Walk(ctx, counted.add); err != nil || len(counted.goroutines) == 0 {
		return nil, err
	}
	c := newCollector(source, counted, budget)
	if err := source.Analysis.Walk(ctx, c.add); err != nil {
		return nil, err
	}
	t := &Timeline{
		Start: counted.start, End: counted.end, Whole: budget.Whole,
		Calls:     Portion{int64(len(c.calls)), counted.calls},
		Messages:  Portion{c.keptMessages, counted.messages},
		ArrowEnds: Portion{int64(len(c.marks)) - c.keptMessages, counted.arrowEnds},
		Threshold: c.picker.threshold(), Omitted: c.previews.omitted,
	}
	c.arrange()
	t.Groups = c.groups
	var err error
	t.Packed, err = c.pack()
	return t, err
}
