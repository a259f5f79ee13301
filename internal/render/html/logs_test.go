package html

import (
	"fmt"
	"io"
	"math/rand/v2"

	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
)

const us, ms = 1000, 1_000_000

// smallLog has one of everything, at times that tests can name.
func smallLog() *tracetest.Log {
	log := tracetest.NewLog(7)
	read := log.Describe(trace.Site{Name: "os.ReadFile", Package: "os", Project: "os", Class: trace.System})
	main := log.Go(1, 0).Enter(0, "main.main").
		Enter(1*ms, "store.Load").Message(2*ms, "cache is cold").Open(3*ms, trace.Enter, read).Exit(28*ms).Exit(30*ms).
		Enter(30*ms, "chart.Build").Note(35*ms, trace.Send, trace.Note{Text: "job 1"})
	// Of each 10 µs, Scale takes 6 and Clip 2.
	for at := int64(40 * ms); at < 60*ms; at += 10 * us {
		main.Call(at, at+6*us, "chart.Scale").Call(at+6*us, at+8*us, "chart.Clip")
	}
	main.Call(61*ms, 61*ms+3, "chart.blink").Call(62*ms, 62*ms, "chart.blink").Call(63*ms, 63*ms+40*us, "chart.Scale").Exit(70 * ms)
	late := log.Describe(trace.Site{Name: "query users", Project: "store", Author: "bob", Class: trace.Scope, Color: "#1b9e77"})
	main.Open(72*ms, trace.Enter, late).Exit(80*ms).Enter(82*ms, "chart.Draw").Close(95*ms, trace.Panic).Exit(100 * ms)

	log.Go(18, 1).Enter(32*ms, "store.Work").Note(45*ms, trace.Receive, trace.Note{Text: "job 1"}).Call(46*ms, 66*ms, "store.Save").Exit(68 * ms)
	log.Go(19, 1).Enter(34*ms, "store.Work").Message(50*ms, "no blink here").Close(100*ms, trace.Unfinished)
	log.Info.Build.System = true
	return log
}

// deepLog recurses so many levels, with a leaf at the bottom.
func deepLog(levels int64) *tracetest.Log {
	log := tracetest.NewLog(7)
	g := log.Go(1, 0)
	sites := []uint32{log.Site("parser.expression"), log.Site("parser.term"), log.Site("parser.factor")}
	for level := range levels {
		g.Open(level*10*us, trace.Enter, sites[level%3])
	}
	g.Call(levels*10*us, levels*12*us, "parser.leaf")
	for level := range levels {
		g.Exit(levels*12*us + level*5*us)
	}
	return log
}

// wideLog has a goroutine for each request, of which one in fifty is slow.
func wideLog(requests int) *tracetest.Log {
	log, random := tracetest.NewLog(7), rand.New(rand.NewPCG(1, 2))
	main, at := log.Go(1, 0).Enter(0, "main.main"), int64(0)
	for i := range requests {
		at += random.Int64N(100 * us)
		query := at + 50*us + random.Int64N(400*us)
		if i%50 == 49 {
			query += 5 * ms
		}
		log.Go(uint64(100+i), 1).Enter(at, "web.Handle").Call(at+10*us, query, "store.Query").Call(query, query+150*us, "web.Render").Exit(query + 200*us)
	}
	main.Exit(at + 10*ms)
	return log
}

// A busyLog makes its calls as they are read, since tens of millions would not
// fit in memory. Durations are spread over four orders of magnitude, which is hard to compress.
type busyLog struct {
	info  trace.Process
	calls int
}

const busyGoroutines, busySites = 8, 60

func newBusyLog(calls int) *busyLog {
	log := tracetest.NewLog(7)
	for i := range busySites {
		log.Site(fmt.Sprintf("pkg%d.Function%d", i%6, i))
	}
	busy := &busyLog{log.Info, calls}
	busy.info.Cost = trace.Cost{Null: 12, Full: 30}
	reader, _ := busy.Events(trace.Window{})
	for batch := new(trace.Batch); reader.Read(batch) == nil; {
		for _, e := range batch.Events {
			if busy.info.Elapsed = max(busy.info.Elapsed, e.Time); e.Kind == trace.Enter {
				busy.info.Totals[e.Index].Calls++
			}
		}
	}
	return busy
}

func (l *busyLog) Process() *trace.Process { return &l.info }
func (l *busyLog) Close() error            { return nil }

func (l *busyLog) Events(trace.Window) (trace.Reader, error) {
	return &busyReader{left: l.calls, all: l.calls, random: rand.NewPCG(3, 4)}, nil
}

type busyReader struct {
	left, all int
	random    *rand.PCG
	clocks    [busyGoroutines]int64
}

func (r *busyReader) Progress() float64 { return 1 - float64(r.left)/float64(r.all) }
func (r *busyReader) Close() error      { return nil }

func (r *busyReader) Read(b *trace.Batch) error {
	if b.Reset(); r.left == 0 {
		return io.EOF
	}
	g := 0
	for i, clock := range r.clocks {
		if clock < r.clocks[g] {
			g = i
		}
	}
	for r.left > 0 && len(b.Events) < 4096 {
		r.call(b, &r.clocks[g], 0, 0)
	}
	who := trace.Goroutine{ID: uint64(g + 1)}
	if g > 0 {
		who.Parent, who.Origin = 1, &trace.Origin{Location: trace.Location{Function: "main.main"}, Entry: "main.worker"}
	}
	b.Stretches = append(b.Stretches, trace.Stretch{Goroutine: who, To: len(b.Events)})
	return nil
}

func (r *busyReader) call(b *trace.Batch, clock *int64, depth, caller uint64) {
	n := r.random.Uint64()
	site := uint32(1 + depth*10 + (3*caller+min(n%5, n>>4%5))%10) // each function calls five others
	r.left--
	*clock += 20 + int64(n>>8%200)
	b.Events = append(b.Events, trace.Event{Time: *clock, Index: site, Kind: trace.Enter})
	for children := n >> 16 % 6; children > 0 && depth < 5 && r.left > 0; children-- {
		r.call(b, clock, depth+1, uint64(site))
	}
	*clock += 20 + int64(n>>32%(32<<(n>>24%13)))
	b.Events = append(b.Events, trace.Event{Time: *clock, Index: site, Kind: trace.Return})
}
