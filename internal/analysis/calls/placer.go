package calls

import (
	"context"

	"github.com/instrument/instrument/internal/read/trace"
)

// A Placer wants what has a backtrace, on the goroutines that the filter chooses.
// Times are on the log's clock, and may be outside From and To.
type Placer interface {
	Waited(g *Stack, position Position, end int64, pause *trace.Pause)
	Noted(position Position, time int64, fact *trace.Fact)
}

// A Position says where among a goroutine's calls something happened.
type Position uint8

// The positions.
const (
	OutsideCalls Position = iota
	InsideCall
	InsideRoot // a call of Filter.Roots
)

// ScanPlaces is Scan for collectors of which one has a Placer.
func (sel *Selection) ScanPlaces(ctx context.Context, collectors ...NewCollector) error {
	return (&pass{Selection: sel, places: true, collectors: collectors}).run(ctx)
}

// place shows a wait or a fact to the placers. The goroutine is inside depth calls.
func (p *pairer) place(g *Stack, depth int, e trace.Event) {
	position := OutsideCalls
	if g.rootDepth >= 0 {
		position = InsideRoot
	} else if depth > 0 {
		position = InsideCall
	}
	for _, placer := range p.placers {
		if e.Kind != trace.Noted {
			placer.Waited(g, position, e.Time, &p.batch.Details[e.Index].Pause)
		} else {
			placer.Noted(position, e.Time, &p.batch.Facts[e.Index])
		}
	}
}
