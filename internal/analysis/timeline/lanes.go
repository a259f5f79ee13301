package timeline

import "github.com/instrument/instrument/internal/analysis/model"

// A lane is the rows of one goroutine, or those that a group's goroutines share for their previews.
type lane struct {
	id, parent uint64
	start      int64 // no later than anything on an own lane
	group      int32
	rows       int32
	kind       laneKind
	allWaits   bool // whenever it is in a call and not in a wait, it runs
}

type laneKind uint8

const (
	wholeLane   laneKind = iota // it has all of its goroutine's calls
	partialLane                 // some of them are in the shared lane
	sharedLane
)

type goroutineKey struct {
	process int
	id      uint64
}

func keyOf(s *model.Stamp) goroutineKey { return goroutineKey{s.Goroutine.Process, s.Goroutine.ID} }

// A goroutine is remembered only while it is inside a call. It gets a lane once there is something to show there.
type goroutine struct {
	lane
	key           goroutineKey
	index         int32 // in laneSet.lanes, or -1
	inCall        bool
	ownPreviews   bool
	callersToKeep int     // see picker.keeps
	openMarks     []int32 // those whose call has not ended
}

type groupKey struct {
	process int
	origin  model.Origin
}

// A laneSet gives goroutines their groups and lanes.
type laneSet struct {
	groups []Group
	lanes  []lane

	busiest    map[goroutineKey]bool
	groupIndex map[groupKey]int32
	shared     map[int32]int32         // lanes, by group
	own        map[goroutineKey]int32  // lanes
	sharing    map[goroutineKey]uint64 // a bit for each goroutine with calls in a shared lane, by id/64
	inCalls    map[goroutineKey]*goroutine
	current    *goroutine
}

func newLaneSet(busiest map[goroutineKey]bool) laneSet {
	return laneSet{
		busiest: busiest, groupIndex: map[groupKey]int32{}, shared: map[int32]int32{},
		own: map[goroutineKey]int32{}, sharing: map[goroutineKey]uint64{}, inCalls: map[goroutineKey]*goroutine{},
	}
}

// goroutineOf returns a state that is valid until it is asked about another goroutine.
func (set *laneSet) goroutineOf(s *model.Stamp) *goroutine {
	key, spare := keyOf(s), set.current
	switch {
	case spare == nil:
	case spare.key == key:
		return spare
	case spare.inCall:
		set.inCalls[spare.key], spare = spare, nil
	}
	if set.current = set.inCalls[key]; set.current != nil {
		delete(set.inCalls, key)
		return set.current
	}
	if spare == nil {
		spare = new(goroutine)
	}
	*spare = goroutine{
		lane: lane{id: key.id, parent: s.Goroutine.Parent, start: s.Time, group: set.groupOf(s)},
		key:  key, index: set.laneOf(key), ownPreviews: set.busiest[key],
	}
	if word, bit := key.bit(); set.sharing[word]&bit != 0 {
		spare.kind = partialLane
	}
	set.current = spare
	return spare
}

func (k goroutineKey) bit() (word goroutineKey, bit uint64) {
	return goroutineKey{k.process, k.id / 64}, 1 << (k.id % 64)
}

func (set *laneSet) groupOf(s *model.Stamp) int32 {
	g, key := &s.Goroutine, groupKey{process: s.Goroutine.Process}
	if g.Origin != nil {
		key.origin = *g.Origin
	}
	group, ok := set.groupIndex[key]
	if !ok {
		group = int32(len(set.groups))
		set.groupIndex[key] = group
		set.groups = append(set.groups, Group{Process: g.Process, Origin: g.Origin, start: s.Time})
	}
	set.groups[group].start = min(set.groups[group].start, s.Time)
	return group
}

// laneOf returns -1 for a goroutine that has no lane of its own.
func (set *laneSet) laneOf(key goroutineKey) int32 {
	if index, ok := set.own[key]; ok {
		return index
	}
	return -1
}

func (set *laneSet) ownLane(g *goroutine) int32 {
	if g.index < 0 {
		g.index = int32(len(set.lanes))
		set.lanes, set.own[g.key] = append(set.lanes, g.lane), g.index
	}
	return g.index
}

func (set *laneSet) sharedLane(g *goroutine) int32 {
	if g.kind != partialLane {
		word, bit := g.key.bit()
		set.sharing[word] |= bit
		if g.kind = partialLane; g.index >= 0 {
			set.lanes[g.index].kind = partialLane
		}
	}
	index, ok := set.shared[g.group]
	if !ok {
		index = int32(len(set.lanes))
		set.shared[g.group] = index
		set.lanes = append(set.lanes, lane{start: g.start, group: g.group, kind: sharedLane})
	}
	return index
}
