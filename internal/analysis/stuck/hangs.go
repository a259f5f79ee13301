package stuck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
)

// maxMembers is the most goroutines of a cycle that a Hang lists.
const maxMembers = 6

// A signature is the same for the cases of one Hang.
type signature struct {
	kind  model.Stuck
	at    *trace.Place
	cycle string
}

// A group is the cases of one Hang.
type group struct {
	model.Hang
	oldest  *goroutine // the root of the oldest case
	victims map[*trace.Place]int64
	locks   map[*holders]bool // each abandoned lock is one case, however many wait for it
}

func (d *diagnosis) hangs() []model.Hang {
	var groups []*group
	bySignature, ofRoot := map[signature]*group{}, make([]*group, len(d.goroutines))
	for i := range d.goroutines {
		root := &d.goroutines[i]
		if root.root != root || d.verdict(root) == "" {
			continue
		}
		key := d.signatureOf(root)
		if bySignature[key] == nil {
			bySignature[key] = &group{Hang: model.Hang{Process: d.Index, PID: d.PID, Kind: key.kind}, victims: map[*trace.Place]int64{}, locks: map[*holders]bool{}}
			groups = append(groups, bySignature[key])
		}
		ofRoot[i] = bySignature[key]
		d.addCase(ofRoot[i], root)
	}
	for i := range d.goroutines {
		g := &d.goroutines[i]
		switch verdict := d.verdict(g); verdict {
		case "":
		case model.Behind:
			ofRoot[g.root.index].victims[d.LockFrame(g.Backtrace)]++
		case model.Deadlock, model.Abandoned, model.Leak:
			ofRoot[g.root.index].Goroutines++
			ofRoot[g.root.index].StackBytes += int64(g.StackBytes)
		}
	}
	hangs := make([]model.Hang, len(groups))
	for i, group := range groups {
		hangs[i] = d.finish(group)
	}
	return hangs
}

// cycle yields the members of a root's cycle, or else the root alone.
func (g *goroutine) cycle(yield func(*goroutine) bool) {
	for member := g; yield(member) && g.onCycle && member.culprit != g; {
		member = member.culprit
	}
}

func (d *diagnosis) signatureOf(root *goroutine) signature {
	key := signature{kind: d.verdict(root)}
	switch key.kind {
	case model.Abandoned:
		key.at = d.LockFrame(d.holdersOf(root).culprit.taken)
	case model.Deadlock:
		var lines []string
		for member := range root.cycle {
			lines = append(lines, fmt.Sprintf("%p", d.LockFrame(member.Backtrace)))
		}
		slices.Sort(lines)
		key.cycle = strings.Join(slices.Compact(lines), "")
	case model.Leak, model.Behind:
		key.at = d.LockFrame(root.Backtrace)
	}
	return key
}

func (d *diagnosis) addCase(to *group, root *goroutine) {
	if to.Kind == model.Abandoned {
		all := d.holdersOf(root)
		if to.locks[all] {
			return
		}
		if to.locks[all] = true; all.waiter.hopeless {
			root = all.waiter
		}
	}
	var since int64
	for member := range root.cycle {
		since = max(since, member.Since)
	}
	if to.Cases++; to.oldest == nil || d.Elapsed-since > to.For {
		to.oldest, to.For = root, d.Elapsed-since
	}
	for quarter := range to.Growth {
		if since <= d.Elapsed/4*int64(quarter+1) || quarter == len(to.Growth)-1 {
			to.Growth[quarter]++
		}
	}
}

func (d *diagnosis) finish(from *group) model.Hang {
	h, root := from.Hang, from.oldest
	for at, count := range from.victims {
		h.Behind = append(h.Behind, model.Victims{At: model.PlaceOf(at, d.MainPackage), Goroutines: count})
	}
	slices.SortFunc(h.Behind, func(a, b model.Victims) int {
		return cmp.Or(cmp.Compare(b.Goroutines, a.Goroutines), strings.Compare(a.At.String(), b.At.String()))
	})
	root = d.headOf(root)
	h.Proven = h.Kind != model.Leak && !d.HoldersUnsure || h.Kind == model.Leak && (d.Deadlocked || root.Operation == trace.OnNothing)
	for member := range root.cycle {
		if h.Kind != model.Leak && !member.Operation.IsLock() || d.isGuessedHolder(member) || h.Kind == model.Abandoned && d.holdersOf(member).culprit.goroutine != nil {
			h.Proven = false
		}
		if len(h.Members) < maxMembers {
			h.Members = append(h.Members, model.HangMember{
				Goroutine: member.Goroutine.ID, Origin: calls.OriginOf(d.InProgram(member.Goroutine).Origin), At: d.LockPlaceOf(member.Backtrace), WaitsFor: d.awaitedBy(member),
			})
		}
	}
	if h.Cause = h.Members[0].At; d.holdersOf(root) != nil && h.Members[0].WaitsFor.At != (model.Place{}) {
		h.Cause = h.Members[0].WaitsFor.At
	}
	d.word(&h, root)
	return h
}

// headOf chooses the member of a cycle to tell of first: a reader that takes its lock
// again, or else one that waits on a channel with a lock in hand, or else the oldest.
func (d *diagnosis) headOf(root *goroutine) *goroutine {
	rank := func(g *goroutine) int {
		switch {
		case readsAgain(g) != nil:
			return 2
		case g.wanted && !g.Operation.IsLock():
			return 1
		case d.isGuessedHolder(g): // there is no line to name for what it waits for
			return -1
		}
		return 0
	}
	head := root
	for member := range root.cycle {
		if cmp.Or(rank(member)-rank(head), cmp.Compare(head.Goroutine.ID, member.Goroutine.ID)) > 0 {
			head = member
		}
	}
	return head
}

// readsAgain returns the read lock that g has and waits for, or nil.
func readsAgain(g *goroutine) *trace.Hold {
	for i, hold := range g.Holds() {
		if g.Operation == trace.OnWriter && hold.Shared && hold.Lock == g.Object {
			return &g.Holds()[i]
		}
	}
	return nil
}

// awaitedBy returns the holder of what g waits for, or who was meant to wake it, or nil.
func (d *diagnosis) awaitedBy(g *goroutine) *model.Holder {
	if all := d.holdersOf(g); all != nil {
		one := all.culprit.describe(d.Source, all.readers)
		return &one
	}
	p := cmp.Or(d.quitter(g), d.hopelessPeer(g), d.endedPeer(g))
	switch {
	case g.culprit != nil && g.guessed:
		return &model.Holder{Goroutine: g.culprit.Goroutine.ID}
	case p != nil:
		return &model.Holder{Goroutine: p.id, At: d.LockPlaceOf(p.at), Ended: d.hasEnded(p.id)}
	case d.lostChild(g) != nil:
		return &model.Holder{Goroutine: g.lastChild.id, Ended: true}
	case d.hasEnded(g.parent):
		return &model.Holder{Goroutine: g.parent, Ended: true}
	}
	return nil
}

func (d *diagnosis) endedPeer(g *goroutine) *peer {
	for u := range g.uses {
		if all := d.peers[u]; all != nil && all.ended.id != 0 {
			return &all.ended
		}
	}
	return nil
}
