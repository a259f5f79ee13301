package timeline

import (
	"hash/crc32"

	"github.com/instrument/instrument/analyze"
)

type call struct {
	start, end     int64 // as measured
	duration, self int64 // compensated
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
	kind              analyze.StampKind
}

// A builder takes the stamps that a census has counted, and keeps what fits the budget.
type builder struct {
	page     Page
	window   Window
	budget   Budget
	picker   *picker
	messages []spread // by site
	keyGap   uint32   // the Sends and Receives of one key in so many are kept

	laneSet
	calls    []call
	previews *previewSet
	marks    []mark
	arrowSet

	keptMessages, textBytes, keyBytes int64
}

func newBuilder(page Page, window Window, counted *Census, report *analyze.Report, budget Budget) *builder {
	b := &builder{
		page: page, window: window, budget: budget, picker: newPicker(counted, report.Functions, budget),
		previews: newPreviewSet(window.longestPart(report.Processes), budget), keyGap: 1,
	}
	// Slices that grow would leave as much garbage as they hold.
	room := counted.calls
	var busiest map[goroutineKey]bool
	if !b.picker.whole {
		room, busiest = min(room, int64(budget.Longest+budget.PerFunction+budget.Callers+len(report.Functions))), counted.busiest(budget.OwnPreviews)
	}
	b.calls, b.laneSet = make([]call, 0, room), newLaneSet(min(counted.goroutines, room), busiest)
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

func (b *builder) add(s *analyze.Stamp) error {
	g := b.goroutineOf(s)
	switch s.Kind {
	case analyze.Begin:
		b.groups[g.group].Goroutines++
	case analyze.Enter:
		g.inCall = true
	case analyze.Exit:
		g.inCall = s.Level > 0
		b.addCall(g, s)
	case analyze.Message:
		if b.messages[s.Site.Index].next() && b.textBytes+int64(len(s.Text)) <= int64(b.budget.MessageBytes) {
			b.keptMessages++
			b.textBytes += int64(len(s.Text))
			b.addMark(g, s)
		}
	case analyze.Send, analyze.Receive:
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

func (b *builder) addCall(g *goroutine, s *analyze.Stamp) {
	made := call{
		start: s.Start, end: s.Time, duration: s.Duration, self: s.Self,
		level: int32(s.Level), site: int32(b.page.Number(s.Site)), flags: uint8(s.Outcome),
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
		made.lane = b.ownLane(g)
		b.calls = append(b.calls, made)
		return
	case g.ownPreviews:
		made.lane = b.ownLane(g)
	default:
		made.lane = b.sharedLane(g)
	}
	b.previews.add(&made, max(s.Process.Offset, b.window.From))
}

func (b *builder) addMark(g *goroutine, s *analyze.Stamp) {
	if s.Level > 0 {
		g.openMarks = append(g.openMarks, int32(len(b.marks)))
	}
	b.marks = append(b.marks, mark{
		time: s.Time, text: s.Text, kind: s.Kind, call: -1,
		lane: b.ownLane(g), level: int32(s.Level), site: int32(b.page.Number(s.Site)),
	})
}
