//go:build linux

package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/views"
)

// A naiveLock is an RWMutex that knows its owners. Actors count from 1.
type naiveLock struct {
	writer  int // it has the lock, or waits for the readers
	readers []int
	waiters int
}

// naiveLocks is a model of who owns what, and of who waits for whom.
type naiveLocks struct {
	locks  [3]naiveLock
	waits  map[int]func() []int // by actor: its holders
	ended  map[int]bool
	script strings.Builder
}

// draw lets an actor do something at random. Only a lock that nobody waits for is released, since Go does not promise who is next.
func (n *naiveLocks) draw(random *rand.Rand, actor, firstLock int) {
	number := random.IntN(len(n.locks))
	l, verb := &n.locks[number], ""
	writer := func() []int { return []int{l.writer} }
	switch choice := random.IntN(12); {
	case choice == 0:
		verb, n.ended[actor] = "end", true
	case choice < 7 && l.waiters == 0 && l.writer != 0: // perhaps another actor's
		verb, l.writer = "Unlock", 0
	case choice < 7 && l.waiters == 0 && slices.Contains(l.readers, actor):
		at := slices.Index(l.readers, actor)
		verb, l.readers = "RUnlock", slices.Delete(l.readers, at, at+1)
	case l.writer != 0:
		verb, n.waits[actor] = []string{"Lock", "RLock"}[choice%2], writer
		l.waiters++
	case choice%2 == 0 && len(l.readers) < 2:
		verb, l.readers = "RLock", append(l.readers, actor)
	default:
		if verb, l.writer = "Lock", actor; len(l.readers) > 0 {
			n.waits[actor] = func() []int { return l.readers }
			l.waiters++
		}
	}
	fmt.Fprintln(&n.script, actor, verb, firstLock+number)
}

// reach returns all whom an actor waits for, directly or not.
func (n *naiveLocks) reach(actor int, seen map[int]bool) map[int]bool {
	if holders := n.waits[actor]; holders != nil {
		for _, holder := range holders() {
			if !seen[holder] {
				seen[holder] = true
				n.reach(holder, seen)
			}
		}
	}
	return seen
}

func (n *naiveLocks) isOnCycle(actor int) bool { return n.reach(actor, map[int]bool{})[actor] }

func (n *naiveLocks) isDoomed(actor int) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(n.reach(actor, map[int]bool{}))), func(other int) bool { return n.ended[other] || n.isOnCycle(other) })
}

// holdersOf leaves out those that have ended if any lives, as reports do.
func (n *naiveLocks) holdersOf(actor int) []int {
	all := n.waits[actor]()
	if living := slices.DeleteFunc(slices.Clone(all), func(other int) bool { return n.ended[other] }); len(living) > 0 {
		return living
	}
	return all
}

// Real goroutines follow random scripts, and the report must agree with the model.
func checkAgainstNaiveLocks(t *testing.T, binary string) {
	const worlds, actors, steps = 40, 4, 14
	var models []*naiveLocks
	var script strings.Builder
	for world := range worlds {
		n, random := &naiveLocks{waits: map[int]func() []int{}, ended: map[int]bool{}}, rand.New(rand.NewPCG(1, uint64(world)))
		for range steps {
			if actor := 1 + world*actors + random.IntN(actors); n.waits[actor] == nil && !n.ended[actor] {
				n.draw(random, actor, world*len(n.locks))
			}
		}
		models = append(models, n)
		script.WriteString(n.script.String())
	}
	r := prepareRecording(t, "GOMAXPROCS=1", binary, "script")
	r.Stdin = strings.NewReader(script.String())
	if err := r.Run(); err != nil {
		t.Fatal(err, &r.stderr)
	}
	ids := map[int]uint64{}
	for line := range strings.Lines(r.stdout.String()) {
		var actor int
		var id uint64
		if _, err := fmt.Sscan(line, &actor, &id); err != nil {
			t.Fatal(err)
		}
		ids[actor] = id
	}
	found, verdicts := activitiesOf(r.report(views.Options{}).Report), map[model.Stuck]int{}
	for _, n := range models {
		for actor := range n.waits {
			got, holders := found[ids[actor]], n.holdersOf(actor)
			verdicts[got.Stuck]++
			right := len(got.Holders) == len(holders) && (got.Stuck != "") == n.isDoomed(actor) && got.Stuck != model.Leak &&
				(got.Stuck != model.Deadlock || n.isOnCycle(actor)) && (got.Stuck != model.Abandoned || n.ended[holders[0]])
			for _, holder := range holders {
				right = right && slices.ContainsFunc(got.Holders, func(h model.Holder) bool { return h.Goroutine == ids[holder] && h.Ended == n.ended[holder] })
			}
			if !right {
				t.Errorf("actor %d waits for %v, and is %q behind %+v, after:\n%s", actor, holders, got.Stuck, got.Holders, &n.script)
			}
		}
	}
	if len(verdicts) != 4 {
		t.Errorf("the scripts lead only to %v", verdicts)
	}
}
