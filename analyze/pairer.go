package analyze

import (
	"math"
	"slices"

	"github.com/instrument/instrument/analyze/internal/trace"
)

// stretchSize keeps the steps in the first-level cache between pairer and collectors.
const stretchSize = 256

// A pairer turns the events of some of a log's goroutines into steps.
type pairer struct {
	source     *source
	catalog    *catalog
	filter     *Filter
	collectors []collector
	sieve      *sieve // nil if nothing is filtered

	null     int64   // what a probe adds to its own call
	perChild float64 // and to its caller's self time
	raw      bool
	from, to int64
	depth    int

	strands map[uint64]*strand
	idle    []*strand
	slots   int
	// The sites and groups that are on the stack of current.
	current               *strand
	openSites, openGroups []bool

	steps [stretchSize]step
	out   stretch
}

func (a *Analysis) newPairer(s *source, collectors []collector) *pairer {
	f := &a.options.Filter
	p := &pairer{
		source: s, catalog: a.catalog, filter: f, collectors: collectors,
		raw: a.options.Raw, from: int64(f.From), to: math.MaxInt64, depth: math.MaxInt,
		strands:   map[uint64]*strand{},
		openSites: make([]bool, len(a.catalog.sites)), openGroups: make([]bool, a.catalog.groups),
	}
	if !p.raw {
		p.null = int64(math.Round(s.Cost.Null))
		p.perChild = max(0, s.Cost.Full-float64(p.null))
	}
	if f.To != 0 {
		p.to = int64(f.To)
	}
	if f.Depth != 0 {
		p.depth = f.Depth
	}
	if len(f.Flags()) > 0 || a.top != nil {
		p.sieve = &sieve{filter: f, catalog: a.catalog, top: a.top}
	}
	return p
}

// run feeds one run of events to the collectors.
func (p *pairer) run(who trace.Goroutine, events []trace.Event, notes []trace.Note) error {
	if ids := p.filter.Goroutines; len(ids) > 0 && !slices.Contains(ids, who.ID) {
		return nil
	}
	g := p.switchTo(who)
	for part := range slices.Chunk(events, stretchSize) {
		steps := p.pair(g, part, notes)
		if len(steps) == 0 {
			continue
		}
		p.out = stretch{g, steps, steps, notes, notes}
		if p.sieve != nil {
			if err := p.sieve.sift(&p.out); err != nil {
				return err
			}
		}
		for _, c := range p.collectors {
			if err := c.collect(&p.out); err != nil {
				return err
			}
		}
	}
	if len(g.stack) == 0 {
		delete(p.strands, g.ID)
		p.idle, p.current = append(p.idle, g), nil
	}
	return nil
}

// switchTo costs the number of distinct sites on the two stacks, not their depth.
func (p *pairer) switchTo(who trace.Goroutine) *strand {
	if p.current != nil && p.current.ID == who.ID {
		return p.current
	}
	if p.current != nil {
		p.markOpen(p.current, false)
	}
	g := p.strands[who.ID]
	if g == nil {
		if n := len(p.idle) - 1; n >= 0 {
			g, p.idle = p.idle[n], p.idle[:n]
		} else {
			g = &strand{slot: p.slots, rootDepth: -1}
			p.slots++
		}
		g.Goroutine, p.strands[who.ID] = who, g
	}
	p.markOpen(g, true)
	p.current = g
	return g
}

func (p *pairer) markOpen(g *strand, open bool) {
	for _, site := range g.outermost {
		t := &p.catalog.traits[site]
		p.openSites[site], p.openGroups[t.pkg], p.openGroups[t.owner] = open, open, open
	}
}

func (p *pairer) pair(g *strand, events []trace.Event, notes []trace.Note) []step {
	n := 0
	for _, e := range events {
		s := &p.steps[n]
		s.time, s.kind = e.Time+p.source.offset, e.Kind
		switch {
		case e.Kind <= trace.Resume:
			p.enter(g, s, p.source.sites[e.Index])
		case e.Kind <= trace.Cut:
			p.exit(g, s)
		case e.Kind == trace.Overhead:
			if top := len(g.stack) - 1; top >= 0 && !p.raw {
				g.stack[top].uncosted += notes[e.Index].Duration
			}
			continue
		default:
			s.other = int32(e.Index)
			p.note(g, s, &notes[e.Index])
		}
		n++
	}
	return p.steps[:n]
}

func (p *pairer) enter(g *strand, s *step, site int32) {
	t, depth := &p.catalog.traits[site], len(g.stack)
	var f flags
	if s.kind == trace.Resume {
		f = resumed
	}
	if t.root && g.rootDepth < 0 {
		g.rootDepth = depth
		f |= rootCall
	}
	if g.rootDepth >= 0 {
		f |= rooted
	}
	if s.time <= p.to && (g.rootDepth >= 0 || len(p.filter.Roots) == 0) {
		f |= inScope
		if t.shown && depth-max(g.rootDepth, 0) < p.depth {
			f |= shown
		}
		if !p.openSites[site] {
			f |= outermost
			p.openSites[site], g.outermost = true, append(g.outermost, site)
			if !p.openGroups[t.pkg] {
				f |= firstOfPackage
				p.openGroups[t.pkg] = true
			}
			if !p.openGroups[t.owner] {
				f |= firstOfOwner
				p.openGroups[t.owner] = true
			}
		}
	}
	g.stack = append(g.stack, frame{})
	top := &g.stack[depth]
	top.start, top.site, top.flags = s.time, site, f
	s.site, s.depth, s.flags = site, int32(depth), f
}

func (p *pairer) exit(g *strand, s *step) {
	depth := len(g.stack) - 1
	top := &g.stack[depth]
	t, f, elapsed := &p.catalog.traits[top.site], top.flags, s.time-top.start
	self := max(0, elapsed-top.uncosted-p.null-int64(float64(top.calls)*p.perChild+0.5))
	total, system := self+top.children, top.system
	if t.system {
		system += self
	}
	if f&outermost != 0 {
		p.openSites[top.site], g.outermost = false, g.outermost[:len(g.outermost)-1]
		if f&firstOfPackage != 0 {
			p.openGroups[t.pkg] = false
		}
		if f&firstOfOwner != 0 {
			p.openGroups[t.owner] = false
		}
	}
	if f&rootCall != 0 {
		g.rootDepth = -1
	}
	if p.sieve != nil {
		if s.time < p.from {
			f &^= inScope | shown
		} else if total < int64(p.filter.Min) {
			f &^= shown
		}
	}
	s.start, s.total, s.self, s.system = top.start, total, self, system
	s.site, s.other, s.depth, s.flags = top.site, nobody, int32(depth), f
	if depth > 0 {
		caller := &g.stack[depth-1]
		caller.uncosted += elapsed
		caller.children += total
		caller.system += system
		caller.calls++
		s.other = caller.site
	}
	g.stack = g.stack[:depth]
}

func (p *pairer) note(g *strand, s *step, note *trace.Note) {
	depth := len(g.stack)
	s.site, s.depth, s.flags = p.source.sites[note.Site], int32(depth), 0
	if note.Site == 0 && depth > 0 {
		s.site = g.stack[depth-1].site
	}
	if p.from <= s.time && s.time <= p.to && (g.rootDepth >= 0 || len(p.filter.Roots) == 0) {
		s.flags = inScope
		if depth-max(g.rootDepth, 0) <= p.depth {
			s.flags |= shown
		}
	}
}
