package totals

import (
	"slices"
	"sync"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/spill/spool"
)

// shapes is the archive for Alike. It keeps one group for each different thing
// that goroutines did, and four bytes for each goroutine, since a log does not
// say whether one that left its outermost call will make another.
type shapes struct {
	mu    sync.Mutex
	all   []shape                      // the first is that of a goroutine that has done nothing
	index map[string]int32             // by appendShapeKey
	pages map[uint64]*[shapePage]int32 // each goroutine's shape, by its id
	key   []byte
}

const shapePage = 64

// A shape is all that a goroutine has done so far.
type shape struct {
	before     int32           // the shape that it had when it was last archived
	since      *GoroutineGroup // of the first goroutine to get here
	goroutines int
}

func newShapes() *shapes {
	return &shapes{all: make([]shape, 1), index: map[string]int32{}, pages: map[uint64]*[shapePage]int32{}}
}

func (s *shapes) put(groups []*GoroutineGroup) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, g := range groups {
		page := s.pages[g.First.ID/shapePage]
		if page == nil {
			page = new([shapePage]int32)
			s.pages[g.First.ID/shapePage] = page
		}
		own := &page[g.First.ID%shapePage]
		s.key = appendShapeKey(s.key[:0], *own, g)
		next, known := s.index[string(s.key)]
		if !known {
			next = int32(len(s.all))
			s.index[string(s.key)], s.all = next, append(s.all, shape{before: *own, since: g})
		}
		s.all[*own].goroutines--
		s.all[next].goroutines++
		*own = next
	}
	return nil
}

// appendShapeKey encodes all that a stable report shows of a group.
func appendShapeKey(key []byte, before int32, g *GoroutineGroup) []byte {
	text := func(s string) { key = append(spool.AppendInts(key, int64(len(s))), s...) }
	key = spool.AppendInts(key, int64(before), spool.Bit(calls.IsMain(g.First)), spool.Bit(g.First.Origin != nil), int64(len(g.subtotals)))
	if g.First.Origin != nil {
		text(g.First.Origin.Function)
	}
	for _, t := range g.subtotals {
		key = spool.AppendInts(key, int64(t.key), t.calls, t.panicked, spool.Bit(t.shown))
	}
	if g.Listing == nil {
		return key
	}
	key = spool.AppendInts(key, g.Listing.Omitted)
	for _, row := range g.Listing.Rows {
		key = spool.AppendInts(key, int64(row.Site), int64(row.Level), int64(row.Kind)<<2|spool.Bit(row.Resumed)<<1|spool.Bit(row.IsExit))
		if row.IsNote() {
			text(g.Listing.Texts[row.Duration])
		}
	}
	return key
}

// groups returns a group for each shape that some goroutines ended with.
func (s *shapes) groups() []*GoroutineGroup {
	var groups []*GoroutineGroup
	for i, last := range s.all {
		if last.goroutines <= 0 {
			continue
		}
		var parts []*GoroutineGroup
		for at := int32(i); at != 0; at = s.all[at].before {
			parts = append(parts, s.all[at].since)
		}
		slices.Reverse(parts)
		g := joinParts(parts)
		g.Copies, groups = last.goroutines, append(groups, g)
	}
	return groups
}

// joinParts returns a new group for what one goroutine did in turn.
func joinParts(parts []*GoroutineGroup) *GoroutineGroup {
	if len(parts) == 1 {
		return new(*parts[0])
	}
	g := Merge(parts)
	if g.Count = 1; parts[0].Listing != nil {
		g.Listing = &Listing{limit: parts[0].Listing.limit}
		for _, part := range parts {
			g.Listing.extend(part.Listing)
		}
	}
	return g
}
