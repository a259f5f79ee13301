package stuck

import (
	"strings"

	"github.com/instrument/instrument/internal/read/trace"
)

// hope is a graph whose edges lead from a possible waker to its waiter. The first nodes are the
// goroutines. The others stand for groups, so that n waiters and m wakers take n+m edges.
type hope struct {
	needs []int32 // how many more of its wakers must have hope, for the node to have it
	first []int32 // its first edge, from 1
	edges []edge
	wide  int32 // stands for those who may come back to a select whose channels are not all listed; 0 if there are none
}

type edge struct{ waiter, next int32 }

func (h *hope) node(needs int) int32 {
	h.needs, h.first = append(h.needs, int32(needs)), append(h.first, 0)
	return int32(len(h.needs) - 1)
}

func (h *hope) link(waker, waiter int32) {
	h.edges = append(h.edges, edge{waiter, h.first[waker]})
	h.first[waker] = int32(len(h.edges))
}

// grant stands for a waker that certainly has hope.
func (h *hope) grant(waiter int32) { h.needs[waiter]-- }

func (h *hope) has(node int32) bool { return h.needs[node] <= 0 }

func (h *hope) spread() {
	var pending []int32
	for node := range int32(len(h.needs)) {
		if h.has(node) {
			pending = append(pending, node)
		}
	}
	for len(pending) > 0 {
		node := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		for i := h.first[node]; i != 0; i = h.edges[i-1].next {
			if waiter := h.edges[i-1].waiter; h.needs[waiter] == 1 {
				h.needs[waiter], pending = 0, append(pending, waiter)
			} else {
				h.needs[waiter]--
			}
		}
	}
}

// spreadHope finds the goroutines that nobody is left to wake.
func (d *diagnosis) spreadHope() {
	n := len(d.goroutines) // room for the usual number of nodes and edges spares a crowd the copies of growing lists
	h := &hope{needs: make([]int32, 0, n+n/8), first: make([]int32, 0, n+n/8), edges: make([]edge, 0, 4*n)}
	for range d.goroutines {
		h.node(1)
	}
	d.linkReceivers(h)
	for _, all := range d.holders {
		d.linkHolders(h, all)
	}
	for i := range d.goroutines {
		if g := &d.goroutines[i]; g.selectsWidely && !g.MoreObjects && (!d.Ended || !g.isMain()) {
			if h.wide == 0 {
				h.wide = h.node(1)
			}
			h.link(g.index, h.wide)
		}
	}
	for i := range d.goroutines {
		d.linkWakers(h, &d.goroutines[i])
	}
	for i := range d.goroutines {
		g := &d.goroutines[i]
		for _, f := range [...]family{d.siblingsOf(g), {parent: g.parent}} {
			if node := d.families[f].node; node != 0 {
				if h.link(g.index, node); !g.isRoutine() {
					h.link(g.index, node+1)
				}
			}
		}
	}
	h.spread()
	for i := range d.goroutines {
		g := &d.goroutines[i]
		g.hopeless = g.isBlocked() && (d.Deadlocked || !h.has(g.index))
	}
}

func (d *diagnosis) linkHolders(h *hope, all *holders) {
	if all.node = h.node(1); all.readers && !all.unlisted {
		h.needs[all.node] = int32(len(all.list))
	}
	if len(all.list) == 0 || !d.trustsHolders(all) {
		h.needs[all.node] = 0
		return
	}
	for i := range all.list {
		switch one := &all.list[i]; {
		case d.lineAt(one.taken).passedOn:
			h.grant(all.node)
		case one.goroutine == nil: // it may have left the release to a goroutine that it started, or sent to
			d.linkFamily(h, d.familyOf(one.id, d.functionAt(one.taken)), all.node, false)
			d.linkErrand(h, one.id, all.node)
		case d.wentOn(all, one):
			d.linkErrand(h, one.id, all.node)
		default:
			h.link(one.index, all.node)
		}
	}
}

// trustsHolders allows for a log that was read while it changed, and for a Mutex that serves as a signal between goroutines.
func (d *diagnosis) trustsHolders(all *holders) bool {
	switch {
	case all.slots || all.unlisted || d.HoldersUnsure:
		return d.isSettled(all.waiter)
	case d.Live || d.Snapshot || !d.knowsPast:
		return d.Deadlocked || d.age(all.waiter) >= moment
	}
	return true
}

func (d *diagnosis) linkFamily(h *hope, f family, waiter int32, ignoresRoutines bool) {
	r, exists := d.families[f]
	if !exists {
		return
	}
	if r.node == 0 {
		r.node = h.node(1)
		h.node(1)
		d.families[f] = r
	}
	if ignoresRoutines {
		h.link(r.node+1, waiter)
	} else {
		h.link(r.node, waiter)
	}
}

func (d *diagnosis) linkWakers(h *hope, g *goroutine) {
	all := d.holdersOf(g)
	switch {
	case !g.isBlocked():
		h.grant(g.index)
	case g.Operation == trace.OnNothing:
	case g.Operation.IsLock():
		h.link(all.node, g.index)
	case !d.isSettled(g), d.isLibrarys(g) && !d.joins(g):
		h.grant(g.index)
	case all != nil:
		h.link(all.node, g.index)
	case d.isUsual(g), g.MoreObjects && (g.isRoutine() || g.sends() || !d.isPile(g)):
		h.grant(g.index)
	default:
		d.linkPeers(h, g)
	}
}

// isUsual reports whether a wait at g's line has ended after about as long as any there has lasted
// so far. So it is with a context's deadline, whose timer the log does not show.
func (d *diagnosis) isUsual(g *goroutine) bool {
	l := d.lineAt(g.Backtrace)
	return l.oldest <= l.longest+l.longest/4 && !g.isRoutine() && !g.sends()
}

// linkPeers is for a wait whose waker can only be inferred.
func (d *diagnosis) linkPeers(h *hope, g *goroutine) {
	quitter, hasPeers := d.quitter(g), false
	for u := range g.uses {
		all := d.peers[u]
		if all == nil {
			continue
		}
		if all.busy || all.ended.id != 0 && !d.hasEnded(all.ended.id) {
			h.grant(g.index)
		}
		for i := range all.living {
			if p := &all.living[i]; p != quitter && p.id != g.Goroutine.ID {
				h.link(d.find(p.id).index, g.index)
				hasPeers = true
			}
		}
	}
	if h.wide != 0 && !d.isPile(g) {
		h.link(h.wide, g.index)
	}
	if quitter != nil {
		return
	}
	for _, waker := range d.lineAt(g.Backtrace).wakers {
		h.link(waker.index, g.index)
	}
	d.linkFamily(h, childrenOf(g), g.index, false)
	if !g.sends() {
		d.linkErrand(h, g.Goroutine.ID, g.index)
	}
	if hasPeers && !d.joins(g) || d.joinsStranded(g) || g.isMain() || g.isTest() && d.waitingFrame(g).Package != "testing" {
		return
	}
	// What holds others up, or piles up, for long is not excused by a relative who minds its own business.
	glaring := (g.wanted || d.isPile(g)) && (d.Ended || d.age(g) >= patience)
	d.linkFamily(h, d.siblingsOf(g), g.index, glaring && starter(g.Goroutine) == "main.main")
	switch parent := d.find(g.parent); {
	case parent == nil:
		if !d.hasEnded(g.parent) {
			h.grant(g.index)
		}
	case !d.hasDeserted(parent, g, glaring):
		h.link(parent.index, g.index)
	}
}

// joinsStranded reports whether g waits on a WaitGroup where it started a child whose receiver has ended. No other relative will help it.
func (d *diagnosis) joinsStranded(g *goroutine) bool {
	if g.Operation != trace.OnWaitGroup {
		return false
	}
	for child := range d.members(childrenOf(g)) {
		if child.sends() && d.endedPeer(child) != nil && hasFunction(d.Backtrace(g.Backtrace), starter(child.Goroutine)) {
			return true
		}
	}
	return false
}

// hasDeserted reports whether a living parent is unlikely to wake its child.
func (d *diagnosis) hasDeserted(parent, g *goroutine, glaring bool) bool {
	function := starter(g.Goroutine)
	if d.Ended && parent.isMain() { // which has ended the process
		return glaring && (function == "main.main" || !d.isOpenInMain(function)) || d.hasLeft(parent, function) && !strings.Contains(function, ".init")
	}
	return glaring && (d.hasLeft(parent, function) || parent.isMain() && !parent.isBlocked() && parent.State != trace.Running && g.wanted)
}

// isPile reports whether many goroutines wait at g's line, and do not look like a pool of workers.
func (d *diagnosis) isPile(g *goroutine) bool {
	l := d.lineAt(g.Backtrace)
	switch {
	case l.waiters < pileSize || l.service:
		return false
	case g.sends():
		return true
	case len(l.objects) < pileSize: // workers share their queue
		return false
	case len(l.parents) == pileSize:
		return true
	}
	unserved := l.wokenFrom == 0 && d.knowsPast && starter(g.Goroutine) != "main.main" && !d.mayBeLoop(g)
	return !g.isRoutine() && (unserved || l.oldest-l.youngest > max(moment, d.Elapsed/4))
}

// mayBeLoop reports whether a wait has the form of a worker's that has had no job yet: a select, or a range over a channel.
func (d *diagnosis) mayBeLoop(g *goroutine) bool {
	return g.Operation == trace.OnSelect || hasFunction(d.Backtrace(g.Backtrace), "runtime.chanrecv2")
}
