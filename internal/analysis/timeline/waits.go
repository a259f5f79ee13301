package timeline

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
)

// A wait is time in which a goroutine did not run: one wait, or a preview of several.
type wait struct {
	start, end   int64
	count        int64 // 0 unless it is a preview
	time         int64
	waker        int64
	track, state int32
	at, wokenAt  int32 // in layout.places, from 1; 0 if unknown
}

// A stop is a time for which the collector or the runtime stopped the world.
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

// addWaits takes a sketch's waits, for the goroutines that have a track. With shared, the previews of each
// group's other waits go on its shared track, so that the group as a whole has all its states.
func (l *layout) addWaits(s *sketch, shared bool) {
	numbers := map[string]int32{"": 0}
	number := func(process int, id trace.BacktraceID) int32 {
		name := l.sel.Sources[process].PlaceName(id)
		if _, known := numbers[name]; !known {
			l.places = append(l.places, name)
			numbers[name] = int32(len(l.places))
		}
		return numbers[name]
	}
	for i := range s.spans {
		if one := &s.spans[i]; one.level == waitLevel {
			key := s.keyOf(one.who)
			l.addWait(wait{
				start: one.start, end: one.end, time: one.end - one.start, waker: one.self, state: one.site,
				at: number(key.process, one.at), wokenAt: number(key.process, one.wokenAt),
			}, l.trackOf(key))
		}
	}
	for i := range s.previews {
		if p := &s.previews[i]; p.level == waitLevel {
			at := l.trackOf(s.keyOf(who{id: p.id, group: p.group}))
			if shared && p.id == 0 {
				at = p.track
			}
			l.addWait(wait{start: p.start, end: p.end, count: p.count, time: p.time, state: p.site}, at)
		}
	}
	for key, track := range l.own {
		l.tracks[track].allWaits = l.sel.Sources[key.process].Hooked && !s.shares(key)
	}
}

func (l *layout) addWait(one wait, track int32) {
	if one.track = track; track >= 0 {
		l.waits = append(l.waits, one)
	}
}

// addStops takes the stops in a window, and on each side the stop that starts or ends a collector's cycle that reaches into it.
func (l *layout) addStops(all []stop, from, to int64, most int) {
	for _, one := range all {
		if one.To >= from && one.From <= to {
			l.stops = append(l.stops, one)
		}
	}
	for process := range l.sel.Sources {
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
			l.stops = append(l.stops, before)
		}
		if after.EndsCycle {
			l.stops = append(l.stops, after)
		}
	}
	if l.allStops = int64(len(l.stops)); len(l.stops) > most {
		l.stops = nil
	}
	slices.SortFunc(l.stops, func(x, y stop) int { return cmp.Or(cmp.Compare(x.process, y.process), cmp.Compare(x.From, y.From)) })
}

func (l *layout) packWaits(p *packer) {
	waits, n := l.waits, len(l.waits)
	p.sizes(len(l.tracks), n, func(i int) int32 { return waits[i].track })
	p.differences(n, func(i int) int64 { return waits[i].start })
	p.column(n, func(i int) int64 { return waits[i].end - waits[i].start })
	p.column(n, func(i int) int64 { return waits[i].end - waits[i].start - waits[i].time })
	p.column(n, func(i int) int64 { return waits[i].count })
	p.column(n, func(i int) int64 { return int64(waits[i].state) })
	p.column(n, func(i int) int64 { return waits[i].waker })
	p.column(n, func(i int) int64 { return int64(waits[i].at) })
	p.column(n, func(i int) int64 { return int64(waits[i].wokenAt) })

	stops, n := l.stops, len(l.stops)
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
