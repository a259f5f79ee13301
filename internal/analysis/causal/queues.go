package causal

import (
	"math"
	"slices"
)

// MaxQueued is how many Sends may await their Receives. Each keeps its request in memory.
const MaxQueued = 1 << 18

// queues are the Sends that a follower has settled, and that no Receive has taken.
type queues struct {
	backlog backlog[sending]
	queued  int
	// forgotten counts, for a key that is sent often, the Sends ahead of those in the backlog.
	forgotten map[string]int
	// pairsUntil is the start of the next gap, in which any Send may have been received.
	pairsUntil int64
}

type sending struct {
	End
	owner *Request
}

func (f *follower) settleSend(m *moment) {
	f.forgetAcrossGap(m.Time)
	owner := f.ownerOf(m.scope)
	if owner != nil {
		owner.sends++
	}
	f.backlog.send(m.key, sending{m.End, owner})
	if f.queued++; f.queued > f.maxQueued {
		f.forgetOlderHalf()
	}
}

func (f *follower) settleReceive(w *work) {
	f.forgetAcrossGap(w.received.Time)
	if ahead := f.forgotten[w.key]; ahead > 0 {
		if f.forgotten[w.key]--; ahead == 1 {
			delete(f.forgotten, w.key)
		}
		return
	}
	sent, ok := f.backlog.receive(w.key)
	if !ok {
		return
	}
	if f.queued--; sent.owner != nil {
		w.sent, w.owner = sent.End, sent.owner
		sent.owner.sends, sent.owner.works = sent.owner.sends-1, sent.owner.works+1
		*f.scopes.Change(int64(w.scope)) = scope{owner: sent.owner.Serial, sent: sent.End}
	}
}

func (f *follower) forgetAcrossGap(now int64) {
	if now > f.pairsUntil {
		f.forgetAll()
		f.pairsUntil = f.gaps.wholeUntil(now)
	}
}

func (f *follower) forgetAll() {
	f.forgetUntil(math.MaxInt64)
	clear(f.forgotten)
}

func (f *follower) forgetOlderHalf() {
	times := make([]int64, 0, f.queued)
	for _, waiting := range f.backlog {
		for _, sent := range waiting {
			times = append(times, sent.Time)
		}
	}
	slices.Sort(times)
	f.forgetUntil(times[len(times)/2])
}

func (f *follower) forgetUntil(time int64) {
	for key, waiting := range f.backlog {
		n := 0
		for ; n < len(waiting) && waiting[n].Time <= time; n++ {
			if r := waiting[n].owner; r != nil {
				if r.sends--; r.wanted {
					f.unreceived++
				}
				f.release(r)
			}
		}
		if n == 0 {
			continue
		}
		if f.queued -= n; len(waiting) > 1 || f.forgotten[key] > 0 {
			f.forgotten[key] += n
		}
		if f.backlog[key] = slices.Clone(waiting[n:]); n == len(waiting) {
			delete(f.backlog, key)
		}
	}
}
