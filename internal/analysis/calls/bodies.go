package calls

import (
	"slices"

	"github.com/instrument/instrument/internal/read/trace"
)

// The body of a range-over-func loop is no call, and makes no Event. Its own time is
// taken from the iterator that runs it and given to the function that holds the loop.
// What it calls stays below the iterator, as in a stack trace.

// A body is an iteration that has begun.
type body struct {
	function *siteState
	start    int64
	// The frame that was innermost then, and what it had counted.
	depth           int
	uncosted, calls int64
	heir            int // the frame that gets the time, or 0 if the log does not show it
}

// loopSites marks a log's sites that are loop bodies. It returns nil if none is.
func loopSites(s *Source) (isBody []bool) {
	for i, site := range s.Sites {
		if site.Class == trace.LoopBody {
			if isBody == nil {
				isBody = make([]bool, len(s.Sites))
			}
			isBody[i] = true
		}
	}
	return isBody
}

// pairAroundBodies is pair for events of which some may begin and end loop bodies.
func (p *pairer) pairAroundBodies(g *Stack, events []trace.Event) []Event {
	n, from := 0, 0
	for i := 0; p.isBody != nil && i < len(events); i++ {
		e := events[i]
		if !e.Kind.IsEntry() && !e.Kind.IsExit() || !p.isBody[e.Index] {
			continue
		}
		n, from = len(p.pair(g, events[from:i], n)), i+1
		if e.Kind.IsEntry() {
			p.beginBody(g, p.sites[e.Index], e.Time)
		} else {
			p.endBody(g, e.Time)
		}
	}
	return p.pair(g, events[from:], n)
}

func (p *pairer) beginBody(g *Stack, function *siteState, now int64) {
	top := len(g.frames) - 1
	at := top
	for at > 0 && g.frames[at].site != function {
		at--
	}
	heir := at
	for _, outer := range slices.Backward(g.bodies) {
		if outer.function == function && outer.depth >= at {
			at, heir = outer.depth, outer.heir
			break
		}
	}
	// A scope that the function has opened around the loop keeps the time.
	for at++; heir > 0 && at <= top && p.isScope(g.frames[at].site); at++ {
		heir = at
	}
	g.bodies = append(g.bodies, body{function, now, top, g.frames[top].uncosted, g.frames[top].calls, heir})
}

func (p *pairer) endBody(g *Stack, now int64) {
	if len(g.bodies) == 0 { // it began outside all calls, in a part of a log
		return
	}
	b := g.bodies[len(g.bodies)-1]
	g.bodies = g.bodies[:len(g.bodies)-1]
	if b.heir == 0 {
		return
	}
	iterator := &g.frames[b.depth]
	own := now - b.start - (iterator.uncosted - b.uncosted)
	probes := p.null + ((iterator.calls-b.calls)*p.perChild+costScale/2)>>costBits
	iterator.uncosted, iterator.calls = iterator.uncosted+own, b.calls+1
	g.frames[b.heir].uncosted -= max(0, own-probes)
}

func (p *pairer) isScope(site *siteState) bool { return p.catalog[site.index].Scope }
