package stuck

import (
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
)

// blame follows each hopeless goroutine to a root, and marks those that are to be reported.
func (d *diagnosis) blame() {
	for _, all := range d.holders {
		all.culprit = d.worstHolder(all)
	}
	for i := range d.goroutines {
		if g := &d.goroutines[i]; g.hopeless {
			g.culprit, g.guessed = d.culpritOf(g)
		}
	}
	order := d.findRoots()
	for _, g := range order {
		if d.isSymptom(g) || g.root == g && d.isClosedCycle(g) {
			for ; g != nil && !g.reported; g = g.culprit {
				g.reported = true
			}
		}
	}
	for _, g := range order {
		if g.culprit != nil && g.culprit.reported && (!g.guessed || d.joins(g)) && !d.isIdleWorker(g) {
			g.reported = true
		}
	}
}

// isClosedCycle reports whether each on a root's cycle waits for just one thing, which only the next has ever given it.
func (d *diagnosis) isClosedCycle(root *goroutine) bool {
	for g := range root.cycle {
		if !g.onCycle || g.guessed || g.Operation == trace.OnSelect || d.isService(g) || d.isLibrarys(g) {
			return false
		}
	}
	return d.knowsPast
}

// isIdleWorker reports whether g shares its queue with others, or is fed by several: no one goroutine keeps it waiting.
func (d *diagnosis) isIdleWorker(g *goroutine) bool {
	return d.holdersOf(g) == nil && !g.sends() && g.served && d.isService(g)
}

// worstHolder returns one that will never let go, or nil. One that is blocked itself may close a cycle, so it comes first.
func (d *diagnosis) worstHolder(all *holders) (worst *holder) {
	for i := range all.list {
		one := &all.list[i]
		gone := one.goroutine == nil || d.wentOn(all, one)
		switch {
		case (all.slots || all.unlisted) && gone:
			return one
		case !gone && one.hopeless && (worst == nil || worst.goroutine == nil || !worst.Operation.IsLock() && one.Operation.IsLock()):
			worst = one
		case gone && worst == nil:
			worst = one
		}
	}
	return worst
}

// isAbandoned reports whether what g waits for has lost its holder.
func (d *diagnosis) isAbandoned(g *goroutine) bool {
	all := d.holdersOf(g)
	if all == nil || all.culprit == nil || all.culprit.goroutine == g {
		return false
	}
	one := all.culprit
	// A holder that has come back for a lock is on a cycle, wherever it took this one.
	return one.goroutine == nil || d.wentOn(all, one) && (!one.hopeless || !one.Operation.IsLock())
}

// culpritOf returns the hopeless goroutine that g waits for, or nil if g is a root.
func (d *diagnosis) culpritOf(g *goroutine) (_ *goroutine, guessed bool) {
	if all := d.holdersOf(g); all != nil {
		if all.culprit == nil || d.isAbandoned(g) {
			return nil, false
		}
		return all.culprit.goroutine, false
	}
	if g.Operation == trace.OnNothing || d.quitter(g) != nil {
		return nil, false
	}
	if p := d.hopelessPeer(g); p != nil {
		return d.find(p.id), false
	}
	if waiter := d.shutOut(g); waiter != nil {
		return waiter, true
	}
	var best *goroutine
	wakes := d.functionAt(d.lineAt(g.Backtrace).wokenFrom)
	for relative := range d.kin(g) {
		isChild := relative.parent == g.Goroutine.ID
		switch {
		case !relative.hopeless || relative.Backtrace == g.Backtrace && !isChild:
		case wakes != "" && hasFunction(d.Backtrace(relative.Backtrace), wakes):
			return relative, true
		case d.joins(g) && (isChild || !d.joins(relative) && relative.Goroutine.ID != g.parent),
			relative.Operation.IsLock() && !g.wanted && (isChild || len(d.lineAt(g.Backtrace).objects) < pileSize), isChild && !g.sends() && !relative.isRoutine() && d.lostChild(g) == nil:
			if best == nil || !d.isTelling(best) && d.isTelling(relative) {
				best = relative
			}
		}
	}
	// A goroutine that was started for one piece of work often hands its result to a sibling of its parent.
	if parent := d.find(g.parent); best == nil && parent != nil && wakes != "" {
		for uncle := range d.members(d.siblingsOf(parent)) {
			if uncle.hopeless && hasFunction(d.Backtrace(uncle.Backtrace), wakes) {
				return uncle, true
			}
		}
	}
	return best, true
}

// isTelling reports whether a wait is more than a worker's for its next job.
func (d *diagnosis) isTelling(g *goroutine) bool { return g.sends() || d.holdersOf(g) != nil }

// hopelessPeer prefers a peer that is held up to one that is idle.
func (d *diagnosis) hopelessPeer(g *goroutine) (best *peer) {
	for u := range g.uses {
		all := d.peers[u]
		for i := 0; all != nil && i < len(all.living); i++ {
			if other := d.find(all.living[i].id); other != g && other.hopeless && (best == nil || other.Operation.IsLock()) {
				best = &all.living[i]
			}
		}
	}
	return best
}

// shutOut returns a goroutine that waits for a lock of g's, and that is likely to be the one that g waits for.
func (d *diagnosis) shutOut(g *goroutine) *goroutine {
	for _, hold := range g.Holds() {
		all := d.holders[resource{hold.Lock, hold.Shared}]
		if all == nil {
			continue
		}
		for relative := range d.kin(g) {
			if relative.hopeless && d.holdersOf(relative) == all && relative.Backtrace != g.Backtrace && !d.takesAt(relative, hold) {
				return relative
			}
		}
		if all.waiter.hopeless && d.areKin(g, all.waiter) && !d.takesAt(all.waiter, hold) {
			return all.waiter
		}
	}
	return nil
}

// takesAt reports whether a waiter is only the next to run the holder's own code.
func (d *diagnosis) takesAt(waiter *goroutine, hold trace.Hold) bool {
	return d.LockFrame(waiter.Backtrace) == d.LockFrame(hold.Taken)
}

// findRoots returns the hopeless goroutines, each after its culprit unless they are on a cycle.
func (d *diagnosis) findRoots() (order []*goroutine) {
	var chain []*goroutine
	order = make([]*goroutine, 0, len(d.goroutines))
	onChain := new(goroutine) // stands as the root of those whose own is being sought
	for i := range d.goroutines {
		g := &d.goroutines[i]
		for chain = chain[:0]; g != nil && g.hopeless && g.root == nil; g = g.culprit {
			g.root, chain = onChain, append(chain, g)
		}
		if len(chain) == 0 {
			continue
		}
		root := chain[len(chain)-1]
		if g != nil && g.root == onChain {
			for root = g; !g.onCycle; g = g.culprit {
				g.onCycle = true
			}
		} else if g != nil && g.root != nil {
			root = g.root
		}
		for j := len(chain) - 1; j >= 0; j-- {
			chain[j].root, order = root, append(order, chain[j])
		}
	}
	return order
}

// isSymptom reports whether a hopeless wait cannot be mere idleness.
func (d *diagnosis) isSymptom(g *goroutine) bool {
	frames := d.Backtrace(g.Backtrace).Frames
	switch {
	case d.holdersOf(g) != nil:
		return true
	case d.Deadlocked && g.isMain():
		return true
	case d.isLibrarys(g) || g.isMain():
		return false
	case g.Operation == trace.OnNothing: // "select {}" is how a goroutine stays on purpose
		return len(frames) > 0 && !hasFunction(d.Backtrace(g.Backtrace), "runtime.block") && d.isSettled(g) && d.lineAt(g.Backtrace).waiters >= pileSize || g.isTest() && !d.Ended
	case g.isTest():
		return !d.Ended
	case d.isPile(g) || d.quitter(g) != nil:
		return true
	case g.sends() && d.knowsPast:
		return !g.served || !d.isService(g) && g.Operation == trace.OnSend
	case g.sends():
		return !g.isRoutine()
	case g.Operation == trace.OnWaitGroup:
		return g.culprit == nil && d.knowsPast
	}
	return g.Operation == trace.OnReceive && d.lostChild(g) != nil
}

func (d *diagnosis) verdict(g *goroutine) model.Stuck {
	switch {
	case !g.reported || d.isUnexplained(g.root):
		return ""
	case g.onCycle:
		return model.Deadlock
	case d.isAbandoned(g):
		return model.Abandoned
	case g.culprit == nil:
		return model.Leak
	}
	return model.Behind
}

// isUnexplained reports whether a root waits for a lock whose holder is not known, or for tests that are not stuck.
func (d *diagnosis) isUnexplained(root *goroutine) bool {
	return root.culprit == nil && !d.isAbandoned(root) && (d.holdersOf(root) != nil || d.waitingFrame(root).Package == "testing")
}
