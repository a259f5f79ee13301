package timeline

import (
	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/read/trace"
)

// maxOwnPreviews is how many goroutines of all groups may have previews of their own in a sketch.
const maxOwnPreviews = 1024

// A who is a goroutine in a sketch.
type who struct {
	id, parent uint64
	group      int32 // in roster.groups, which has its process
}

// A roster knows the groups of a sketch, and which goroutines have previews of their own: the first that need some.
type roster struct {
	groups  []Group
	index   map[groupKey]int32
	members map[goroutineKey]*[64]int32 // one more than each goroutine's group, by id/64
	quota   int                         // for each group
	owners  map[int32]int
	own     map[goroutineKey]who
	sharing map[goroutineKey]uint64 // a bit for each goroutine that was refused, by id/64
}

func newRoster(quota int) *roster {
	return &roster{
		index: map[groupKey]int32{}, members: map[goroutineKey]*[64]int32{}, quota: quota, owners: map[int32]int{},
		own: map[goroutineKey]who{}, sharing: map[goroutineKey]uint64{},
	}
}

func (r *roster) identify(process int, g trace.Goroutine, time int64) who {
	return who{g.ID, g.Parent, r.join(Group{Process: process, Origin: calls.OriginOf(g.Origin), start: time})}
}

// join returns the number of a group that is like g.
func (r *roster) join(g Group) int32 {
	key := g.key()
	at, known := r.index[key]
	if !known {
		at = int32(len(r.groups))
		r.index[key], r.groups = at, append(r.groups, Group{Process: g.Process, Origin: g.Origin, start: g.start})
	}
	r.groups[at].start = min(r.groups[at].start, g.start)
	return at
}

// enroll counts a goroutine in its group, once.
func (r *roster) enroll(w who) {
	word, _ := r.keyOf(w).bit()
	if r.members[word] == nil {
		r.members[word] = new([64]int32)
	}
	if member := &r.members[word][w.id%64]; *member == 0 {
		*member = w.group + 1
		r.groups[w.group].Goroutines++
	}
}

func (r *roster) groupOf(key goroutineKey) (group int32, known bool) {
	if word, _ := key.bit(); r.members[word] != nil {
		group = r.members[word][key.id%64]
	}
	return group - 1, group > 0
}

func (g *Group) key() groupKey {
	if g.Origin == nil {
		return groupKey{process: g.Process}
	}
	return groupKey{g.Process, *g.Origin}
}

func (r *roster) keyOf(w who) goroutineKey { return goroutineKey{r.groups[w.group].Process, w.id} }

// previewLane returns the goroutine's id, or 0 for its group's shared lane.
func (r *roster) previewLane(w who) uint64 {
	key := r.keyOf(w)
	if _, owns := r.own[key]; owns {
		return w.id
	}
	if r.owners[w.group] < r.quota && len(r.own) < maxOwnPreviews {
		r.own[key] = w
		r.owners[w.group]++
		return w.id
	}
	word, bit := key.bit()
	r.sharing[word] |= bit
	return 0
}

func (r *roster) shares(key goroutineKey) bool {
	word, bit := key.bit()
	return r.sharing[word]&bit != 0
}
