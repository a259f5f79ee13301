package analyze

import (
	"math"

	"github.com/instrument/instrument/analyze/internal/trace"
)

// A lane is what is known of one goroutine, or of several that are shown as one.
type lane struct {
	source     *source
	who        trace.Goroutine // the first
	goroutines int
	pool       bool // it stands for goroutines that have no lanes of their own
	start, end int64

	tallies []*tally
	bySlot  map[slot]*tally // once there are too many to search
	listing *listing        // nil unless the calls view is wanted
	tree    *pathTree       // nil unless that view may fold
}

func newLane(s *source, who trace.Goroutine) *lane {
	return &lane{source: s, who: who, start: math.MaxInt64}
}

func (l *lane) tally(s slot) *tally {
	if t := l.bySlot[s]; t != nil {
		return t
	}
	if l.bySlot == nil {
		for _, t := range l.tallies {
			if t.slot == s {
				return t
			}
		}
	}
	t := &tally{slot: s}
	l.tallies = append(l.tallies, t)
	if l.bySlot != nil {
		l.bySlot[s] = t
	} else if len(l.tallies) > 16 {
		l.bySlot = map[slot]*tally{}
		for _, t := range l.tallies {
			l.bySlot[t.slot] = t
		}
	}
	return t
}

// times returns the time inside calls, and the part of it in system code.
func (l *lane) times(c *catalog) (traced, system int64) {
	for _, t := range l.tallies {
		traced += t.self
		if c.traits[t.slot.site()].system {
			system += t.self
		}
	}
	return traced, system
}

// mergeLanes returns a lane for the goroutines of all these, without a listing.
func mergeLanes(lanes []*lane) *lane {
	merged := newLane(lanes[0].source, lanes[0].who)
	for _, l := range lanes {
		merged.goroutines += l.goroutines
		merged.start, merged.end = min(merged.start, l.start), max(merged.end, l.end)
		for _, t := range l.tallies {
			merged.tally(t.slot).merge(t)
		}
		if l.tree != nil {
			if merged.tree == nil {
				merged.tree = newFoldedTree()
			}
			merged.tree.merge(l.tree)
		}
	}
	return merged
}

// A lanePlan says which goroutines get lanes of their own, and what those hold.
type lanePlan struct {
	// own is asked once for each goroutine, and told how many of the same go
	// statement this collector has met before. If it is nil, all share one lane.
	own      func(s *source, id uint64, earlier int) bool
	byOrigin bool // the others share a lane for each go statement, not one in all
	maxCalls int  // in a listing; 0 for no listings
	fold     bool // keep trees too
	brief    bool // display caps apply, so transactions' trees need not be whole
}

// A laner is the collector that fills lanes.
type laner struct {
	source *source
	plan   lanePlan
	exits  bool
	result *[]*lane

	lanes   []*lane
	own     map[uint64]*lane
	pools   map[Location]*lane
	met     map[Location]int
	seen    idSet
	strands perStrand[laneCursor]
	recent  []recentTally // by slot
	nodes   []*pathNode   // by site: the node last entered
}

type recentTally struct {
	lane  *lane
	tally *tally
}

// A laneCursor is where a goroutine is in its lane.
type laneCursor struct {
	id    uint64
	lane  *lane
	open  []int // rows of the listing
	nodes []pathFrame
}

func (a *Analysis) newLaner(s *source, plan lanePlan, result *[]*lane) *laner {
	return &laner{
		source: s, plan: plan, exits: a.options.Exits, result: result,
		own: map[uint64]*lane{}, pools: map[Location]*lane{}, met: map[Location]int{}, seen: idSet{},
		recent: make([]recentTally, slotOf(int32(len(a.catalog.sites)), 0)), nodes: make([]*pathNode, len(a.catalog.sites)),
	}
}

func (c *laner) collect(in *stretch) error {
	cursor := c.strands.of(in.strand)
	if cursor.lane == nil || cursor.id != in.ID {
		if !in.matters() {
			return nil
		}
		cursor.id, cursor.lane = in.ID, c.laneOf(in.Goroutine)
	}
	l := cursor.lane
	c.count(l, in)
	if len(in.kept) == 0 {
		return nil
	}
	l.start, l.end = min(l.start, in.kept[0].time), max(l.end, in.kept[len(in.kept)-1].time)
	if l.listing != nil {
		l.listing.add(in, &cursor.open, c.exits)
	}
	if l.tree != nil {
		l.tree.add(in, &cursor.nodes, c.nodes)
	}
	return nil
}

func (c *laner) count(l *lane, in *stretch) {
	start, end, steps, recents := l.start, l.end, in.steps, c.recent
	for i := range steps {
		s := &steps[i]
		if !s.isExit() || s.flags&inScope == 0 {
			continue
		}
		slot := slotOf(s.site, s.flags)
		recent := &recents[slot]
		if recent.lane != l {
			*recent = recentTally{l, l.tally(slot)}
		}
		if recent.tally.add(s) {
			recent.tally.longest = Span{c.source.index, c.source.PID, in.ID, s.start, s.time}
		}
		start, end = min(start, s.start), max(end, s.time)
	}
	l.start, l.end = start, end
}

// matters reports whether anything in the stretch is counted or kept.
func (in *stretch) matters() bool {
	if len(in.kept) > 0 {
		return true
	}
	for i := range in.steps {
		if s := &in.steps[i]; s.isExit() && s.flags&inScope != 0 {
			return true
		}
	}
	return false
}

func (c *laner) laneOf(who trace.Goroutine) *lane {
	if c.plan.own == nil && len(c.lanes) > 0 {
		return c.lanes[0]
	}
	if l := c.own[who.ID]; l != nil {
		return l
	}
	var statement Location
	if c.plan.byOrigin {
		statement = goStatement(who)
	}
	isNew := c.seen.add(who.ID)
	if isNew && c.plan.own != nil && c.plan.own(c.source, who.ID, c.met[statement]) {
		c.met[statement]++
		l := c.newLane(who)
		l.goroutines, c.own[who.ID] = 1, l
		if c.plan.maxCalls > 0 {
			l.listing = &listing{limit: c.plan.maxCalls, disposable: c.plan.fold}
		}
		return l
	}
	l := c.pools[statement]
	if l == nil {
		l = c.newLane(who)
		l.pool, c.pools[statement] = true, l
	}
	if isNew {
		l.goroutines++
	}
	return l
}

func (c *laner) newLane(who trace.Goroutine) *lane {
	l := newLane(c.source, who)
	if c.plan.fold {
		l.tree = newFoldedTree()
	}
	c.lanes = append(c.lanes, l)
	return l
}

func (c *laner) finish() { *c.result = append(*c.result, c.lanes...) }

func isMain(who trace.Goroutine) bool { return who.ID == 1 && who.Origin == nil }

// goStatement is what like goroutines have in common.
func goStatement(who trace.Goroutine) Location {
	switch {
	case who.Origin != nil:
		return Location(who.Origin.Location)
	case isMain(who):
		return Location{Line: -1}
	}
	return Location{}
}
