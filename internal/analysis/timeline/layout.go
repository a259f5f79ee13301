package timeline

import (
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
)

// A track is the rows of one goroutine, or those that a group's goroutines share for their previews.
type track struct {
	id, parent uint64
	start      int64 // no later than any call or mark on it
	group      int32
	rows       int32
	kind       trackKind
	allWaits   bool // whenever it is in a call and not in a wait, it runs
}

type trackKind uint8

const (
	wholeTrack   trackKind = iota // it has all of its goroutine's calls
	partialTrack                  // some of them are in the shared track
	sharedTrack
)

// A layout is what a sketch holds, put on tracks.
type layout struct {
	sel      *calls.Selection
	groups   []Group
	tracks   []track
	calls    []span
	previews []preview
	marks    []mark
	waits    []wait
	places   []string // of the waits
	stops    []stop
	arrowSet
	allStops int64

	// These are set by arrange. firstRow is by track, and the others by row; each has one more entry for the end.
	firstRow, firstCall, firstPreview []int32

	from    *roster
	groupAt map[int32]int32        // by the roster's number
	own     map[goroutineKey]int32 // tracks
	shared  map[int32]int32        // tracks, by the roster's group
}

// newLayout takes over the memory of a sketch, and takes its waits from another, which may be the same.
func newLayout(sel *calls.Selection, s, waits *sketch) *layout {
	l := &layout{sel: sel, from: s.roster, marks: s.marks, groupAt: map[int32]int32{}, own: map[goroutineKey]int32{}, shared: map[int32]int32{}}
	l.tracks = make([]track, 0, min(len(s.spans), s.enrolled))
	for i := range s.spans {
		if one := &s.spans[i]; one.level != waitLevel {
			one.track = l.ownTrack(one.who, one.start)
		}
	}
	for i := range s.previews {
		switch p := &s.previews[i]; {
		case p.id == 0:
			p.track = l.sharedTrack(p.group, p.start)
		case p.level != waitLevel:
			p.track = l.ownTrack(s.own[s.keyOf(who{id: p.id, group: p.group})], p.start)
		}
	}
	for i := range l.marks {
		l.marks[i].track = l.ownTrack(l.marks[i].who, l.marks[i].time)
	}
	l.addWaits(waits, waits == s)
	l.calls = slices.DeleteFunc(s.spans, func(one span) bool { return one.level == waitLevel })
	l.previews = slices.DeleteFunc(s.previews, func(p preview) bool { return p.level == waitLevel })
	return l
}

// trackOf returns -1 for a goroutine that has no track of its own.
func (l *layout) trackOf(key goroutineKey) int32 {
	if at, ok := l.own[key]; ok {
		return at
	}
	return -1
}

func (l *layout) ownTrack(w who, time int64) int32 {
	key := l.from.keyOf(w)
	at := l.trackOf(key)
	if at < 0 {
		at = l.addTrack(track{id: w.id, parent: w.parent, start: time}, w.group)
		if l.own[key] = at; l.from.shares(key) {
			l.tracks[at].kind = partialTrack
		}
	}
	l.tracks[at].start = min(l.tracks[at].start, time)
	return at
}

func (l *layout) sharedTrack(group int32, time int64) int32 {
	at, known := l.shared[group]
	if !known {
		at = l.addTrack(track{start: time, kind: sharedTrack}, group)
		l.shared[group] = at
	}
	return at
}

// addTrack takes the roster's number of a group. Only groups that have a track are in the layout.
func (l *layout) addTrack(t track, group int32) int32 {
	var known bool
	if t.group, known = l.groupAt[group]; !known {
		t.group = int32(len(l.groups))
		l.groupAt[group], l.groups = t.group, append(l.groups, l.from.groups[group])
		l.groups[t.group].Goroutines = max(1, l.groups[t.group].Goroutines)
	}
	l.tracks = append(l.tracks, t)
	return int32(len(l.tracks) - 1)
}

// timeline arranges the layout, after which nothing can be added. It says what the sketches left out.
func (l *layout) timeline(s, waits *sketch) *Timeline {
	t := &Timeline{
		From: s.from, To: s.to, Threshold: s.threshold, WaitThreshold: waits.threshold, Omitted: s.omitted,
		Calls: Portion{int64(len(l.calls)), int64(len(l.calls)) + s.omitted}, Messages: s.messages.Portion, ArrowEnds: s.arrowEnds.Portion,
		Goroutines: Portion{int64(len(l.own)), int64(s.enrolled)}, Stops: Portion{int64(len(l.stops)), l.allStops},
		Arrows: len(l.handoffs) + len(l.starts) + len(l.transfers), Codes: codes(), States: stateNames(), kept: l,
	}
	for i := range l.previews {
		t.Calls.Of += l.previews[i].count
	}
	// Arranging needs memory, and makes these indexes wrong.
	l.from, l.own, l.unlinked = nil, nil, nil
	l.arrange()
	t.Groups = append([]Group{}, l.groups...)
	return t
}
