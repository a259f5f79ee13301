package timeline

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
)

// A wait is time in which a goroutine did not run: one stretch, or a preview of several.
type wait struct {
	start, end  int64
	count       int64 // 0 unless it is a preview
	time        int64
	waker       int64
	lane, state int32
}

// A stop is one of the world.
type stop struct {
	trace.Stop
	process int
}

// The keys of a call's usage are the states, and then these.
const (
	allocsKey = int64(trace.Unknown) + 1 + iota
	bytesKey
)

// packUsage returns pairs of a key and a value, as the page reads them. It leaves out zeros and the time running.
func packUsage(u *model.Usage) string {
	var room [64]byte
	packed := room[:0]
	add := func(key, value int64) {
		if value != 0 {
			packed = binary.AppendVarint(binary.AppendVarint(packed, key), value)
		}
	}
	for state := model.Running + 1; state < model.StateCount; state++ {
		add(int64(state), u.States.Time[state])
	}
	add(allocsKey, u.Allocs.Value)
	add(bytesKey, u.Bytes.Value)
	return string(packed)
}

// addWaits takes the waits of a sketch's goroutines that have a lane.
func (b *builder) addWaits(s *sketch) {
	add := func(w who, one wait) {
		if one.lane = b.laneOf(s.keyOf(w)); one.lane >= 0 {
			b.waits = append(b.waits, one)
		}
	}
	for i := range s.spans {
		if one := &s.spans[i]; one.level == waitLevel {
			add(one.who, wait{start: one.start, end: one.end, time: one.end - one.start, waker: one.self, state: one.site})
		}
	}
	for i := range s.cells {
		if c := &s.cells[i]; c.level == waitLevel {
			add(who{id: c.id, group: c.group}, wait{start: c.start, end: c.end, count: c.count, time: c.time, state: c.site})
		}
	}
	for key, lane := range b.own {
		b.lanes[lane].allWaits = b.sel.Sources[key.process].Hooked && !s.shares(key)
	}
	b.waitGrain = s.grain
}

// addStops takes those in a window, and on each side the one that may be the other end of a cycle.
func (b *builder) addStops(all []stop, from, to int64, most int) {
	for _, one := range all {
		if one.To >= from && one.From <= to {
			b.stops = append(b.stops, one)
		}
	}
	for process := range b.sel.Sources {
		before, after := stop{}, stop{}
		for _, one := range all {
			switch {
			case one.process != process || !one.StartsCycle && !one.EndsCycle:
			case one.To < from && one.To > before.To:
				before = one
			case one.From > to && (after.To == 0 || one.From < after.From):
				after = one
			}
		}
		if before.StartsCycle {
			b.stops = append(b.stops, before)
		}
		if after.EndsCycle {
			b.stops = append(b.stops, after)
		}
	}
	if b.allStops = int64(len(b.stops)); len(b.stops) > most {
		b.stops = nil
	}
	slices.SortFunc(b.stops, func(x, y stop) int { return cmp.Or(cmp.Compare(x.process, y.process), cmp.Compare(x.From, y.From)) })
}

func (b *builder) packWaits(p *packer) {
	waits, n := b.waits, len(b.waits)
	p.sizes(len(b.lanes), n, func(i int) int32 { return waits[i].lane })
	p.differences(n, func(i int) int64 { return waits[i].start })
	p.column(n, func(i int) int64 { return waits[i].end - waits[i].start })
	p.column(n, func(i int) int64 { return waits[i].end - waits[i].start - waits[i].time })
	p.column(n, func(i int) int64 { return waits[i].count })
	p.column(n, func(i int) int64 { return int64(waits[i].state) })
	p.column(n, func(i int) int64 { return waits[i].waker })

	stops, n := b.stops, len(b.stops)
	p.column(n, func(i int) int64 { return int64(stops[i].process) })
	p.differences(n, func(i int) int64 { return stops[i].From })
	p.column(n, func(i int) int64 { return stops[i].To - stops[i].From })
	p.column(n, func(i int) int64 {
		switch {
		case stops[i].StartsCycle:
			return 1
		case stops[i].EndsCycle:
			return -1
		}
		return 0
	})
}
