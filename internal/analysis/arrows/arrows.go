// Package arrows reads the wait graph's edges within a window, for the timeline and for Perfetto to draw.
package arrows

import (
	"context"
	"maps"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/graph"
	"github.com/instrument/instrument/internal/read/trace"
)

// WindowNote is what to tell the reader of arrows that were found with -from.
const WindowNote = "Nothing before -from is known to the arrows: without hooks a goroutine that was idle until then seems to start later, and a key that was sent more than once may be paired with a later Send."

// memory is small, since arrows need no past, and a timeline holds much of its own while they are found.
const memory = 16 << 20

// Options say which arrows are wanted.
type Options struct {
	Creators Creators              // from an earlier pass
	Keys     func(key string) bool // if set, it chooses among Sends and Receives
	WakeUps  bool
}

// Find yields the edges that end in a selection's window, whatever else that filters. An edge is valid only during
// the call. Find takes one pass, or two if logs talk, and returns how many Sends it gave up because more than graph.MaxQueued waited.
func Find(ctx context.Context, sel *calls.Selection, options Options, yield func(*graph.Edge) error) (overflow int64, err error) {
	window, err := sel.Select(calls.Query{Filter: calls.Filter{From: sel.From, To: sel.To}, Outline: sel.Outline, Landmarks: true, Progress: sel.Progress})
	if err != nil {
		return 0, err
	}
	inWindow := func(time int64) bool { return time >= int64(sel.From) && (sel.To == 0 || time <= int64(sel.To)) }
	following := graph.Options{Memory: memory, Creators: options.Creators, Follows: func(key string, time int64) bool {
		return inWindow(time) && (options.Keys == nil || options.Keys(key))
	}}
	g := graph.New(window, following)
	defer g.Close()
	v := graph.Visitor{Edge: func(e *graph.Edge) error {
		if !inWindow(e.To.Time) {
			return nil
		}
		return yield(e)
	}}
	if options.WakeUps {
		v.WakeUp = v.Edge
	}
	if err := g.Scan(ctx, v); err != nil {
		return 0, err
	}
	return g.Overflow, findAcross(ctx, window, following, v.Edge)
}

// Creators are the names of the functions whose go statements started goroutines.
type Creators map[string]bool

// Collector is a calls.NewCollector that fills c.
func (c Creators) Collector(*calls.Source) calls.Collector {
	var last *trace.Origin
	found := Creators{}
	collect := func(in *calls.Stretch) error {
		if in.Origin != nil && in.Origin != last {
			found[in.Origin.Function], last = true, in.Origin
		}
		return nil
	}
	return calls.Collector{Collect: collect, Finish: func() error { maps.Copy(c, found); return nil }}
}
