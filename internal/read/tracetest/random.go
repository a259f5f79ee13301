package tracetest

import (
	"fmt"
	"time"

	"pgregory.net/rapid"

	"github.com/instrument/instrument/internal/read/trace"
)

// Sites are the sites of random logs. The last only owns messages.
func Sites() []trace.Site {
	return []trace.Site{
		{Name: "main.main", Package: "main", Project: "main", File: "app/main.go", Line: 10},
		{Name: "main.work", Package: "main", Project: "chart", Author: "ann", File: "app/main.go", Line: 30},
		{Name: "example.com/app/chart.Draw", Package: "example.com/app/chart", Project: "chart", Author: "ann", File: "example.com/app/chart/draw.go", Line: 7},
		{Name: "example.com/app/chart.(*Axis).Scale", Package: "example.com/app/chart", Project: "chart", Author: "bob", File: "example.com/app/chart/axis.go", Line: 21},
		{Name: "example.com/app/store.Query", Package: "example.com/app/store", Project: "store", Author: "@data-team", File: "example.com/app/store/db.go", Line: 5},
		{Name: "os.(*File).Read", Package: "os", Project: "os", Class: trace.System, File: "os/file.go", Line: 140},
		{Name: "load users", Project: "store", Author: "bob", Class: trace.Scope, Color: "#1b9e77"},
		{Project: "chart", Author: "ann", Class: trace.Owner},
	}
}

// Shape says what random logs may hold, beyond concurrent and recursive calls,
// messages, arrows, panics and unfinished calls.
type Shape struct {
	Processes int   // at most; 0 means 1
	Cost      bool  // probes that cost time, and Overhead events
	Losses    bool  // lost, resumed and cut calls
	Hooks     bool  // waits and allocations, in most logs
	Tick      int64 // all times are multiples of this; 0 means 1 ns
}

// Random draws one or more logs, earliest first.
func Random(t *rapid.T, shape Shape) []trace.Log {
	shape.Tick = max(1, shape.Tick)
	var logs []trace.Log
	var offset int64
	for i := range rapid.IntRange(1, max(1, shape.Processes)).Draw(t, "processes") {
		log := NewLog(100 + i)
		log.Info.Start = log.Info.Start.Add(time.Duration(offset))
		offset += shape.Tick * rapid.Int64Range(0, 5000).Draw(t, "offset")
		(&generator{t, shape, log}).fill()
		logs = append(logs, log)
	}
	return logs
}

type generator struct {
	t *rapid.T
	Shape
	log *Log
}

func (r *generator) number(label string, least, most int) int {
	return rapid.IntRange(least, most).Draw(r.t, label)
}

func (r *generator) site() uint32 { return uint32(r.number("site", 1, len(Sites())-1)) }

func (r *generator) fill() {
	log := r.log
	log.RunLength, log.BatchRuns = r.number("run length", 1, 40), r.number("batch runs", 1, 5)
	for _, d := range Sites() {
		log.Describe(d)
	}
	if r.Cost {
		null := float64(r.number("null", 0, 20))
		log.Info.Cost = trace.Cost{Null: null, Full: null + float64(r.number("full", 0, 30))}
	}
	log.Info.Hooked = r.Hooks && r.number("hooked", 0, 5) < 5
	if r.Losses && r.number("lose", 0, 1) == 1 {
		log.Lose(r.site(), int64(r.number("lost", 1, 1000)))
	}
	for i := range r.number("goroutines", 1, 5) {
		r.run(log.Go(uint64(i+1), uint64(r.number("parent", min(i, 1), i))))
	}
	end := log.Info.Elapsed
	for _, g := range log.Goroutines {
		for len(g.stack) > 0 {
			g.Close(end, trace.Unfinished)
		}
	}
}

func (r *generator) run(g *Goroutine) {
	var now int64
	for i := range r.number("events", 1, 60) {
		gap := r.Tick * int64(r.number("gap", 0, 1000))
		if now += gap; r.log.Info.Hooked && len(g.stack) > 0 {
			r.observe(g, now, gap)
		}
		switch action, inside := r.number("action", 0, 13), len(g.stack) > 0; {
		case action == 13 && r.Losses:
			g.Open(now, trace.Resume, r.site())
		case action == 12 && r.Losses && inside:
			g.Close(now, trace.Cut)
		case action == 11 && r.Cost && inside:
			g.Note(now, trace.Overhead, trace.Note{Duration: int64(r.number("overhead", 0, 300))})
		case action == 10:
			g.Note(now, []trace.Kind{trace.Send, trace.Receive}[r.number("end", 0, 1)], trace.Note{Text: fmt.Sprint("job", r.number("key", 0, 3))})
		case action == 9:
			g.Note(now, trace.Message, trace.Note{Text: fmt.Sprint("owned ", i), Site: uint32(len(Sites()))})
		case action == 8:
			g.Message(now, fmt.Sprint("message ", i))
		case action == 7 && inside:
			g.Close(now, []trace.Kind{trace.Panic, trace.Goexit}[r.number("unwind", 0, 1)])
		case action%2 == 1 && inside:
			g.Exit(now)
		default:
			g.Open(now, trace.Enter, r.site())
		}
	}
}
