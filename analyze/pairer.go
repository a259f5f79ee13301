package analyze

import (
	"math"
	"slices"

	"github.com/instrument/instrument/analyze/internal/trace"
)

// stretchSize keeps the steps in the first-level cache between pairer and collectors.
const stretchSize = 256

// Probe costs are fixed-point numbers.
const (
	costBits  = 8
	costScale = 1 << costBits
)

// A pairer turns the events of some of a log's goroutines into steps.
type pairer struct {
	source     *source
	sites      []*siteState
	filter     *Filter
	collectors []collector
	sieve      *sieve // nil if nothing is filtered

	null     int64 // what a probe adds to its own call
	perChild int64 // and to its caller's self time, in 1/costScale ns
	raw      bool
	from, to int64
	depth    int

	strands map[uint64]*strand
	idle    []*strand
	slots   int
	current *strand // whose stack the site states describe

	steps [stretchSize]step
	out   stretch
}

func (a *Analysis) newPairer(s *source, collectors []collector) *pairer {
	f := &a.options.Filter
	p := &pairer{
		source: s, sites: siteStates(a.catalog, s), filter: f, collectors: collectors,
		raw: a.options.Raw, from: int64(f.From), to: math.MaxInt64, depth: math.MaxInt,
		strands: map[uint64]*strand{},
	}
	if !p.raw {
		p.null = int64(math.Round(s.Cost.Null))
		p.perChild = int64(math.Round(costScale * max(0, s.Cost.Full-float64(p.null))))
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
	if len(g.stack) == 1 {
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
			g = &strand{slot: p.slots, rootDepth: -1, stack: []frame{{site: p.sites[nobody]}}}
			p.slots++
		}
		g.Goroutine, p.strands[who.ID] = who, g
	}
	p.markOpen(g, true)
	p.current = g
	return g
}

func (p *pairer) markOpen(g *strand, open bool) {
	for at := g.lastOutermost; at > 0; at = g.stack[at].priorOutermost {
		site := g.stack[at].site
		site.open, *site.pkgOpen, *site.ownerOpen = open, open, open
	}
}

// pair is the analyzer's inner loop. Entries and exits are handled in place,
// because calls would cost a third of its time.
func (p *pairer) pair(g *strand, events []trace.Event, notes []trace.Note) []step {
	stack, top := g.stack[:cap(g.stack)], len(g.stack)-1
	n, offset, filtered := 0, p.source.offset, p.sieve != nil
	for _, e := range events {
		s, now := &p.steps[n%stretchSize], e.Time+offset
		s.time, s.kind = now, e.Kind
		switch {
		case e.Kind <= trace.Resume:
			site, f := p.sites[e.Index], inScope|shown
			if filtered {
				f = p.scopeOfEntry(g, site, now, top)
			}
			if e.Kind == trace.Resume {
				f |= resumed
			}
			s.site, s.depth = site.index, int32(top)
			if top++; top == len(stack) {
				stack = append(stack, make([]frame, len(stack))...)
			}
			call := &stack[top]
			if !site.open && f&inScope != 0 {
				f |= site.enter()
				call.priorOutermost, g.lastOutermost = g.lastOutermost, int32(top)
			}
			call.start, call.uncosted, call.children, call.system, call.calls = now, 0, 0, 0, 0
			call.site, call.flags, s.flags = site, f, f

		case e.Kind <= trace.Cut:
			call, caller := &stack[top], &stack[top-1]
			top--
			site, f, elapsed := call.site, call.flags, now-call.start
			self := max(0, elapsed-call.uncosted-p.null-(call.calls*p.perChild+costScale/2)>>costBits)
			total, system := self+call.children, call.system
			if site.system {
				system += self
			}
			if f&outermost != 0 {
				site.leave(f)
				g.lastOutermost = call.priorOutermost
			}
			caller.uncosted += elapsed
			caller.children += total
			caller.system += system
			caller.calls++
			s.start, s.total, s.self, s.system = call.start, total, self, system
			s.site, s.other, s.depth, s.flags = site.index, caller.site.index, int32(top), f
			if filtered {
				p.scopeExit(g, s)
			}

		case e.Kind == trace.Overhead:
			if !p.raw {
				stack[top].uncosted += notes[e.Index].Duration
			}
			continue

		default:
			s.site, s.other, s.depth = stack[top].site.index, int32(e.Index), int32(top)
			if owner := notes[e.Index].Site; owner != 0 {
				s.site = p.sites[owner].index
			}
			s.flags = p.scopeOfNote(g, now, top)
		}
		n++
	}
	g.stack = stack[:top+1]
	return p.steps[:n]
}

func (p *pairer) scopeOfEntry(g *strand, site *siteState, now int64, depth int) (f flags) {
	if site.root && g.rootDepth < 0 {
		g.rootDepth, f = depth, rootCall
	}
	if g.rootDepth >= 0 {
		f |= rooted
	}
	if now <= p.to && (g.rootDepth >= 0 || len(p.filter.Roots) == 0) {
		if f |= inScope; site.shown && depth-max(g.rootDepth, 0) < p.depth {
			f |= shown
		}
	}
	return f
}

func (p *pairer) scopeExit(g *strand, s *step) {
	if s.flags&rootCall != 0 {
		g.rootDepth = -1
	}
	if s.time < p.from {
		s.flags &^= inScope | shown
	} else if s.total < int64(p.filter.Min) {
		s.flags &^= shown
	}
}

func (p *pairer) scopeOfNote(g *strand, now int64, depth int) flags {
	switch {
	case now < p.from || now > p.to || g.rootDepth < 0 && len(p.filter.Roots) > 0:
		return 0
	case depth-max(g.rootDepth, 0) > p.depth:
		return inScope
	}
	return inScope | shown
}

// A siteState says whether a site, its package and its owner are on the current goroutine's stack.
type siteState struct {
	traits
	index              int32
	open               bool
	pkgOpen, ownerOpen *bool
}

// siteStates returns the states by the log's own site numbers.
func siteStates(c *catalog, s *source) []*siteState {
	states, shared := make([]*siteState, len(s.sites)), map[int32]*siteState{}
	groups := make([]bool, c.groups)
	for i, index := range s.sites {
		if shared[index] == nil {
			t := c.traits[index]
			shared[index] = &siteState{traits: t, index: index, pkgOpen: &groups[t.pkg], ownerOpen: &groups[t.owner]}
		}
		states[i] = shared[index]
	}
	return states
}

// enter begins an outermost call, and returns its flags.
func (s *siteState) enter() flags {
	f := outermost
	if s.open = true; !*s.pkgOpen {
		f, *s.pkgOpen = f|firstOfPackage, true
	}
	if !*s.ownerOpen {
		f, *s.ownerOpen = f|firstOfOwner, true
	}
	return f
}

func (s *siteState) leave(f flags) {
	if s.open = false; f&firstOfPackage != 0 {
		*s.pkgOpen = false
	}
	if f&firstOfOwner != 0 {
		*s.ownerOpen = false
	}
}
