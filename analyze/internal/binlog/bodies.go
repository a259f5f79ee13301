package binlog

import (
	"slices"

	"github.com/instrument/instrument/analyze/internal/trace"
)

// foldLoopBodies takes the bodies of loops, which are no calls, out of the totals and
// the open stacks. In time mode one that never ended has time and usage, which are its function's.
func (l *log) foldLoopBodies() {
	p := &l.process
	for id, site := range p.Sites {
		if site.Class != trace.LoopBody {
			continue
		}
		body := p.Totals[id]
		p.Totals[id], p.LostCalls = trace.Totals{}, p.LostCalls-body.Lost
		if body.Raw.Self == 0 && body.Usage == (trace.Usage{}) {
			continue
		}
		if own := slices.IndexFunc(p.Sites, func(s trace.Site) bool { return s.Name == site.Name && s.Class == trace.Function }); own >= 0 {
			p.Totals[own].Raw.Self += body.Raw.Self
			p.Totals[own].Net.Self += body.Net.Self
			usage := &p.Totals[own].Usage
			for state, time := range body.Usage.Waits {
				usage.Waits[state] += time
			}
			usage.Self.Add(body.Usage.Self)
		}
	}
	for i := range p.Open {
		p.Open[i].Frames = slices.DeleteFunc(p.Open[i].Frames, func(f trace.Frame) bool { return p.Sites[f.Site].Class == trace.LoopBody })
	}
}
