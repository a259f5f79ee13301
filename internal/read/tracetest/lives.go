package tracetest

import "github.com/instrument/instrument/internal/read/trace"

// Start records a goroutine's first run, and makes the log one with hooks. The pause's waker is its creator.
func (g *Goroutine) Start(time int64, pause trace.Pause) *Goroutine {
	return g.observe(time, trace.Start, trace.Detail{Pause: pause})
}

// End records that a goroutine has ended.
func (g *Goroutine) End(time int64) *Goroutine { return g.observe(time, trace.End, trace.Detail{}) }
