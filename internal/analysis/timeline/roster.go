package timeline

import (
	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
)

// maxOwnPreviews is how many goroutines of all groups may have previews of their own, if they are not chosen.
const maxOwnPreviews = 1024

type goroutineKey struct {
	process int
	id      uint64
}

// bit says where the goroutine is in a set that holds 64 goroutines under each key.
func (k goroutineKey) bit() (word goroutineKey, bit uint64) {
	return goroutineKey{k.process, k.id / 64}, 1 << (k.id % 64)
}

type groupKey struct {
	process int
	origin  model.Origin
}

// A who is a goroutine in a sketch.
type who struct {
	id, parent uint64
	group      int32 // in roster.groups, which has its process
	track      int32 // set by a layout
}

// A roster knows the groups of a sketch, and which goroutines have previews of their own:
// those that are chosen, or if that is nil the first of each group that need some.
type roster struct {
	groups   []Group
	index    map[groupKey]int32
	members  map[goroutineKey]*[64]int32 // one more than each goroutine's group, by id/64
	enrolled int
	chosen   map[goroutineKey]int64
	perGroup int           // how many of a group may have previews of their own,
	owners   map[int32]int // and how many have
	own      map[goroutineKey]who
	sharing  map[goroutineKey]uint64 // a bit for each goroutine that was refused, by id/64
}

func newRoster(perGroup int) *roster {
	return &roster{
		index: map[groupKey]int32{}, members: map[goroutineKey]*[64]int32{}, perGroup: perGroup, owners: map[int32]int{},
		own: map[goroutineKey]who{}, sharing: map[goroutineKey]uint64{},
	}
}

func (r *roster) identify(process int, g trace.Goroutine, time int64) who {
	return who{g.ID, g.Parent, r.join(Group{Process: process, Origin: calls.OriginOf(g.Origin), start: time}), 0}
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
		r.enrolled++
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

// previewOwner returns the goroutine's id, or 0 for its group's shared track.
func (r *roster) previewOwner(w who) uint64 {
	key := r.keyOf(w)
	if _, owns := r.own[key]; owns {
		return w.id
	}
	if _, chosen := r.chosen[key]; chosen || r.chosen == nil && r.owners[w.group] < r.perGroup && len(r.own) < maxOwnPreviews {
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
