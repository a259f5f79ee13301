package timeline

import (
	"cmp"
	"hash/crc32"
	"math"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
)

type call struct {
	start, end     int64  // as measured
	duration, self int64  // compensated
	usage          string // see packUsage
	lane, level    int32
	site           int32
	flags          uint8 // an outcome, and resumedFlag
}

// A mark is a message, a Send or a Receive.
type mark struct {
	time              int64
	text              string
	lane, level, site int32
	call              int32 // the kept call around it, or -1
	kind              model.StampKind
}

// A builder takes the stamps that a census has counted, and keeps what fits the budget.
type builder struct {
	sel      *calls.Selection
	budget   Budget
	picker   *picker
	messages []spread // by site
	keyGap   uint32   // the Sends and Receives of one key in so many are kept

	laneSet
	calls    []call
	previews *previewSet
	marks    []mark
	arrowSet
	waits     []wait
	waitGrain int64 // shorter waits are in previews
	stops     []stop
	allStops  int64

	callRoom, laneRoom                int64 // about how many there can be
	start, end, goroutines            int64
	keptMessages, textBytes, keyBytes int64
}

func newBuilder(sel *calls.Selection, counted *census, functions []model.Function, budget Budget) *builder {
	b := &builder{
		sel: sel, start: math.MaxInt64, budget: budget, picker: newPicker(counted, functions, budget),
		previews: newPreviewSet(longestPart(sel), budget), keyGap: 1,
	}
	room := counted.calls
	var busiest map[goroutineKey]bool
	if !b.picker.whole {
		room, busiest = min(room, int64(budget.Longest+budget.PerFunction+budget.Callers+len(functions))), counted.busiest(budget.OwnPreviews)
	}
	b.laneSet, b.callRoom, b.laneRoom = newLaneSet(busiest), room, min(counted.goroutines, room)
	if counted.arrowEnds > int64(budget.ArrowEnds) {
		b.keyGap = uint32(counted.arrowEnds/int64(budget.ArrowEnds)) + 1
	}
	room = int64(budget.Messages)
	if counted.messageBytes > int64(budget.MessageBytes) {
		room = min(room, int64(budget.MessageBytes)/(counted.messageBytes/counted.messages+1))
	}
	quota := fairShare(counted.messagesBySite, room)
	for _, count := range counted.messagesBySite {
		b.messages = append(b.messages, newSpread(quota, count))
	}
	return b
}

// longestPart returns the most time that any one process spends in the window.
func longestPart(sel *calls.Selection) (longest int64) {
	for _, p := range sel.Processes {
		longest = max(longest, min(p.Offset+p.Elapsed, cmp.Or(int64(sel.To), math.MaxInt64))-max(p.Offset, int64(sel.From)))
	}
	return longest
}

func (b *builder) add(s *model.Stamp) error {
	// Slices that grow would leave as much garbage as they hold. They are made
	// only now, when jobs that shared the first pass have let go of their memory.
	if b.goroutines == 0 {
		b.calls, b.lanes, b.starts = make([]call, 0, b.callRoom), make([]lane, 0, b.laneRoom), make([]start, 0, b.laneRoom)
	}
	g := b.goroutineOf(s)
	b.end = max(b.end, s.Time)
	switch s.Kind {
	case model.Begin:
		b.start = min(b.start, s.Time)
		b.goroutines++
		b.groups[g.group].Goroutines++
	case model.Enter:
		g.inCall = true
	case model.Exit:
		g.inCall = s.Level > 0
		b.groups[g.group].calls++
		b.addCall(g, s)
	case model.Message:
		if b.messages[s.Site.Index].next() && b.textBytes+int64(len(s.Text)) <= int64(b.budget.MessageBytes) {
			b.keptMessages++
			b.textBytes += int64(len(s.Text))
			b.addMark(g, s)
		}
	case model.Send, model.Receive:
		room := len(b.marks)-int(b.keptMessages) < b.budget.ArrowEnds && b.keyBytes+int64(len(s.Text)) <= int64(b.budget.KeyBytes)
		if room && b.keepsKey(s.Text) {
			b.keyBytes += int64(len(s.Text))
			b.addMark(g, s)
		}
	}
	return nil
}

// keepsKey chooses by key, so that both ends of an arrow are kept, or neither.
func (b *builder) keepsKey(key string) bool { return crc32.ChecksumIEEE([]byte(key))%b.keyGap == 0 }

func (b *builder) addCall(g *goroutine, s *model.Stamp) {
	made := call{
		start: s.Start, end: s.Time, duration: s.Duration, self: s.Self,
		level: int32(s.Level), site: int32(s.Site.Index), flags: uint8(s.Outcome),
	}
	if s.Resumed {
		made.flags |= resumedFlag
	}
	kept := b.picker.keeps(s, &g.callersToKeep)
	// Times cannot tell which call a mark is in where neighbours share a time stamp.
	for n := len(g.openMarks) - 1; n >= 0 && b.marks[g.openMarks[n]].level > made.level; n-- {
		if kept {
			b.marks[g.openMarks[n]].call = int32(len(b.calls))
		}
		g.openMarks = g.openMarks[:n]
	}
	switch {
	case kept:
		if s.States.Measured {
			made.usage = packUsage(&s.Usage)
		}
		made.lane = b.ownLane(g)
		b.calls = append(b.calls, made)
		return
	case g.ownPreviews:
		made.lane = b.ownLane(g)
	default:
		made.lane = b.sharedLane(g)
	}
	b.previews.add(&made, max(s.Process.Offset, int64(b.sel.From)))
}

func (b *builder) addMark(g *goroutine, s *model.Stamp) {
	if s.Level > 0 {
		g.openMarks = append(g.openMarks, int32(len(b.marks)))
	}
	b.marks = append(b.marks, mark{
		time: s.Time, text: s.Text, kind: s.Kind, call: -1,
		lane: b.ownLane(g), level: int32(s.Level), site: int32(s.Site.Index),
	})
}
