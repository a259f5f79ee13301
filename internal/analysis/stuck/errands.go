package stuck

import "github.com/instrument/instrument/internal/read/trace"

// A goroutine that is still busy with a value from a channel may yet answer the sender, or release a lock that came with it.

// errands are the latest uses of channels.
type errands struct {
	sent     map[uint64]trace.Object // by the living, and by the keys of senders
	received map[*goroutine]receipt
	senders  map[uint64]uint64 // the ended holders of locks, each with its parent
	nodes    map[trace.Object]int32
}

type receipt struct {
	channel trace.Object
	at      trace.BacktraceID
}

func (d *diagnosis) newErrands() errands {
	e := errands{sent: map[uint64]trace.Object{}, received: map[*goroutine]receipt{}, senders: map[uint64]uint64{}, nodes: map[trace.Object]int32{}}
	for _, lock := range d.LeftLocks {
		e.senders[lock.Goroutine.ID] = 0
	}
	return e
}

// noteErrand takes a use of a channel. The goroutine is nil if it has ended.
func (d *diagnosis) noteErrand(id uint64, g *goroutine, u use, at trace.BacktraceID) {
	if _, leftLock := d.errands.senders[id]; u.sending() && (g != nil || leftLock) {
		d.errands.sent[id] = u.object()
	} else if !u.sending() && g != nil {
		d.errands.received[g] = receipt{u.object(), at}
	}
}

// linkReceivers gives a node to each channel that has a busy receiver. What goes to
// the main goroutine, or to the parent of an ended holder, is a result and no errand.
func (d *diagnosis) linkReceivers(h *hope) {
	returned := map[receiver]bool{}
	for id, parent := range d.errands.senders {
		returned[receiver{parent, d.errands.sent[id]}] = true
	}
	for g, last := range d.errands.received {
		isBack := g.State != trace.Running && g.Backtrace == last.at || g.awaits(useOf(last.channel, false))
		if isBack || g.isMain() || returned[receiver{g.Goroutine.ID, last.channel}] {
			continue
		}
		if d.errands.nodes[last.channel] == 0 {
			d.errands.nodes[last.channel] = h.node(1)
		}
		h.link(g.index, d.errands.nodes[last.channel])
	}
}

type receiver struct {
	id      uint64
	channel trace.Object
}

// linkErrand lets a waiter hope for those who are busy with what the sender last sent.
func (d *diagnosis) linkErrand(h *hope, sender uint64, waiter int32) {
	if node := d.errands.nodes[d.errands.sent[sender]]; node != 0 {
		h.link(node, waiter)
	}
}
