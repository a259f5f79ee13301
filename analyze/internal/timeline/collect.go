package timeline

import (
	"hash/crc32"

	"github.com/instrument/instrument/analyze"
)

// A lane is one goroutine, or the pool of previews that a group's goroutines share.
type lane struct {
	id, parent uint64
	start      int64 // of the goroutine's first time stamp
	group      int32
	rows       int32
	kind       laneKind
}

type laneKind uint8

const (
	ownLane    laneKind = iota
	pooledLane          // some of its calls are in the pool
	poolLane
)

type call struct {
	start, end     int64 // as measured
	duration, self int64 // compensated
	lane, level    int32
	site           int32
	flags          uint8 // an analyze.Outcome, and resumedFlag
}

const resumedFlag = 8

// A mark is a message, or one end of an arrow.
type mark struct {
	time              int64
	text              string
	lane, level, site int32
	call              int32 // the kept call around it, or -1
	kind              analyze.StampKind
}

// A strand is what the collector knows of a goroutine, which gets a lane only
// once there is something to show on it.
type strand struct {
	lane
	index       int32 // in collector.lanes, or -1
	ownPreviews bool
	promised    int
	openMarks   []int32 // those whose call has not ended
}

type groupKey struct {
	process int
	origin  analyze.Origin
}

type collector struct {
	source   Source
	budget   Budget
	picker   *picker
	busiest  map[goroutineKey]bool
	messages []spread // by site
	arrowGap uint32   // one key in so many is kept

	groups   []Group
	lanes    []lane
	calls    []call
	previews *previewSet
	marks    []mark

	keptMessages, textBytes, keyBytes int64

	groupIndex map[groupKey]int32
	pools      map[int32]int32 // lanes, by group
	strands    map[goroutineKey]*strand
	currentKey goroutineKey
	current    *strand
}

func newCollector(source Source, counted *census, budget Budget) *collector {
	var elapsed int64
	for _, p := range source.Analysis.Processes() {
		elapsed = max(elapsed, p.Elapsed)
	}
	c := &collector{
		source: source, budget: budget, picker: newPicker(counted, source.Report, budget),
		previews: newPreviewSet(elapsed, budget), arrowGap: 1,
		groupIndex: map[groupKey]int32{}, pools: map[int32]int32{}, strands: map[goroutineKey]*strand{},
	}
	if c.picker.whole {
		c.calls = make([]call, 0, counted.calls)
	} else {
		c.busiest = counted.busiest(budget.OwnPreviews)
	}
	if counted.arrowEnds > int64(budget.ArrowEnds) {
		c.arrowGap = uint32(counted.arrowEnds/int64(budget.ArrowEnds)) + 1
	}
	room := int64(budget.Messages)
	if counted.messageBytes > int64(budget.MessageBytes) {
		room = min(room, int64(budget.MessageBytes)/(counted.messageBytes/counted.messages+1))
	}
	quota := fairShare(counted.messagesBySite, room)
	for _, count := range counted.messagesBySite {
		c.messages = append(c.messages, newSpread(quota, count))
	}
	return c
}

func (c *collector) add(s *analyze.Stamp) error {
	switch s.Kind {
	case analyze.Begin:
		c.begin(s)
	case analyze.Exit:
		c.exit(s)
	case analyze.Message:
		if c.messages[s.Site.Index].next() && c.textBytes+int64(len(s.Text)) <= int64(c.budget.MessageBytes) {
			c.keptMessages++
			c.textBytes += int64(len(s.Text))
			c.mark(s)
		}
	case analyze.Send, analyze.Receive:
		// Choosing by key keeps both ends of an arrow, or neither.
		room := len(c.marks)-int(c.keptMessages) < c.budget.ArrowEnds && c.keyBytes+int64(len(s.Text)) <= int64(c.budget.KeyBytes)
		if room && crc32.ChecksumIEEE([]byte(s.Text))%c.arrowGap == 0 {
			c.keyBytes += int64(len(s.Text))
			c.mark(s)
		}
	}
	return nil
}

func (c *collector) begin(s *analyze.Stamp) {
	g, key := &s.Goroutine, groupKey{process: s.Goroutine.Process}
	if g.Origin != nil {
		key.origin = *g.Origin
	}
	group, ok := c.groupIndex[key]
	if !ok {
		group = int32(len(c.groups))
		c.groupIndex[key] = group
		c.groups = append(c.groups, Group{Process: g.Process, Origin: g.Origin, start: s.Time})
	}
	c.groups[group].Goroutines++
	c.groups[group].start = min(c.groups[group].start, s.Time)
	c.strands[keyOf(s)] = &strand{
		lane:  lane{id: g.ID, parent: g.Parent, start: s.Time, group: group},
		index: -1, ownPreviews: c.busiest[keyOf(s)],
	}
}

func (c *collector) strandOf(s *analyze.Stamp) *strand {
	if key := keyOf(s); key != c.currentKey || c.current == nil {
		c.currentKey, c.current = key, c.strands[key]
	}
	return c.current
}

func (c *collector) laneOf(g *strand) int32 {
	if g.index < 0 {
		g.index = int32(len(c.lanes))
		c.lanes = append(c.lanes, g.lane)
	}
	return g.index
}

func (c *collector) poolOf(g *strand) int32 {
	if g.kind = pooledLane; g.index >= 0 {
		c.lanes[g.index].kind = pooledLane
	}
	pool, ok := c.pools[g.group]
	if !ok {
		pool = int32(len(c.lanes))
		c.pools[g.group] = pool
		c.lanes = append(c.lanes, lane{start: g.start, group: g.group, kind: poolLane})
	}
	return pool
}

func (c *collector) exit(s *analyze.Stamp) {
	g := c.strandOf(s)
	made := call{
		start: s.Start, end: s.Time, duration: s.Duration, self: s.Self,
		level: int32(s.Level), site: int32(c.source.Number(s.Site)), flags: uint8(s.Outcome),
	}
	if s.Resumed {
		made.flags |= resumedFlag
	}
	kept := c.picker.keeps(s, &g.promised)
	// Times cannot tell which call a mark is in where neighbours share a time stamp.
	for n := len(g.openMarks) - 1; n >= 0 && c.marks[g.openMarks[n]].level > made.level; n-- {
		if kept {
			c.marks[g.openMarks[n]].call = int32(len(c.calls))
		}
		g.openMarks = g.openMarks[:n]
	}
	switch {
	case kept:
		made.lane = c.laneOf(g)
		c.calls = append(c.calls, made)
		return
	case g.ownPreviews:
		made.lane = c.laneOf(g)
	default:
		made.lane = c.poolOf(g)
	}
	c.previews.add(&made, s.Process.Offset)
}

func (c *collector) mark(s *analyze.Stamp) {
	g := c.strandOf(s)
	if s.Level > 0 {
		g.openMarks = append(g.openMarks, int32(len(c.marks)))
	}
	c.marks = append(c.marks, mark{
		time: s.Time, text: s.Text, kind: s.Kind, call: -1,
		lane: c.laneOf(g), level: int32(s.Level), site: int32(c.source.Number(s.Site)),
	})
}
