package totals

import (
	"context"
	"sync"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/spill/spool"
)

// spooled is the archive for Spooled. It encodes each group, and sorts the
// records by goroutine, in a temporary file if they are many.
type spooled struct {
	source *calls.Source

	mu       sync.Mutex
	records  spool.Spool
	origins  []*trace.Origin
	index    map[trace.Origin]int64 // from 1
	record   []byte
	counters []*int64
}

// signBit makes unsigned ids sort rightly as the spool's signed keys.
const signBit = 1 << 63

func (s *spooled) put(groups []*GoroutineGroup) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, g := range groups {
		s.record = spool.AppendInts(s.record[:0], int64(g.First.Parent), s.number(g.First.Origin), g.Start, g.End)
		for _, t := range g.subtotals {
			s.record = spool.AppendInts(s.record, int64(t.key), spool.Bit(t.shown), spool.Bit(t.usage != nil))
			s.counters = t.counters(s.counters)
			for _, counter := range s.counters {
				s.record = spool.AppendInts(s.record, *counter)
			}
			s.record = t.durations.Append(s.record)
		}
		if err := s.records.Add(int64(g.First.ID^signBit), s.record); err != nil {
			return err
		}
	}
	return nil
}

func (s *spooled) number(origin *trace.Origin) int64 {
	if origin == nil {
		return 0
	}
	if s.index == nil {
		s.index = map[trace.Origin]int64{}
	}
	if s.index[*origin] == 0 {
		s.origins = append(s.origins, origin)
		s.index[*origin] = int64(len(s.origins))
	}
	return s.index[*origin]
}

// drain yields a group for each goroutine, by id.
func (s *spooled) drain(ctx context.Context, yield func(*GoroutineGroup) error) error {
	var g *GoroutineGroup
	err := s.records.Drain(ctx, func(key int64, record []byte) error {
		next := s.decode(uint64(key)^signBit, record)
		switch previous := g; {
		case g == nil:
			g = next
		case g.First.ID == next.First.ID:
			g.Start, g.End = min(g.Start, next.Start), max(g.End, next.End)
			g.merge(next.subtotals)
		default:
			g = next
			return yield(previous)
		}
		return nil
	})
	if s.records = (spool.Spool{}); err != nil || g == nil {
		return err
	}
	return yield(g)
}

func (s *spooled) decode(id uint64, record spool.Ints) *GoroutineGroup {
	g := newGroup(s.source, trace.Goroutine{ID: id, Parent: uint64(record.Next())})
	if origin := record.Next(); origin > 0 {
		g.First.Origin = s.origins[origin-1]
	}
	g.Count, g.Start, g.End = 1, record.Next(), record.Next()
	for len(record) > 0 {
		t := g.subtotal(subtotalKey(record.Next()))
		t.shown, t.blind = record.Next() != 0, !s.source.Hooked
		if record.Next() != 0 {
			t.usage = new(calls.Usage)
		}
		s.counters = t.counters(s.counters)
		for _, counter := range s.counters {
			*counter = record.Next()
		}
		t.durations.MergeEncoded(&record)
	}
	return g
}

// counters lists the numbers of a subtotal that a goroutine's rows are made from. It reuses the slice.
func (t *subtotal) counters(counters []*int64) []*int64 {
	counters = append(counters[:0],
		&t.calls, &t.self, &t.lost, &t.unfinished, &t.unfinishedSelf, &t.partial, &t.panicked, &t.timed,
		&t.total, &t.system, &t.whole, &t.sum, &t.min, &t.max,
	)
	if u := t.usage; u != nil {
		counters = append(counters, &u.Idle, &u.IdleTotal, &u.Self.Objects, &u.Self.Bytes, &u.Total.Objects, &u.Total.Bytes)
		for state := range u.Waits {
			counters = append(counters, &u.Waits[state])
		}
	}
	return counters
}
