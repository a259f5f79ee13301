package arrows

import (
	"context"
	"encoding/binary"

	"github.com/instrument/instrument/internal/analysis/graph"
	"github.com/instrument/instrument/internal/spill/spool"
)

// Held keeps edges, in a temporary file if they are many, until there is something to draw them on.
// It keeps their ends, Kind, Inferred and Key. The zero value is ready for use, and must be closed.
type Held struct {
	spool  spool.Spool
	record []byte
}

// Add keeps an edge.
func (h *Held) Add(e *graph.Edge) error {
	h.record, h.spool.Memory = append(h.record[:0], byte(e.Kind), 0), memory/8
	if e.Inferred {
		h.record[1] = 1
	}
	for _, p := range [...]graph.Point{e.From, e.To} {
		for _, n := range [...]uint64{uint64(p.Goroutine.Process), p.Goroutine.ID, uint64(p.Time)} {
			h.record = binary.AppendUvarint(h.record, n)
		}
	}
	h.record = append(h.record, e.Key...)
	return h.spool.Add(e.To.Time, h.record)
}

// Drain yields the edges in the order of their heads.
func (h *Held) Drain(ctx context.Context, yield func(*graph.Edge) error) error {
	var e graph.Edge
	return h.spool.Drain(ctx, func(_ int64, record []byte) error {
		e.Kind, e.Inferred, record = graph.EdgeKind(record[0]), record[1] == 1, record[2:]
		next := func() uint64 {
			n, size := binary.Uvarint(record)
			record = record[size:]
			return n
		}
		for _, p := range [...]*graph.Point{&e.From, &e.To} {
			p.Goroutine.Process, p.Goroutine.ID, p.Time = int(next()), next(), int64(next())
		}
		e.Key = string(record)
		return yield(&e)
	})
}

// Close drops the temporary file.
func (h *Held) Close() { h.spool.Close() }
