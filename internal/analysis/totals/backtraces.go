package totals

import (
	"math"
	"slices"
	"sort"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/names"
	"github.com/instrument/instrument/internal/read/trace"
)

// backtraceCosts add up one log by backtrace, as far as the filter chooses. A log has only so
// many backtraces, which bounds their memory.
type backtraceCosts struct {
	source   *calls.Source
	from, to int64  // on the log's clock
	rooted   []bool // by backtrace, whether a root is among its frames; nil without roots
	// narrowed says that only some goroutines or calls count.
	narrowed bool

	costs []*model.Costs // by backtrace; nil where nothing happened
	// waitedToEnd has the goroutines whose wait at the end of the log came as an event.
	waitedToEnd calls.IDSet
}

func newBacktraceCosts(sel *calls.Selection, s *calls.Source) *backtraceCosts {
	b := &backtraceCosts{
		source: s, from: int64(sel.From) - s.Offset, to: math.MaxInt64, narrowed: len(sel.Roots)+len(sel.Goroutines) > 0,
		costs: make([]*model.Costs, max(1, len(s.Backtraces))), waitedToEnd: calls.IDSet{},
	}
	if sel.To != 0 {
		b.to = int64(sel.To) - s.Offset
	}
	if len(sel.Roots) > 0 {
		b.rooted = rootedBacktraces(s, sel.Roots)
	}
	return b
}

// rootedBacktraces finds roots that have no probes, or whose calls have no events.
func rootedBacktraces(s *calls.Source, roots []string) []bool {
	rooted := make([]bool, max(1, len(s.Backtraces)))
	for _, root := range roots {
		matches, known := names.Matcher(root), map[string]bool{}
		for id := range s.Backtraces {
			rooted[id] = rooted[id] || slices.ContainsFunc(s.Backtraces[id].Frames, func(frame *trace.Place) bool {
				if _, ok := known[frame.Function]; !ok {
					plain := names.Clean(frame.Function)
					known[frame.Function] = matches(plain) || matches(model.InProgram(s.MainPackage, plain))
				}
				return known[frame.Function]
			})
		}
	}
	return rooted
}

// collector gives one shard costs of its own, which it then adds to b.
func (b *backtraceCosts) collector() calls.Collector {
	shard := *b
	shard.costs, shard.waitedToEnd = make([]*model.Costs, len(b.costs)), calls.IDSet{}
	return calls.Collector{Placer: &shard, Finish: func() error {
		for id, c := range shard.costs {
			if c != nil {
				b.at(trace.BacktraceID(id)).Add(c)
			}
		}
		for word, bits := range shard.waitedToEnd {
			b.waitedToEnd[word] |= bits
		}
		return nil
	}}
}

func (b *backtraceCosts) at(id trace.BacktraceID) *model.Costs {
	if int(id) >= len(b.costs) {
		id = 0
	}
	if b.costs[id] == nil {
		b.costs[id] = new(model.Costs)
	}
	return b.costs[id]
}

func (b *backtraceCosts) isChosen(position calls.Position, id trace.BacktraceID) bool {
	return b.rooted == nil || position == calls.InsideRoot || int(id) < len(b.rooted) && b.rooted[id]
}

func (b *backtraceCosts) covers(time int64) bool { return b.from <= time && time <= b.to }

// Noted takes the samples of the CPU and of the heap.
func (b *backtraceCosts) Noted(position calls.Position, time int64, fact *trace.Fact) {
	if fact.Kind > trace.Made || !b.covers(time-fact.Ago) || !b.isChosen(position, fact.Backtrace) {
		return
	}
	if fact.Kind == trace.Made {
		c, size := b.at(fact.Backtrace), int64(max(fact.Other, 1))
		c.Bytes.Value, c.Allocs = c.Bytes.Value+fact.Value, c.Allocs+(fact.Value+size/2)/size
	} else if !fact.Flag || !b.narrowed {
		b.at(fact.Backtrace).CPU.Value += fact.Value
	}
}

// Waited takes a wait that the log has as an event.
func (b *backtraceCosts) Waited(g *calls.Stack, position calls.Position, end int64, pause *trace.Pause) {
	// A pass may or may not reach a wait that is outside all calls and ends after the window, so none counts.
	if position == calls.OutsideCalls && end > b.to {
		return
	}
	isOpen := end >= b.source.Elapsed && b.waitsAtEnd(g.ID)
	if isOpen {
		b.waitedToEnd.Add(g.ID)
	}
	if b.isChosen(position, pause.Backtrace) {
		b.addWait(end, pause, isOpen)
	}
}

func (b *backtraceCosts) waitsAtEnd(id uint64) bool {
	at, found := b.source.FindActivity(id)
	return found && b.source.Activities[at].State != trace.Running
}

func (b *backtraceCosts) addWait(end int64, pause *trace.Pause, isOpen bool) {
	// The kernel takes the processor away at no line in particular.
	if !b.source.HasPlaces || pause.State == trace.Unknown || pause.State == trace.Descheduled {
		return
	}
	c, start, waited := b.at(pause.Backtrace), end-pause.Duration(), int64(0)
	for state, length := range pause.Parts() {
		part := b.kept(start, start+length)
		if c.States.Time[state] += part; state == pause.State && b.source.IsIdle(state, &pause.Cause) {
			c.Idle += part
		}
		start, waited = start+length, waited+part
	}
	c.Wait.Value, c.Waits = c.Wait.Value+waited, c.Waits+min(waited, 1)
	if isOpen {
		c.Open += waited
	}
}

// kept returns how much of a time is in the window and among the events that the log kept,
// so that a line's waits are of the same time as its samples.
func (b *backtraceCosts) kept(from, to int64) int64 {
	from, to = max(from, b.from), min(to, b.to)
	length, gaps := to-from, b.source.Unkept
	if len(gaps) > 0 && b.source.Mode == model.ModeTrace {
		for i := sort.Search(len(gaps), func(i int) bool { return gaps[i].To > from }); i < len(gaps) && gaps[i].From < to; i++ {
			length -= min(to, gaps[i].To) - max(from, gaps[i].From)
		}
	}
	return max(length, 0)
}

// addRecorded adds what the log holds besides events: the sampler's samples, time mode's sums, and the waits that had not ended.
func (b *backtraceCosts) addRecorded(sel *calls.Selection) {
	s := b.source
	for _, sample := range s.Sampling.Samples {
		if s.Sampling.Hz > 0 && b.covers(sample.Time) && b.isChosen(calls.OutsideCalls, sample.Backtrace) {
			b.at(sample.Backtrace).CPU.Value += 1e9 / int64(s.Sampling.Hz)
		}
	}
	for _, sums := range s.BacktraceSums {
		more := model.Costs{CPU: model.Figure{Value: sums.CPU}, Bytes: model.Figure{Value: sums.Allocated.Bytes}, Allocs: sums.Allocated.Objects}
		more.States.Time, more.Idle = sums.Waited, s.IdleIn(&sums)
		more.States.Time[trace.Descheduled] = 0
		if more.Wait.Value = more.States.Wait().Value; more.Wait.Value > 0 {
			more.Waits = sums.Waits
		}
		b.at(sums.Backtrace).Add(&more)
	}
	for _, a := range s.Activities {
		if sel.Chooses(a.Goroutine.ID) && a.State != trace.Running && !b.waitedToEnd.Has(a.Goroutine.ID) && b.isChosen(calls.OutsideCalls, a.Backtrace) {
			b.addWait(s.Elapsed, &trace.Pause{State: a.State, Blocked: s.Elapsed - a.Since, Cause: a.Cause}, true)
		}
	}
}

// settled returns the costs at a backtrace, marked with what the log measures.
func (b *backtraceCosts) settled(id int, hasCensus bool) *model.Costs {
	c, s := b.costs[id], b.source
	c.CPU.Measured, c.Wait.Measured, c.Bytes.Measured = s.Sampling.Hz > 0, s.HasPlaces, s.HasPlaces
	c.States.Measured, c.Live.Measured, c.Peak.Measured = c.Wait.Value > 0, hasCensus, hasCensus
	if c.CPU.Value > 0 {
		c.Samples = max(1, int64(math.Round(float64(c.CPU.Value)*float64(s.Sampling.Hz)/1e9)))
	}
	return c
}
