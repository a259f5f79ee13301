package arrows

import (
	"context"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/graph"
	"github.com/instrument/instrument/internal/read/trace"
)

// A library's own goroutines do most reading and writing, and have no calls to draw an arrow on. So a
// Transfer is drawn from whoever gave the writer its work, and also to whoever the reader starts or wakes.
type crossings struct {
	graph *graph.Graph
	yield func(*graph.Edge) error
	// starts has the go statements of the latest tasks, in two generations.
	starts, olderStarts map[graph.TaskID]graph.Point
	// drawn has the tail of the latest arrow to each goroutine, which may be woken several times for one message.
	drawn map[graph.Goroutine]graph.Point
}

const (
	mostStarts = 1 << 14
	lookBack   = 2e9
)

// findAcross yields the Transfers, and the Handoffs between processes. It reads the logs that talk side by side.
func findAcross(ctx context.Context, window *calls.Selection, options graph.Options, yield func(*graph.Edge) error) error {
	var logs []*calls.Source
	for _, s := range window.Sources {
		if s.Talks {
			logs = append(logs, s)
		}
	}
	if logs == nil {
		return nil
	}
	options.Window = trace.Window{From: int64(window.From), To: int64(window.To)}
	c := crossings{graph: graph.New(window, options), yield: yield, starts: map[graph.TaskID]graph.Point{}, drawn: map[graph.Goroutine]graph.Point{}}
	defer c.graph.Close()
	return c.graph.Read(ctx, graph.Visitor{Edge: c.add, WakeUp: c.add, Reached: func(time int64) error {
		c.graph.Forget(max(0, time) - lookBack)
		return nil
	}}, logs...)
}

func (c *crossings) add(e *graph.Edge) error {
	switch {
	case e.Kind == graph.Transfer && c.graph.LinkOf(e.Task).Certainty < graph.Sure:
		return c.yield(e)
	case e.Kind == graph.Transfer:
		// When a request comes early, a helper of the HTTP server reads it and passes it on.
		if e.IsCall && e.From.Goroutine.Process == e.To.Goroutine.Process {
			if link := c.graph.LinkOf(c.taskOutsideCalls(e.From)); link.Certainty >= graph.Sure {
				return c.draw(link.From, e.To)
			}
		}
		return c.draw(e.From, e.To)
	case e.From.Goroutine.Process != e.To.Goroutine.Process:
		return c.yield(e)
	case e.Kind == graph.Start:
		if c.starts[e.Task] = e.From; len(c.starts) == mostStarts {
			c.starts, c.olderStarts = map[graph.TaskID]graph.Point{}, c.starts
		}
	case e.Kind == graph.Handoff || e.State == trace.Lock:
		return nil
	}
	if link := c.graph.LinkOf(c.taskOutsideCalls(e.From)); link.Certainty >= graph.Sure {
		return c.draw(link.From, e.To)
	}
	return nil
}

func (c *crossings) draw(write, to graph.Point) error {
	from := c.giverOf(write)
	if c.drawn[to.Goroutine] == from {
		return nil
	} else if len(c.drawn) == mostStarts {
		clear(c.drawn)
	}
	c.drawn[to.Goroutine] = from
	return c.yield(&graph.Edge{Kind: graph.Transfer, From: from, To: to})
}

// taskOutsideCalls returns 0 for a point inside a call.
func (c *crossings) taskOutsideCalls(p graph.Point) graph.TaskID {
	if p.Time <= c.graph.Floor() {
		return 0
	}
	if s := c.graph.SegmentAt(p, c.graph.Find(p)); c.graph.Where(s.Spot).Site == nil {
		return c.graph.ShareOf(s.Task, p.Time)
	}
	return 0
}

// giverOf returns where a writer that is in no call got its work, or else the write itself.
func (c *crossings) giverOf(write graph.Point) graph.Point {
	task := c.taskOutsideCalls(write)
	if task <= 0 || c.graph.LinkOf(task).Certainty != graph.NoLink {
		return write
	}
	sent := c.graph.LinkOf(task).From
	for _, from := range [...]graph.Point{sent, c.starts[task], c.olderStarts[task]} {
		if from.Goroutine.ID != 0 && from.Time > write.Time-lookBack && c.hasCallAt(from) {
			return from
		}
	}
	return write
}

func (c *crossings) hasCallAt(p graph.Point) bool {
	return p.Time > c.graph.Floor() && c.graph.Where(c.graph.SegmentAt(p, c.graph.Find(p)).Spot).Site != nil
}
