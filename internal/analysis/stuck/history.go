package stuck

import (
	"context"
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/read/trace"
)

// A use is an object and a direction, in one word.
type use uint64

const sendingBit use = 1 << 63

func useOf(object trace.Object, sending bool) use {
	if sending {
		return use(object) | sendingBit
	}
	return use(object)
}

func (u use) object() trace.Object { return trace.Object(u &^ sendingBit) }
func (u use) sending() bool        { return u&sendingBit != 0 }
func (u use) opposite() use        { return u ^ sendingBit }

// uses yields the channels, or the Cond or WaitGroup, that a goroutine waits on.
func (g *goroutine) uses(yield func(use) bool) {
	if g.Object == 0 || g.Operation.IsLock() || !yield(useOf(g.Object, g.Sending)) {
		return
	}
	for _, other := range g.Others() {
		if !yield(useOf(other.Object, other.Sending)) {
			return
		}
	}
}

func (g *goroutine) awaits(u use) bool {
	return useOf(g.Object, g.Sending) == u || slices.Contains(g.Others(), trace.Use{Object: u.object(), Sending: u.sending()})
}

// A peer has been on the other side of something that is awaited.
type peer struct {
	id     uint64
	at     trace.BacktraceID
	gaveUp bool // it only ever selected on it, and left by another case
}

// peers are those of one use.
type peers struct {
	living  []peer
	ended   peer // the latest
	several bool
	busy    bool // one that is not remembered is not blocked
}

// A child is what is kept of a goroutine that another started.
type child struct {
	id      uint64
	starter string
}

// A historian reads the events of one log.
type historian struct {
	*diagnosis
	accounts map[trace.Object]*account
	who      uint64     // whose stretch is being read
	self     *goroutine // nil if that one has ended
	waitedAt trace.BacktraceID
}

func (d *diagnosis) readHistory(ctx context.Context) error {
	h := historian{diagnosis: d, accounts: map[trace.Object]*account{}}
	d.peers, d.errands = map[use]*peers{}, d.newErrands()
	for i := range d.goroutines {
		for u := range d.goroutines[i].uses {
			if d.peers[u] = nil; u.object().IsBuffered() {
				h.accounts[u.object()] = nil
			}
		}
	}
	err := d.EachStretch(ctx, trace.Window{Everyone: true, Facts: true, Unordered: len(d.goroutines) >= calls.Crowd}, h.read)
	if d.knowsPast = !d.Truncated && len(d.Unkept) == 0 && d.PauseCount == 0; d.knowsPast {
		d.findSlotHolders(h.accounts)
	}
	return err
}

func (h *historian) read(who trace.Goroutine, events []trace.Event, batch *trace.Batch) error {
	if who.ID != h.who {
		h.who, h.self = who.ID, h.find(who.ID)
	}
	if h.self != nil && who.Parent != 0 {
		h.self.parent = who.Parent
	}
	for _, e := range events {
		switch e.Kind { //nolint:exhaustive // calls and notes say nothing of who wakes whom
		case trace.Wait:
			h.wait(&batch.Details[e.Index].Pause, e.Time)
		case trace.Noted:
			h.fact(&batch.Facts[e.Index])
		case trace.Start:
			h.start(who, batch.Details[e.Index].Pause.Waker)
		case trace.End:
			h.ended.Add(who.ID)
		}
	}
	return nil
}

func (h *historian) start(who trace.Goroutine, creator uint64) {
	if h.self != nil && creator != 0 {
		h.self.parent = creator
	}
	if _, leftLock := h.errands.senders[who.ID]; leftLock {
		h.errands.senders[who.ID] = creator
	}
	if parent := h.find(creator); parent != nil && h.self == nil && parent.isBlocked() {
		parent.lastChild = &child{who.ID, starter(who)}
	}
}

func (h *historian) wait(p *trace.Pause, end int64) {
	h.waitedAt = p.Backtrace
	if g := h.self; g != nil && p.Backtrace == g.Backtrace && p.Blocked > 0 && end <= g.Since {
		g.repeats = true
	}
	if h.self != nil && p.MoreObjects {
		h.self.selectsWidely = true
	}
	if p.Object == 0 || p.Operation.IsLock() {
		return
	}
	u := useOf(p.Object, p.Sending)
	if p.ByTimer {
		h.note(u.opposite(), peer{h.who, p.Backtrace, true})
	}
	if p.Waker == 0 {
		return
	}
	if l := h.lineAt(p.Backtrace); l.waiters > 0 {
		l.wokenFrom, l.longest = p.WakerBacktrace, max(l.longest, p.Blocked)
		if waker := h.find(p.Waker); waker != nil {
			l.wakers = lists.AddOnce(l.wakers, waker, remembered)
		}
	}
	if p.ByClose {
		return
	}
	// A Fact tells of the receiver that frees a sender, but none of a sender that hands its value over.
	h.did(h.who, u, p.Backtrace)
	if !p.Sending {
		h.did(p.Waker, u.opposite(), p.WakerBacktrace)
	}
}

func (h *historian) fact(f *trace.Fact) {
	switch f.Kind {
	case trace.Put:
		if f.Other == 0 { // else the sender's own Wait tells of it
			h.did(h.who, useOf(f.Object, true), f.Backtrace)
		}
	case trace.Took:
		h.did(h.who, useOf(f.Object, false), f.Backtrace)
	case trace.AlsoAwaited:
		h.note(useOf(f.Object, f.Flag).opposite(), peer{h.who, h.waitedAt, true})
	case trace.Unfollowed:
		if _, awaited := h.accounts[f.Object]; awaited {
			h.accounts[f.Object] = &account{}
		}
	case trace.Unlocked:
		if f.Other != 0 {
			h.lineAt(f.Backtrace).passedOn = true
		}
	case trace.Ran, trace.Made, trace.Wrote, trace.Read, trace.Told, trace.Heard:
	}
}

// did notes that a goroutine has sent, received, or woken or been woken by another.
func (h *historian) did(id uint64, u use, at trace.BacktraceID) {
	g := h.self
	if id != h.who {
		g = h.find(id)
	}
	if g != nil && !g.Operation.IsLock() && g.awaits(u) {
		g.served = true
	}
	h.noteErrand(id, g, u, at)
	h.note(u.opposite(), peer{id: id, at: at})
	if a, awaited := h.accounts[u.object()]; awaited {
		if a == nil {
			a = &account{balances: map[uint64]balance{}}
			h.accounts[u.object()] = a
		}
		a.add(id, u.sending(), at)
	}
}

// note remembers a peer for those who wait for a use.
func (h *historian) note(u use, p peer) {
	all, awaited := h.peers[u]
	if !awaited {
		return
	}
	if all == nil {
		all = new(peers)
		h.peers[u] = all
	}
	if i := slices.IndexFunc(all.living, func(known peer) bool { return known.id == p.id }); i >= 0 {
		if !p.gaveUp {
			all.living[i] = p
		}
		return
	}
	if p.id == all.ended.id && p.gaveUp {
		return
	}
	all.several = all.several || len(all.living) > 0 || all.ended.id != 0 && all.ended.id != p.id
	switch g := h.find(p.id); {
	case g == nil:
		all.ended = p
	case len(all.living) < remembered:
		all.living = append(all.living, p)
	case !g.isBlocked():
		all.busy = true
	}
}

// quitter returns a peer that selected on one of g's channels, took another case and has moved on, if no other has used that channel.
func (d *diagnosis) quitter(g *goroutine) *peer {
	for u := range g.uses {
		all := d.peers[u]
		switch {
		case all == nil || all.several || g.served || g.MoreObjects:
		case all.ended.gaveUp:
			return &all.ended
		case len(all.living) == 1 && all.living[0].gaveUp && d.hasLeft(d.find(all.living[0].id), d.functionAt(all.living[0].at)):
			return &all.living[0]
		}
	}
	return nil
}

// isService reports whether several goroutines have been on the other side of one of g's channels.
func (d *diagnosis) isService(g *goroutine) bool {
	for u := range g.uses {
		if all := d.peers[u]; all != nil && all.several {
			return true
		}
	}
	return false
}

// lostChild returns the child that g started from a function that it is still in, if that has ended without waking it.
func (d *diagnosis) lostChild(g *goroutine) *child {
	if c := g.lastChild; c != nil && !g.served && d.hasEnded(c.id) && c.starter == d.functionAt(g.Backtrace) {
		return c
	}
	return nil
}
