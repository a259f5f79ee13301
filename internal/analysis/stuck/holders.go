package stuck

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
)

// A resource is a lock's readers or its one exclusive holder. For a channel, shared is whether a slot is taken by sending.
type resource struct {
	trace.Object
	shared bool
}

// A holder has a resource.
type holder struct {
	*goroutine // nil if it has ended
	id         uint64
	taken      trace.BacktraceID
}

// holders are those of a resource that somebody waits for.
type holders struct {
	list      []holder
	slots     bool       // they have slots of a channel, of which any one will do
	readers   bool       // they all have to let go
	unlisted  bool       // they are guesses: whoever has more locks than the log lists, and any ended holder
	waiter    *goroutine // the one that has waited longest
	node      int32      // in the graph of hope
	culprit   *holder    // the one that will never let go, once that is known
	described []model.Holder
}

func (g *goroutine) wants() resource {
	if g.Operation.IsLock() {
		return resource{g.Object, g.Operation == trace.OnReaders}
	}
	return resource{g.Object, g.Sending}
}

// holdersOf returns nil if what a goroutine waits for has no holders.
func (d *diagnosis) holdersOf(g *goroutine) *holders {
	if g.Object == 0 {
		return nil
	}
	h := d.holders[g.wants()]
	for i := 0; h == nil && i < len(g.Others()); i++ {
		h = d.holders[resource{g.Others()[i].Object, g.Others()[i].Sending}]
	}
	return h
}

// isGuessedHolder reports whether g waits for a lock that may be one of those that the log does not list.
func (d *diagnosis) isGuessedHolder(g *goroutine) bool {
	all := d.holdersOf(g)
	return all != nil && all.unlisted
}

func (d *diagnosis) findLockHolders() {
	d.holders = map[resource]*holders{}
	for i := range d.goroutines {
		if g := &d.goroutines[i]; g.Operation.IsLock() {
			if h := d.holders[g.wants()]; h == nil {
				d.holders[g.wants()] = &holders{waiter: g, readers: g.Operation == trace.OnReaders}
			} else if g.Since < h.waiter.Since {
				h.waiter = g
			}
		}
	}
	var laden []holder
	for i := range d.goroutines {
		g := &d.goroutines[i]
		if g.MoreHolds && len(laden) <= remembered {
			laden = append(laden, holder{g, g.Goroutine.ID, 0})
		}
		for _, hold := range g.Holds() {
			if h := d.holders[resource{hold.Lock, hold.Shared}]; h != nil {
				h.list, g.wanted = append(h.list, holder{g, g.Goroutine.ID, hold.Taken}), true
			}
		}
	}
	// Addresses are reused, so a living holder outranks an ended one, and a later one an earlier.
	left := slices.SortedFunc(slices.Values(d.LeftLocks), func(a, b trace.LeftLock) int { return cmp.Compare(b.Time, a.Time) })
	for _, lock := range left {
		if h := d.holders[resource{lock.Lock, lock.Shared}]; h != nil && (len(h.list) == 0 || h.readers && h.list[0].goroutine == nil) {
			h.list = append(h.list, holder{nil, lock.Goroutine.ID, lock.Taken})
		}
	}
	for _, h := range d.holders {
		if len(laden) > 0 && (len(h.list) == 0 || h.list[0].goroutine == nil) {
			if h.list, h.unlisted = append(h.list, laden...), true; len(laden) > remembered || d.ActivitiesLost {
				h.list = nil
			}
		}
	}
}

// describe returns the same slice each time, since there may be a million waiters.
func (h *holders) describe(s *calls.Source) []model.Holder {
	if h == nil || h.unlisted {
		return nil
	}
	if h.described == nil {
		for _, one := range model.First(model.MaxHolders, h.list) {
			h.described = append(h.described, one.describe(s, h.readers))
		}
	}
	return h.described
}

func (h *holder) describe(s *calls.Source, reader bool) model.Holder {
	return model.Holder{Goroutine: h.id, At: s.LockPlaceOf(h.taken), Ended: h.goroutine == nil, Reader: reader}
}

// locksByDesign matches the functions whose names say that they return with a lock.
var locksByDesign = regexp.MustCompile(`(?i)\.[^./]*(lock|acquire|begin|enter|hold|pause|freeze|suspend)[^./]*$`)

// wentOn reports whether a living holder has returned from the function that took the lock, and seems to have forgotten it.
func (d *diagnosis) wentOn(h *holders, one *holder) bool {
	if h.slots || one.goroutine == nil || !d.isSettled(h.waiter) || !d.hasReturned(one) {
		return false
	}
	return d.age(h.waiter) >= patience || one.State == trace.Running || one.hopeless || one.isBlocked() && one.isRoutine()
}

func (d *diagnosis) hasReturned(one *holder) bool {
	at := d.LockFrame(one.taken)
	return at != nil && !at.Standard && d.hasLeft(one.goroutine, at.Function) && !d.lineAt(one.taken).passedOn && !locksByDesign.MatchString(at.Function)
}

// maxBalances bounds the memory for a queue that very many goroutines use. Such a channel has no holders.
const maxBalances = 1 << 12

// An account follows a buffered channel, to tell a semaphore or a pool, where each
// goroutine undoes what it did, from a queue. It needs no order between goroutines.
type account struct {
	balances map[uint64]balance // none is 0; nil once the channel is known to be a queue
	undone   int                // how often a goroutine came back to 0
}

// A balance is a goroutine's sends less its receipts, with where it last did each.
type balance struct {
	count          int
	sent, received trace.BacktraceID
}

func (a *account) add(id uint64, sending bool, at trace.BacktraceID) {
	if a == nil || a.balances == nil {
		return
	}
	b := a.balances[id]
	if sending {
		b.count, b.sent = b.count+1, at
	} else {
		b.count, b.received = b.count-1, at
	}
	if a.balances[id] = b; b.count == 0 {
		delete(a.balances, id)
		a.undone++
	} else if len(a.balances) > maxBalances {
		a.balances = nil
	}
}

// findSlotHolders gives holders to the channels that are semaphores or pools.
func (d *diagnosis) findSlotHolders(accounts map[trace.Object]*account) {
	for i := range d.goroutines {
		g := &d.goroutines[i]
		for u := range g.uses {
			a, key := accounts[u.object()], resource{u.object(), u.sending()}
			if a == nil || a.undone == 0 {
				continue
			}
			delete(accounts, key.Object)
			if list := d.slotHolders(a, key); len(list) > 0 {
				d.holders[key] = &holders{list: list, slots: true, waiter: g}
			}
		}
	}
}

func (d *diagnosis) slotHolders(a *account, slots resource) (list []holder) {
	fillers := 0
	for id, b := range a.balances {
		g := d.find(id)
		switch {
		case b.count > 0 != slots.shared:
			fillers++
		case slots.shared:
			list = append(list, holder{g, id, b.sent})
		case g != nil && g.awaits(useOf(slots.Object, false)), g == nil && !d.hasEnded(id):
			return nil // it may be a worker that also adds jobs to its queue
		default:
			list = append(list, holder{g, id, b.received})
		}
	}
	// A pool is filled by one goroutine, and a semaphore by none.
	if fillers > 1 || fillers == 1 && slots.shared {
		return nil
	}
	slices.SortFunc(list, func(a, b holder) int { return cmp.Compare(a.id, b.id) })
	for _, one := range list {
		if one.goroutine != nil {
			one.wanted = true
		}
	}
	return list
}
