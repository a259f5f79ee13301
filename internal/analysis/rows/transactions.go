package rows

import (
	"cmp"
	"context"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/graph"
	"github.com/instrument/instrument/internal/analysis/requests"
	"github.com/instrument/instrument/internal/spill/paged"
	"github.com/instrument/instrument/internal/spill/spool"
)

// arrayMemory is how much of each array stays in memory.
const arrayMemory = 12 << 20

// transactions says which are wanted, and which parts of other goroutines belong to them.
// All of it is in paged arrays, so that memory does not grow with their number.
type transactions struct {
	sel *calls.Selection

	roots    *paged.Array[root]  // from 1, in the order in which a pass meets them
	bySerial *paged.Array[int64] // the root of each requests.Request
	claims   *paged.Array[claim] // from 1
	lists    *paged.Array[lists] // by keyOf

	rootCount, claimCount int64
	begun                 int64 // the roots that the last pass has met
	unranked              int64 // the roots that are only partly in the log, if only slow ones are wanted
}

// A root is an outermost call of a root function.
type root struct {
	id, start int64
	next      int64 // on its goroutine
	wanted    bool
	nested    bool // it served another
}

// A claim is a requests.Claim on another goroutine.
type claim struct {
	owner
	from, to int64
	next     int64 // on its goroutine, by from
}

// lists has the ends of a goroutine's roots and claims. Each loses its head once that has been passed.
type lists struct{ firstRoot, lastRoot, firstClaim, lastClaim int64 }

func keyOf(process int, goroutine uint64) int64 { return int64(process)<<48 ^ int64(goroutine) }

func newTransactions(sel *calls.Selection) *transactions {
	return &transactions{
		sel: sel, roots: paged.New[root](arrayMemory), bySerial: paged.New[int64](arrayMemory),
		claims: paged.New[claim](arrayMemory), lists: paged.New[lists](arrayMemory),
	}
}

func (t *transactions) close() {
	t.roots.Close()
	t.bySerial.Close()
	t.claims.Close()
	t.lists.Close()
}

func (t *transactions) err() error {
	return cmp.Or(t.roots.Err(), t.bySerial.Err(), t.claims.Err(), t.lists.Err())
}

// find takes one pass for the ids of the roots, and one to follow them.
func (t *transactions) find(ctx context.Context, wanted choice) error {
	numbered, err := t.sel.Select(calls.Query{Filter: calls.Filter{Roots: t.sel.Roots}, Numbered: true, Progress: t.sel.Progress})
	if err != nil {
		return err
	}
	if err := numbered.ScanInOrder(ctx, t.rootCollector); err != nil {
		return err
	}

	var found spool.Spool
	defer found.Close()
	ranking := newRanking(wanted)
	defer ranking.close()
	err = requests.Follow(ctx, t.sel, requests.Visitor{
		Request: func(r *requests.Request) error {
			order := t.rootOf(r)
			if *t.bySerial.Change(r.Serial()) = order; order == 0 || r.Duration < int64(t.sel.Min) {
				return nil
			}
			if wanted.takesAll() {
				t.want(order)
				return nil
			}
			if r.Partial { // its duration is unknown
				t.unranked++
				return nil
			}
			return ranking.add(r, order)
		},
		Nested: func(r *requests.Request) {
			if order := t.rootOf(r); order != 0 {
				t.roots.Change(order).nested = true
			}
		},
		Claim: func(r *requests.Request, c requests.Claim) error {
			if c.Edge == nil {
				return nil
			}
			return found.Add(c.From, spool.AppendInts(make([]byte, 0, 64), keyOf(c.Goroutine.Process, c.Goroutine.ID), r.Serial(), c.To, int64(c.Depth),
				int64(c.Edge.Kind), int64(c.Edge.From.Goroutine.Process), int64(c.Edge.From.Goroutine.ID), c.Edge.From.Time))
		},
	})
	if err != nil {
		return err
	}
	if err := ranking.slowest(ctx, t.want); err != nil {
		return err
	}
	return cmp.Or(found.Drain(ctx, t.addClaim), t.err())
}

func (t *transactions) want(order int64) { t.roots.Change(order).wanted = true }

// rootOf finds a request among the roots of its goroutine, which come in the same order.
func (t *transactions) rootOf(r *requests.Request) int64 {
	own := t.lists.Change(keyOf(r.Process, r.Goroutine))
	for own.firstRoot != 0 {
		order := own.firstRoot
		found := t.roots.At(order)
		if own.firstRoot = found.next; found.start == r.Start {
			return order
		}
	}
	return 0
}

// addClaim links every claim, wanted or not, since one that is not may lie inside one that is.
func (t *transactions) addClaim(from int64, record []byte) error {
	fields := spool.Ints(record)
	key, order := fields.Next(), *t.bySerial.At(fields.Next())
	added := claim{from: from, to: fields.Next(), owner: owner{depth: int32(fields.Next())}}
	if its := t.roots.At(order); its.wanted {
		added.transaction, added.order = its.id, order
		added.handover = Handover{graph.EdgeKind(fields.Next()), int32(fields.Next()), uint64(fields.Next()), fields.Next(), from}
	}
	t.claimCount++
	*t.claims.Change(t.claimCount) = added
	own := t.lists.Change(key)
	if own.firstClaim == 0 {
		own.firstClaim = t.claimCount
	} else {
		t.claims.Change(own.lastClaim).next = t.claimCount
	}
	own.lastClaim = t.claimCount
	return nil
}

// begin is told of each root in turn. It returns its order, or 0 if it is not wanted.
func (t *transactions) begin(id int64) (order int64, nested bool) {
	t.begun++
	if next := t.roots.At(t.begun); next.id != id || !next.wanted {
		return 0, next.id == id && next.nested
	}
	return t.begun, false
}

// claimAt returns the innermost claim on something that begins at a time and depth, if
// there is one. It forgets the claims that are over by then.
func (t *transactions) claimAt(key, time int64, depth int32) (innermost claim) {
	for previous, at := int64(0), t.lists.At(key).firstClaim; at != 0; {
		c := *t.claims.At(at)
		switch {
		case c.from > time:
			return innermost
		case c.to < time && previous == 0:
			t.lists.Change(key).firstClaim = c.next
		case c.to < time:
			t.claims.Change(previous).next = c.next
		default:
			if previous = at; depth >= c.depth && (time < c.to || time == c.from) {
				innermost = c
			}
		}
		at = c.next
	}
	return innermost
}

// rootCollector lists the roots of a log, with their ids.
func (t *transactions) rootCollector(source *calls.Source) calls.Collector {
	base := firstID(source, &t.sel.Processes[source.Index])
	return calls.Collector{Collect: func(in *calls.Stretch) error {
		for i := range in.Events {
			s := &in.Events[i]
			if !s.IsEntry() || s.Flags&calls.RootCall == 0 {
				continue
			}
			t.rootCount++
			*t.roots.Change(t.rootCount) = root{id: base + s.Number, start: s.Time}
			own := t.lists.Change(keyOf(source.Index, in.ID))
			if own.firstRoot == 0 {
				own.firstRoot = t.rootCount
			} else {
				t.roots.Change(own.lastRoot).next = t.rootCount
			}
			own.lastRoot = t.rootCount
		}
		return nil
	}}
}
