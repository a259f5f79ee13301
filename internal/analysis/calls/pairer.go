package calls

import (
	"math"
	"slices"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
)

// stretchSize keeps the events in the first-level cache between pairer and collectors.
const stretchSize = 256

// Probe costs are fixed-point numbers.
const (
	costBits  = 8
	costScale = 1 << costBits
)

// A pairer pairs the raw events of some of a log's goroutines.
type pairer struct {
	source     *Source
	sites      []*siteState
	catalog    []*model.Site
	isBody     []bool // by the log's own site numbers; nil if it has no loop bodies
	filter     *Filter
	collectors []Collector
	placers    []Placer
	sieve      *sieve // nil if nothing is filtered

	null     int64 // what a probe adds to its own call
	perChild int64 // and to its caller's self time, in 1/costScale ns
	raw      bool
	from, to int64
	depth    int

	timesOnly bool // nobody asks which waits are idle

	numbered bool
	count    int64 // the last Event.Number

	stacks  IDMap[Stack]
	idle    []*Stack
	slots   int
	current *Stack // whose stack the site states describe

	batch  *trace.Batch
	usages []Usage // of the stretch
	spare  []*Usage

	paired [stretchSize]Event
	out    Stretch
}

func (sel *Selection) newPairer(s *Source, collectors []Collector) *pairer {
	f := &sel.Filter
	p := &pairer{
		source: s, sites: siteStates(sel, s), catalog: sel.Sites, isBody: loopSites(s), filter: f, collectors: collectors,
		raw: sel.Raw, from: int64(f.From), to: math.MaxInt64, depth: math.MaxInt,
		numbered: sel.Numbered,
	}
	for _, c := range collectors {
		if c.Placer != nil {
			p.placers = append(p.placers, c.Placer)
		}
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
	if len(f.Flags()) > 0 || sel.Only != nil {
		p.sieve = &sieve{Selection: sel}
	}
	return p
}

// feed passes consecutive events of one goroutine to the collectors.
func (p *pairer) feed(who trace.Goroutine, events []trace.Event, batch *trace.Batch) error {
	for i := range p.collectors {
		if observe := p.collectors[i].Observe; observe != nil {
			observe(who, events, batch)
		}
	}
	chosen := p.filter.Chooses(who.ID)
	if !chosen && !p.numbered {
		return nil
	}
	g, notes := p.switchTo(who), batch.Notes
	p.batch = batch
	for part := range slices.Chunk(events, min(stretchSize, math.MaxUint8)) { // for Event.usage
		p.usages = p.usages[:0]
		paired := p.pairAroundBodies(g, part)
		if p.numbered {
			p.number(paired)
		}
		if len(paired) == 0 || !chosen {
			continue
		}
		p.out = Stretch{g, paired, paired, notes, notes, p.usages}
		if p.sieve != nil {
			if err := p.sieve.sift(&p.out); err != nil {
				return err
			}
		}
		for i := range p.collectors {
			if collect := p.collectors[i].Collect; collect != nil {
				if err := collect(&p.out); err != nil {
					return err
				}
			}
		}
	}
	if len(g.frames) == 1 {
		p.stacks.Delete(g.ID)
		p.idle, p.current = append(p.idle, g), nil
	}
	return nil
}

func (p *pairer) number(events []Event) {
	for i := range events {
		if s := &events[i]; !s.IsExit() {
			p.count++
			s.Number = p.count
		}
	}
}

// switchTo costs the number of distinct sites on the two stacks, not their depth.
func (p *pairer) switchTo(who trace.Goroutine) *Stack {
	if p.current != nil && p.current.ID == who.ID {
		return p.current
	}
	if p.current != nil {
		p.markOpen(p.current, false)
	}
	g := p.stacks.Get(who.ID)
	if g == nil {
		if n := len(p.idle) - 1; n >= 0 {
			g, p.idle = p.idle[n], p.idle[:n]
		} else {
			g = &Stack{slot: p.slots, rootDepth: -1, frames: append(make([]frame, 0, 2), frame{site: p.sites[nobody]})}
			p.slots++
		}
		g.Goroutine = p.source.InProgram(who)
		p.stacks.Add(who.ID, g)
	}
	p.markOpen(g, true)
	p.current = g
	return g
}

func (p *pairer) markOpen(g *Stack, open bool) {
	for at := g.lastOutermost; at > 0; at = g.frames[at].priorOutermost {
		site := g.frames[at].site
		site.open, *site.pkgOpen, *site.ownerOpen = open, open, open
	}
}

// pair is the analyzer's inner loop. Entries and exits are handled in place,
// because calls would cost a third of its time. The first n events are paired already.
func (p *pairer) pair(g *Stack, events []trace.Event, n int) []Event {
	stack, top := g.frames[:cap(g.frames)], len(g.frames)-1
	for i := range events {
		e := &events[i]
		s, now := &p.paired[uint(n)%stretchSize], e.Time+p.source.Offset
		s.Time, s.Kind = now, e.Kind
		switch e.Kind {
		case trace.Enter, trace.Resume:
			site, f := p.sites[e.Index], Counted|Shown
			if p.sieve != nil {
				f = p.flagsOfEntry(g, site, now, top)
			}
			if e.Kind == trace.Resume {
				f |= Resumed
			}
			s.Site, s.Depth = site.index, int32(top)
			if top++; top == len(stack) {
				stack = append(stack, make([]frame, len(stack))...)
			}
			call := &stack[top]
			if !site.open && f&Counted != 0 {
				f |= site.enter()
				call.priorOutermost, g.lastOutermost = g.lastOutermost, int32(top)
			}
			call.start, call.uncosted, call.children, call.system, call.calls = now, 0, 0, 0, 0
			call.site, call.flags, s.Flags, s.role = site, f, f, trace.Opens

		case trace.Return, trace.Panic, trace.Goexit, trace.Unfinished, trace.Cut:
			call, caller := &stack[top], &stack[top-1]
			top--
			site, f, elapsed := call.site, call.flags, now-call.start
			self := max(0, elapsed-call.uncosted-p.null-(call.calls*p.perChild+costScale/2)>>costBits)
			if s.usage = 0; call.usage != nil {
				self = p.settle(s, stack[:top+2], self)
			}
			total, system := self+call.children, call.system
			if site.System {
				system += self
			}
			if f&Outermost != 0 {
				site.leave(f)
				g.lastOutermost = call.priorOutermost
			}
			caller.uncosted += elapsed
			caller.children += total
			caller.system += system
			caller.calls++
			s.Start, s.Total, s.Self, s.System = call.start, total, self, system
			s.Site, s.Other, s.Depth, s.Flags, s.role = site.index, caller.site.index, int32(top), f, trace.Closes
			if p.sieve != nil {
				p.flagExit(g, s)
			}

		default:
			if !p.annotate(g, stack[:top+1], *e, s) {
				continue
			}
		}
		n++
	}
	g.frames = stack[:top+1]
	return p.paired[:n]
}

// annotate takes a raw event that is neither an entry nor an exit. It reports whether that is a note, and then completes s.
func (p *pairer) annotate(g *Stack, stack []frame, e trace.Event, s *Event) bool {
	top := len(stack) - 1
	switch e.Kind {
	case trace.Overhead:
		if !p.raw {
			stack[top].uncosted += p.batch.Notes[e.Index].Duration
		}
	case trace.Wait, trace.Allocate:
		if p.observe(g, stack, e); e.Kind == trace.Wait {
			p.place(g, top, e)
		}
	case trace.Noted, trace.OutsideWait:
		p.place(g, top, e)
	case trace.Message, trace.Send, trace.Receive:
		s.Site, s.Other, s.Depth = stack[top].site.index, int32(e.Index), int32(top)
		if owner := p.batch.Notes[e.Index].Site; owner != 0 {
			s.Site = p.sites[owner].index
		}
		s.Flags, s.role = p.flagsOfNote(g, s.Time, top), trace.Annotates
		return true
	default:
	}
	return false
}

func (p *pairer) flagsOfEntry(g *Stack, site *siteState, now int64, depth int) (f Flags) {
	if site.Root && g.rootDepth < 0 {
		g.rootDepth, f = depth, RootCall
	}
	if g.rootDepth >= 0 {
		f |= Rooted
	}
	if now <= p.to && (g.rootDepth >= 0 || len(p.filter.Roots) == 0) {
		if f |= Counted; site.Shown && depth-max(g.rootDepth, 0) < p.depth {
			f |= Shown
		}
	}
	return f
}

func (p *pairer) flagExit(g *Stack, s *Event) {
	if s.Flags&RootCall != 0 {
		g.rootDepth = -1
	}
	if s.Time < p.from {
		s.Flags &^= Counted | Shown
	} else if s.Total < int64(p.filter.Min) {
		s.Flags &^= Shown
	}
}

func (p *pairer) flagsOfNote(g *Stack, now int64, depth int) Flags {
	switch {
	case now < p.from || now > p.to || g.rootDepth < 0 && len(p.filter.Roots) > 0:
		return 0
	case depth-max(g.rootDepth, 0) > p.depth:
		return Counted
	}
	return Counted | Shown
}

// A siteState says whether a site, its package and its owner are on the current goroutine's stack.
type siteState struct {
	Traits
	index              int32
	own                uint32 // the log's first number for it
	open               bool
	pkgOpen, ownerOpen *bool
}

// siteStates returns the states by the log's own site numbers.
func siteStates(sel *Selection, s *Source) []*siteState {
	states, shared := make([]*siteState, len(s.SiteIndex)), map[int32]*siteState{}
	groups := make([]bool, sel.groups)
	for i, index := range s.SiteIndex {
		if shared[index] == nil {
			t := sel.Traits[index]
			shared[index] = &siteState{Traits: t, index: index, own: uint32(i), pkgOpen: &groups[t.pkg], ownerOpen: &groups[t.owner]}
		}
		states[i] = shared[index]
	}
	return states
}

// enter begins an outermost call, and returns its flags.
func (s *siteState) enter() Flags {
	f := Outermost
	if s.open = true; !*s.pkgOpen {
		f, *s.pkgOpen = f|FirstOfPackage, true
	}
	if !*s.ownerOpen {
		f, *s.ownerOpen = f|FirstOfOwner, true
	}
	return f
}

func (s *siteState) leave(f Flags) {
	if s.open = false; f&FirstOfPackage != 0 {
		*s.pkgOpen = false
	}
	if f&FirstOfOwner != 0 {
		*s.ownerOpen = false
	}
}
