package rows

import (
	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/read/trace"
)

// A collector makes the rows of one log. It follows all events, since ids and
// transactions depend on hidden calls too, and visits those that are kept.
type collector struct {
	sel    *calls.Selection
	source *calls.Source
	base   int64         // to add to an event's number
	all    *transactions // nil unless they are followed across goroutines
	visit  func(*Row) error
	// keepsRoots visits the root of a transaction even if it is hidden.
	keepsRoots bool

	stacks calls.PerStack[[]frame]
	latest int64 // the number of the last event that had one
	row    Row
}

// A frame is an open call.
type frame struct {
	id int64
	owner
	inRoot     bool
	hasMessage bool
	message    string

	// received is the longest work that a Receive has begun directly in the call.
	// If the call proves to be for that work, it and its early messages are part of it.
	received  *claim
	receives  int
	hasCalled bool // before its first Receive
	early     []Row
}

// maxEarly is more messages than a selector puts before a receive on entry.
const maxEarly = 16

// An owner is the transaction that a row belongs to. The zero owner is none.
type owner struct {
	transaction, order int64
	depth              int32 // of the outermost calls of its branch on this goroutine
	handover           Handover
}

func (c *collector) collect(in *calls.Stretch) (err error) {
	stack, kept := c.stacks.Of(in.Stack), in.Kept
	for i := range in.Events {
		s := &in.Events[i]
		switch {
		case s.IsEntry():
			c.latest, *stack = s.Number, append(*stack, frame{})
			c.open(in.ID, *stack, s)
		case !s.IsExit():
			c.latest = s.Number
			if s.Kind == trace.Receive && c.all != nil && s.Depth > 0 {
				c.noteReceive(in.ID, &(*stack)[s.Depth-1], s)
			}
		}
		// The filter may have held back entries and notes from earlier stretches, but never an exit.
		for ; len(kept) > 0 && !kept[0].IsExit() && kept[0].Number <= c.latest && err == nil; kept = kept[1:] {
			if note := &kept[0]; note.Kind == trace.Message {
				err = c.message(in, (*stack)[:note.Depth], note)
			}
		}
		if err == nil && s.IsExit() {
			if len(kept) > 0 && isSameExit(&kept[0], s) {
				kept, err = kept[1:], c.call(in, *stack, s)
			} else if call := &(*stack)[s.Depth]; c.keepsRoots && call.id == call.transaction {
				err = c.call(in, *stack, s)
			}
			*stack = (*stack)[:s.Depth]
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func isSameExit(a, b *calls.Event) bool {
	return a.IsExit() && a.Time == b.Time && a.Start == b.Start && a.Depth == b.Depth && a.Site == b.Site
}

// open fills in the frame on top of the stack.
func (c *collector) open(goroutine uint64, stack []frame, s *calls.Event) {
	call := &stack[s.Depth]
	call.id = c.base + s.Number
	if s.Depth > 0 && stack[s.Depth-1].receives == 0 {
		stack[s.Depth-1].hasCalled = true
	}
	switch n := s.Depth - 1; {
	case n >= 0 && stack[n].inRoot:
		call.owner, call.inRoot = stack[n].owner, true
	case c.sel.Traits[s.Site].Root || len(c.sel.Roots) == 0:
		call.owner, call.inRoot = owner{transaction: call.id, depth: s.Depth}, true
		if c.all == nil {
			break
		}
		var nested bool
		if call.order, nested = c.all.begin(call.id); nested {
			call.owner = c.all.claimAt(c.key(goroutine), s.Time, s.Depth).owner
		} else if call.order == 0 {
			call.owner = owner{}
		}
	case c.all != nil:
		call.owner = c.all.claimAt(c.key(goroutine), s.Time, s.Depth).owner
	}
}

func (c *collector) key(goroutine uint64) int64 { return keyOf(c.source.Index, goroutine) }

func (c *collector) noteReceive(goroutine uint64, call *frame, s *calls.Event) {
	work := c.all.claimAt(c.key(goroutine), s.Time, s.Depth)
	if call.receives++; call.inRoot || work.from != s.Time || work.depth != s.Depth-1 {
		return
	}
	if call.received == nil || work.to-work.from >= call.received.to-call.received.from {
		call.received = &work
	}
}

func (c *collector) message(in *calls.Stretch, around []frame, s *calls.Event) error {
	c.row = Row{Facts{IsMessage: true, ID: c.base + s.Number, Start: s.Time, End: s.Time}, in.KeptNotes[s.Other].Text}
	c.place(in, s)
	var call frame
	if n := len(around) - 1; n >= 0 {
		if !around[n].hasMessage {
			around[n].message, around[n].hasMessage = c.row.Text, true
		}
		call = around[n]
	}
	if c.row.Parent = call.id; c.all != nil && !call.inRoot {
		call.owner = c.all.claimAt(c.key(in.ID), s.Time, s.Depth).owner
		if n := len(around) - 1; n >= 0 && call.transaction == 0 && call.received == nil && len(call.early) < maxEarly {
			around[n].early = append(call.early, c.row)
		}
	}
	return c.emit(&c.row, &call.owner)
}

// isFor reports whether a call that ends was made for the work that it received: it
// received that on entry, however short it was, or that was most of its time.
func (call *frame) isFor(work *claim, exit *calls.Event, u *calls.Usage) bool {
	awaited := u != nil && u.Waits[trace.Channel]+u.Waits[trace.Sync]+u.Waits[trace.Network]+u.Waits[trace.Sleep] > 0
	return call.receives == 1 && !call.hasCalled && !awaited || 2*(min(work.to, exit.Time)-work.from) >= exit.Time-exit.Start
}

func (c *collector) call(in *calls.Stretch, stack []frame, s *calls.Event) error {
	call := &stack[s.Depth]
	if work := call.received; work != nil && call.isFor(work, s, in.Usage(s)) {
		call.owner = work.owner
		for i := range call.early {
			if err := c.emit(&call.early[i], &call.owner); err != nil {
				return err
			}
		}
	}
	row := &c.row
	*row = Row{}
	row.ID, row.LastID, row.Text, row.Partial, row.Outcome = call.id, c.base+c.latest, call.message, s.Partial(), s.Outcome()
	row.Start, row.End, row.Duration, row.Self = s.Start, s.Time, s.Total, s.Self
	if c.place(in, s); s.Depth > 0 {
		row.Parent = stack[s.Depth-1].id
	}
	row.States[trace.Running] = s.Self
	if u := in.Usage(s); u != nil {
		row.States, row.SelfAllocs, row.Total, row.Longest = u.Waits, u.Self, u.Total, u.Longest
		row.States[trace.Running] = s.Self - u.Waited()
	}
	return c.emit(row, &call.owner)
}

func (c *collector) place(in *calls.Stretch, s *calls.Event) {
	c.row.Process, c.row.Goroutine, c.row.Site, c.row.Depth = int32(c.source.Index), in.ID, s.Site, s.Depth
}

func (c *collector) emit(row *Row, o *owner) error {
	if c.all != nil {
		level := int(row.Depth - o.depth)
		if row.IsMessage {
			level--
		}
		if o.transaction == 0 || c.sel.Depth != 0 && level >= c.sel.Depth {
			return nil
		}
	}
	row.Transaction, row.Order, row.Handover = o.transaction, o.order, o.handover
	return c.visit(row)
}
