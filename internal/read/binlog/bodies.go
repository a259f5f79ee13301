package binlog

import (
	"slices"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/trace"
)

// dropLoopBodies takes the bodies of loops, which are no calls, out of the totals and the open stacks.
func (l *log) dropLoopBodies() {
	p := &l.process
	for id := range p.Sites {
		if l.isBody(uint32(id)) {
			p.Totals[id], p.LostCalls = trace.Totals{}, p.LostCalls-p.Totals[id].Lost
		}
	}
	for i := range p.Open {
		p.Open[i].Frames = slices.DeleteFunc(p.Open[i].Frames, func(f trace.Frame) bool { return p.Sites[f.Site].Class == trace.LoopBody })
	}
}

func (l *log) isBody(site uint32) bool { return l.process.Sites[site].Class == trace.LoopBody }

// holderOf returns the frame around the loop whose body is the last frame, or -1 if there is none.
// That is its function, the body of an outer loop, or a scope that either has opened.
func (l *log) holderOf(frames []logformat.TimedFrame) int {
	sites, body := l.process.Sites, len(frames)-1
	at := body - 1
	for at >= 0 && sites[frames[at].Site].Name != sites[frames[body].Site].Name {
		at--
	}
	for at+1 < body && sites[frames[at+1].Site].Class == trace.Scope {
		at++
	}
	return at
}

// billed returns the frame whose own code was running, or -1 if there is none.
func (l *log) billed(frames []logformat.TimedFrame) int {
	at := len(frames) - 1
	for at >= 0 && l.isBody(frames[at].Site) {
		at = l.holderOf(frames[:at+1])
	}
	return at
}
