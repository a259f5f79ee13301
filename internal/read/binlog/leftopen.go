package binlog

import "github.com/instrument/instrument/internal/read/trace"

// When events stop at the limit, the calls that are open then have neither exits
// nor, once the process has gone on, frames. So the index cannot know them, and
// the pass that counts the loss notes them.

// followStarts keeps g.starts parallel to g.stack, given the events of a run.
func (g *goroutine) followStarts(events []trace.Event) {
	for i := range events {
		switch events[i].Kind.Role() {
		case trace.Opens:
			g.starts = append(g.starts, events[i].Time)
		case trace.Closes:
			g.starts = g.starts[:len(g.starts)-1]
		case trace.Annotates, trace.Observes:
		}
	}
}

// noteLeftOpen is given the exit that the end of the log gives to g's open calls.
func (l *log) noteLeftOpen(g *goroutine, exit trace.Kind) {
	for depth, start := range g.starts {
		c := call{span{l.clock.ticks(start), g.last}, g.Goroutine, uint32(depth), g.stack[depth], exit, true}
		l.leftOpen = append(l.leftOpen, c)
	}
}
