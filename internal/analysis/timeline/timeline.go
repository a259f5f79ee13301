// Package timeline picks what a page's timeline holds, and packs it for the script.
//
// There is one way to thin a timeline: a pass fills a sketch, which keeps the longest calls and adds up the
// rest in previews, and a layout puts that on tracks. [Build] does so once, for a page that is saved.
// A [Survey] keeps a sketch of the whole run, and makes a smaller one for any window on demand, for a server.
//
// A track is the rows of one goroutine, which the page calls a lane. A row is a track's calls at one level,
// a group is the goroutines of one go statement, and a mark is a message, a Send or a Receive.
package timeline

import (
	"math"

	"github.com/instrument/instrument/internal/analysis/model"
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
	Waits                  int // and four times as many previews of them, and as many stops of the world
}

// Standard leaves room for thousands of functions in a page of 25 MB.
func Standard() Budget {
	return Budget{
		Whole: 1_200_000, WholeGoroutines: 350_000, Longest: 250_000, PerFunction: 150_000, Callers: 100_000,
		Previews: 300_000, OwnPreviews: 256, PreviewRows: 256,
		Messages: 200_000, MessageBytes: 6 << 20, ArrowEnds: 100_000, KeyBytes: 2 << 20, Waits: 100_000,
	}
}

// Unlimited keeps everything.
func Unlimited() Budget {
	const all = math.MaxInt
	return Budget{Whole: all, WholeGoroutines: all, Messages: all, MessageBytes: all, ArrowEnds: all, KeyBytes: all, Waits: all}
}

// budgetFor allows so many spans, with previews and marks in proportion.
func budgetFor(spans int) Budget {
	const bytesPerMark = 128
	n := min(spans, math.MaxInt/bytesPerMark)
	return Budget{Whole: n, Longest: n / 2, Previews: 4 * n, Messages: n / 2, MessageBytes: n / 2 * bytesPerMark, ArrowEnds: n / 2, KeyBytes: n / 2 * bytesPerMark}
}

// A Timeline is what the script needs to know besides the packed columns.
type Timeline struct {
	Start  int64   `json:"start"`
	End    int64   `json:"end"`
	From   int64   `json:"from"` // this and To are the part that it covers
	To     int64   `json:"to"`
	Groups []Group `json:"groups"`
	Whole  int     `json:"whole"` // a window of at most so many calls is kept whole

	Calls     Portion `json:"calls"`
	Messages  Portion `json:"messages"`
	ArrowEnds Portion `json:"arrowEnds"`
	Stops     Portion `json:"stops"`
	// Sampled says, in a survey's picture, that some messages or ends of arrows are missing.
	Sampled bool `json:"sampled,omitempty"`
	// Goroutines counts as kept those that have a track of their own.
	Goroutines Portion `json:"-"`
	Arrows     int     `json:"-"`
	// Every call that measured at least Threshold is kept, and likewise every wait.
	Threshold     int64 `json:"threshold"`
	WaitThreshold int64 `json:"waitThreshold"`
	// Omitted calls are neither kept nor in a preview.
	Omitted int64 `json:"-"`

	Codes  map[string]int `json:"codes"`
	States []string       `json:"states"`

	kept *layout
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
	Process    int           `json:"process"`
	Origin     *model.Origin `json:"origin,omitempty"`
	Goroutines int           `json:"goroutines"`
	Tracks     int           `json:"tracks"`
	Levels     int           `json:"rows"` // of its deepest track

	start int64
	calls int64
	busy  bool // see markBusy
}

// A Page says how the page that shows a timeline names things.
type Page struct {
	Number func(*model.Site) int // what it calls a site
	Spell  func(string) string   // how it shows a message; the result holds no NUL
}
