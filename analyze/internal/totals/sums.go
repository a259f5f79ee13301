package totals

import (
	"github.com/instrument/instrument/analyze/internal/calls"
	"github.com/instrument/instrument/analyze/internal/model"
	"github.com/instrument/instrument/analyze/internal/trace"
)

// A Grouping says which goroutines are added up together.
type Grouping uint8

// The groupings.
const (
	Together Grouping = iota // all of them
	Apart                    // none
	ByOrigin                 // those of one go statement, but for the first Plan.FirstApart that a shard meets
	Chosen                   // all but Plan.Chosen
)

// A Plan says how goroutines are grouped, and what is kept of a group besides its totals.
type Plan struct {
	Grouping   Grouping
	FirstApart int
	Chosen     map[calls.GoroutineKey]bool

	Stamps int  // list so many stamps of each goroutine that is kept apart
	Exits  bool // with a row for each exit
	Trees  bool // fold each group's calls into a tree, and give up a listing that overflows
}

// Sums adds up calls by function, for groups of goroutines. Every report has this part.
type Sums struct {
	*calls.Selection
	Ranking
	Plan Plan
	// Groups is complete once the pass is over, and by process and id after AddTo.
	Groups []*GoroutineGroup
}

// NewSums returns empty sums.
func NewSums(sel *calls.Selection, ranking Ranking, plan Plan) *Sums {
	return &Sums{Selection: sel, Ranking: ranking, Plan: plan}
}

// A groupCollector is the collector that fills groups.
type groupCollector struct {
	source *calls.Source
	plan   Plan
	result *[]*GoroutineGroup

	groups []*GoroutineGroup
	own    map[uint64]*GoroutineGroup
	rest   map[model.Location]*GoroutineGroup
	met    map[model.Location]int
	seen   calls.IDSet
	stacks calls.PerStack[groupCursor]
	recent []recentTally // by key
	nodes  []*PathNode   // by site: the node last entered
}

type recentTally struct {
	group *GoroutineGroup
	tally *tally
}

// A groupCursor is where a goroutine is in its group.
type groupCursor struct {
	id    uint64
	group *GoroutineGroup
	open  []int // rows of the listing
	nodes []pathFrame
}

// Collector is a calls.NewCollector.
func (m *Sums) Collector(s *calls.Source) calls.Collector {
	return &groupCollector{
		source: s, plan: m.Plan, result: &m.Groups,
		own: map[uint64]*GoroutineGroup{}, rest: map[model.Location]*GoroutineGroup{}, met: map[model.Location]int{}, seen: calls.IDSet{},
		recent: make([]recentTally, keyOf(int32(len(m.Sites)), 0)), nodes: make([]*PathNode, len(m.Sites)),
	}
}

func (c *groupCollector) Collect(in *calls.Stretch) error {
	cursor := c.stacks.Of(in.Stack)
	if cursor.group == nil || cursor.id != in.ID {
		if !in.Matters() {
			return nil
		}
		cursor.id, cursor.group = in.ID, c.groupOf(in.Goroutine)
	}
	g := cursor.group
	c.count(g, in)
	if len(in.Kept) == 0 {
		return nil
	}
	g.Start, g.End = min(g.Start, in.Kept[0].Time), max(g.End, in.Kept[len(in.Kept)-1].Time)
	if g.Listing != nil {
		g.Listing.add(in, &cursor.open, c.plan.Exits)
	}
	if g.Tree != nil {
		g.Tree.add(in, &cursor.nodes, c.nodes)
	}
	return nil
}

func (c *groupCollector) count(g *GoroutineGroup, in *calls.Stretch) {
	start, end, steps, recents := g.Start, g.End, in.Steps, c.recent
	for i := range steps {
		s := &steps[i]
		if !s.IsExit() || s.Flags&calls.InScope == 0 {
			continue
		}
		key := keyOf(s.Site, s.Flags)
		recent := &recents[key]
		if recent.group != g {
			*recent = recentTally{g, g.tally(key)}
		}
		if recent.tally.add(s) {
			recent.tally.longest = model.Span{Process: c.source.Index, PID: c.source.PID, Goroutine: in.ID, Start: s.Start, End: s.Time}
		}
		start, end = min(start, s.Start), max(end, s.Time)
	}
	g.Start, g.End = start, end
}

func (c *groupCollector) groupOf(who trace.Goroutine) *GoroutineGroup {
	if c.plan.Grouping == Together && len(c.groups) > 0 {
		return c.groups[0]
	}
	if g := c.own[who.ID]; g != nil {
		return g
	}
	var statement model.Location
	if c.plan.Grouping == ByOrigin {
		statement = GoStatement(who)
	}
	isNew := c.seen.Add(who.ID)
	if isNew && c.keepsApart(who.ID, statement) {
		c.met[statement]++
		g := c.newGroup(who)
		g.Count, c.own[who.ID] = 1, g
		if c.plan.Stamps > 0 {
			g.Listing = &Listing{limit: c.plan.Stamps, disposable: c.plan.Trees}
		}
		return g
	}
	g := c.rest[statement]
	if g == nil {
		g = c.newGroup(who)
		g.Rest, c.rest[statement] = true, g
	}
	if isNew {
		g.Count++
	}
	return g
}

func (c *groupCollector) keepsApart(id uint64, statement model.Location) bool {
	switch c.plan.Grouping {
	case Apart:
		return true
	case ByOrigin:
		return c.met[statement] < c.plan.FirstApart
	case Chosen:
		return c.plan.Chosen[calls.GoroutineKey{Process: c.source.Index, ID: id}]
	case Together:
	}
	return false
}

func (c *groupCollector) newGroup(who trace.Goroutine) *GoroutineGroup {
	g := newGroup(c.source, who)
	if c.plan.Trees {
		g.Tree = newFoldedTree()
	}
	c.groups = append(c.groups, g)
	return g
}

func (c *groupCollector) Finish() error {
	*c.result = append(*c.result, c.groups...)
	return nil
}
