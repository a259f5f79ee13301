package timeline

import (
	"math"
	"sync"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/read/trace"
)

// A sketcher feeds a sketch from a pass that is in order.
type sketcher struct {
	*sketch
	mu      sync.Mutex // for those who look at the sketch meanwhile
	outline bool       // the reading lacks the insides of calls that cross the sketch's ends
	below   int64      // spans of this length or more are passed over, since the survey has supplied them
	reached int64      // the latest time that a call was seen to end
	// whole, if set, knows the group of a goroutine whose origin is not in the part that is read.
	whole *roster
	// sawStart says that hooks recorded the start of a goroutine in what was read.
	sawStart bool
}

// keepsKey reports whether the sketch may yet keep a Send or a Receive with this key. It may be called during the pass.
func (k *sketcher) keepsKey(key string) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.mayKeepKey(key)
}

func newSketcher(s *sketch) *sketcher { return &sketcher{sketch: s, below: math.MaxInt64} }

// callCollector sketches a log's calls and marks.
func (k *sketcher) callCollector(source *calls.Source) calls.Collector {
	return calls.Collector{Collect: (&logSketcher{sketcher: k, source: source}).collect}
}

// waitCollector sketches its waits and the stops of the world.
func (k *sketcher) waitCollector(source *calls.Source) calls.Collector {
	return calls.Collector{Observe: (&logSketcher{sketcher: k, source: source}).observe}
}

type logSketcher struct {
	*sketcher
	source *calls.Source
	stacks calls.PerStack[sketchedStack]
	serial uint16 // of the latest call
}

type sketchedStack struct {
	who
	known    bool
	open     []uint16 // the serial numbers of its open calls
	owner    uint64   // what previewOwner said,
	hasOwner bool     // if it has been asked
}

func (k *logSketcher) whoIs(g trace.Goroutine, time int64) who {
	if g.Origin == nil && k.whole != nil {
		if group, known := k.whole.groupOf(goroutineKey{k.source.Index, g.ID}); known {
			return who{g.ID, g.Parent, k.join(k.whole.groups[group]), 0}
		}
	}
	return k.identify(k.source.Index, g, time)
}

func (k *logSketcher) collect(in *calls.Stretch) error {
	if len(in.Kept) == 0 {
		return nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	g := k.stacks.Of(in.Stack)
	if g.id != in.ID || !g.known {
		*g = sketchedStack{who: k.whoIs(in.Goroutine, in.Kept[0].Time), known: true, open: g.open[:0]}
		k.enroll(g.who)
	}
	var exits int64
	for i := range in.Kept {
		switch s := &in.Kept[i]; {
		case s.IsEntry():
			k.serial = max(1, k.serial+1)
			g.open = append(g.open, k.serial)
		case s.IsExit():
			exits++
			k.addCall(g, s, in)
			g.open = g.open[:len(g.open)-1]
		case k.overlaps(s.Time, s.Time):
			m := mark{who: g.who, time: s.Time, text: in.KeptNotes[s.Other].Text, kind: s.NoteKind(), level: int32(len(g.open)), site: s.Site}
			if m.level > 0 {
				m.serial = g.open[m.level-1]
			}
			k.rankMark(&m)
			k.addMark(&m)
		}
	}
	k.groups[g.group].calls += exits
	k.reached = max(k.reached, in.Kept[len(in.Kept)-1].Time)
	k.makeRoom()
	return nil
}

func (k *logSketcher) addCall(g *sketchedStack, s *calls.Event, in *calls.Stretch) {
	length := s.Time - s.Start
	if length >= k.below || !k.overlaps(s.Start, s.Time) {
		return
	}
	level := len(g.open) - 1
	one := span{who: g.who, start: s.Start, end: s.Time, level: int32(level), site: s.Site}
	if !k.keeps(&one) {
		if !g.hasOwner {
			g.owner, g.hasOwner = k.previewOwner(g.who), true
		}
		k.demote(&one, g.owner)
		return
	}
	one.duration, one.self, one.serial, one.flags = s.Total, s.Self, g.open[level], uint8(s.Outcome())
	if s.Flags&calls.Resumed != 0 {
		one.flags |= resumedFlag
	}
	if k.outline && (s.Start < k.from || s.Time > k.to) {
		one.duration, one.flags = length, one.flags|outlinedFlag
	} else if s.HasUsage() {
		one.usage = packUsage(new(in.Usage(s).Figures(s.Self)))
	}
	k.spans = append(k.spans, one)
}

func (k *logSketcher) observe(g trace.Goroutine, events []trace.Event, batch *trace.Batch) {
	if len(batch.Details)+len(batch.Stops) == 0 {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	var w who
	for _, e := range events {
		if e.Kind.Role() != trace.Observes {
			continue
		}
		now := e.Time + k.source.Offset
		switch e.Kind {
		case trace.Stopped:
			one := stop{batch.Stops[e.Index], k.source.Index}
			one.From, one.To = one.From+k.source.Offset, one.To+k.source.Offset
			k.stops = append(k.stops, one)
		case trace.Start:
			k.sawStart = true
		case trace.Wait:
			if w.id == 0 {
				w = k.whoIs(k.source.InProgram(g), now)
			}
			k.addPause(w, &batch.Details[e.Index].Pause, now)
		default:
		}
	}
	k.makeRoom()
}

func (k *logSketcher) addPause(w who, pause *trace.Pause, end int64) {
	one := span{who: w, level: waitLevel, end: end - pause.Duration()}
	if one.at = pause.Backtrace; pause.Blocked > 0 {
		one.self, one.wokenAt = int64(pause.Waker), pause.WakerBacktrace
	}
	for state, length := range pause.Parts() {
		one.start, one.end, one.site = one.end, one.end+length, int32(state)
		if length < k.below && k.overlaps(one.start, one.end) {
			k.addSpan(&one)
		}
		one.self, one.wokenAt = 0, 0
	}
}
