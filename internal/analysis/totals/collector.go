package totals

import (
	"cmp"
	"context"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
)

// defaultIdle is Plan.Idle if that is 0: a few megabytes of groups.
const defaultIdle = 2048

// A groupCollector fills the groups of one shard.
type groupCollector struct {
	source *calls.Source
	plan   Plan
	result *Sums

	archive   archive     // may be nil
	archiveAt int         // how many groups it takes for the idle ones to go there
	archived  subtotalSet // the sum of all that went

	groups []*GoroutineGroup
	own    map[uint64]*GoroutineGroup   // of the goroutines that are kept apart
	rest   map[Likeness]*GoroutineGroup // of the others
	met    map[Likeness]int             // how many of each are kept apart
	seen   calls.IDSet
	stacks calls.PerStack[groupCursor]
	recent []recentSubtotal // by key
	nodes  []*PathNode      // by site: the node last entered
}

type recentSubtotal struct {
	group    *GoroutineGroup
	subtotal *subtotal
}

// A groupCursor is where a goroutine is in its group.
type groupCursor struct {
	id    uint64
	group *GoroutineGroup
	open  []int // rows of the listing
	nodes []pathFrame
}

// Read adds up the calls of each group of goroutines, and the costs of each backtrace.
func (m *Sums) Read(ctx context.Context) error {
	if m.Stable {
		return m.Scan(ctx, m.Collector)
	}
	return m.ScanPlaces(ctx, m.Collector, func(s *calls.Source) calls.Collector { return m.backtraces[s.Index].collector() })
}

// Collector adds up calls, and no backtraces. Another reading of the logs can feed it, in place of Read.
func (m *Sums) Collector(s *calls.Source) calls.Collector {
	c := m.newShard(s)
	return calls.Collector{Collect: c.collect, Finish: c.finish}
}

func (m *Sums) newShard(s *calls.Source) *groupCollector {
	return &groupCollector{
		source: s, plan: m.Plan, result: m, archive: m.archives[s.Index], archiveAt: cmp.Or(m.Plan.Idle, defaultIdle),
		own: map[uint64]*GoroutineGroup{}, rest: map[Likeness]*GoroutineGroup{}, met: map[Likeness]int{}, seen: calls.IDSet{},
		recent: make([]recentSubtotal, keyOf(int32(len(m.Sites)), 0)), nodes: make([]*PathNode, len(m.Sites)),
	}
}

func (c *groupCollector) collect(in *calls.Stretch) error {
	cursor := c.stacks.Of(in.Stack)
	if cursor.group == nil || cursor.id != in.ID || cursor.group.archived {
		if !in.Matters() {
			return nil
		}
		if c.archive != nil && len(c.groups) >= c.archiveAt {
			if err := c.archiveIdle(); err != nil {
				return err
			}
		}
		cursor.id, cursor.group = in.ID, c.groupOf(in.Goroutine)
	}
	g := cursor.group
	g.busy = in.Depth() > 0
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
	start, end, events, recents := g.Start, g.End, in.Events, c.recent
	for i := range events {
		s := &events[i]
		if !s.IsExit() || s.Flags&calls.Counted == 0 {
			continue
		}
		key := keyOf(s.Site, s.Flags)
		recent := &recents[key]
		if recent.group != g {
			*recent = recentSubtotal{g, g.subtotal(key)}
			recent.subtotal.blind = !c.source.Hooked
		}
		if s.HasUsage() {
			calls.AddUsage(&recent.subtotal.usage, in.Usage(s), s.Flags&calls.Outermost != 0)
		}
		if recent.subtotal.add(s) {
			recent.subtotal.longest = model.Span{Process: c.source.Index, PID: c.source.PID, Goroutine: in.ID, Start: s.Start, End: s.Time}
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
	var like Likeness
	if c.plan.Grouping == ByOrigin {
		like = LikenessOf(who)
	}
	// A goroutine that comes back after it was archived starts a new group.
	isNew := c.archive != nil || c.seen.Add(who.ID)
	if isNew && c.keepsApart(who.ID, like) {
		c.met[like]++
		g := c.newGroup(who)
		g.Count, c.own[who.ID] = 1, g
		if c.plan.Stamps > 0 {
			g.Listing = &Listing{limit: c.plan.Stamps, disposable: c.plan.Trees}
		}
		return g
	}
	g := c.rest[like]
	if g == nil {
		g = c.newGroup(who)
		g.Rest, c.rest[like] = true, g
	}
	if isNew {
		g.Count++
	}
	return g
}

func (c *groupCollector) keepsApart(id uint64, like Likeness) bool {
	switch c.plan.Grouping {
	case Apart, Alike, Spooled:
		return true
	case ByOrigin:
		return c.met[like] < c.plan.FirstApart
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

// archiveIdle hands over the groups whose goroutines are outside all calls.
func (c *groupCollector) archiveIdle() error {
	var busy, idle []*GoroutineGroup
	for _, g := range c.groups {
		if g.busy {
			busy = append(busy, g)
			continue
		}
		g.archived, idle = true, append(idle, g)
		c.archived.merge(g.subtotals)
		delete(c.own, g.First.ID)
	}
	// Doubling keeps the search linear when most goroutines stay busy.
	c.groups, c.archiveAt = busy, 2*len(busy)+cmp.Or(c.plan.Idle, defaultIdle)
	return c.archive.put(idle)
}

func (c *groupCollector) finish() error {
	if c.archive != nil {
		for _, g := range c.groups {
			g.busy = false // a pass that failed leaves calls open
		}
		if err := c.archiveIdle(); err != nil {
			return err
		}
	}
	c.result.all.merge(c.archived.subtotals)
	for _, g := range c.groups {
		c.result.all.merge(g.subtotals)
	}
	c.result.Groups = append(c.result.Groups, c.groups...)
	return nil
}
