package causal

import (
	"maps"
	"math"
)

// A request that waits behind a thousand others has all their work on its path, and
// so has each of those. Digests keep that work from being walked a thousand times.

const (
	leastDigested   = 5  // the level of the shortest block that gets a digest
	maxDigestDepth  = 32 // of digests that are being made at once
	maxDigestedKeys = 1 << 19
)

// A digest is the path through a block: the segments after one's skip, up to itself.
// It is the same for every request that waits meanwhile, but for those whose Sends it receives.
type digest struct {
	to      int64
	steps   []keyTime
	senders serials
}

type keyTime struct {
	key  int32
	time int64
}

// serials is a range that holds those of some requests.
type serials struct{ least, most int64 }

func noSerials() serials { return serials{math.MaxInt64, 0} }

func (s *serials) include(more serials) {
	s.least, s.most = min(s.least, more.least), max(s.most, more.most)
}

type digests struct {
	byLast  map[int64]digest // by the segment that ends the block
	keys    int              // in all
	sweepAt int              // when to drop those that are too old
	tallies []tally          // spare ones
	depth   int
}

// skipBlock adds the block that a segment ends, if it lies between two times. It returns where the walk goes on.
func (f *follower) skipBlock(id uint64, at, from, to int64) (next, rest int64, skipped bool) {
	s := f.segments.At(at)
	if next = s.skip; s.level < f.leastDigested || next == 0 || s.to != to || f.digests.depth == maxDigestDepth {
		return 0, 0, false
	}
	if rest = f.segments.At(next).to; rest < from {
		return 0, 0, false
	}
	d, known := f.digests.byLast[at]
	if !known {
		d = f.digest(id, at)
		f.digests.keep(at, d, f.floor)
	}
	if d.senders.least <= f.sendsOf && f.sendsOf <= d.senders.most {
		return 0, 0, false
	}
	for _, step := range d.steps {
		f.times.add(step.key, step.time)
		f.stalls = 0
	}
	f.senders.include(d.senders)
	return next, rest, true
}

// digest walks a block as if for no request.
func (f *follower) digest(id uint64, at int64) digest {
	outer, all := f.tracker, &f.digests
	f.tracker = tracker{senders: noSerials(), shares: true}
	if n := len(all.tallies) - 1; n >= 0 {
		f.times, all.tallies = all.tallies[n], all.tallies[:n]
	}
	all.depth++
	last := *f.segments.At(at)
	f.walkWhole(id, at)
	for at = last.previous; at > last.skip; {
		s := f.segments.At(at)
		previous := s.previous
		if next, _, skipped := f.skipBlock(id, at, always, s.to); skipped {
			previous = next
		} else {
			f.walkWhole(id, at)
		}
		at = previous
	}
	d := digest{last.to, make([]keyTime, len(f.times.keys)), f.senders}
	for i, key := range f.times.keys {
		d.steps[i] = keyTime{key, f.times.sums[key]}
	}
	f.times.clear()
	f.tracker, all.tallies, all.depth = outer, append(all.tallies, f.times), all.depth-1
	return d
}

func (f *follower) walkWhole(id uint64, at int64) {
	switch s := *f.segments.At(at); s.kind {
	case woken:
		f.walk(uint64(s.detail), f.wakerOf(at), s.from, s.to, s.key.name())
	case receiving:
		f.isOwnSend(scopeID(s.detail), id) // which notes the sender
		fallthrough
	case plain, returning:
		f.emit(id, s.key, s.from, s.to)
	}
}

func (all *digests) keep(at int64, d digest, floor int64) {
	if all.keys += 1 + len(d.steps); all.keys > all.sweepAt {
		all.keys = 0
		maps.DeleteFunc(all.byLast, func(_ int64, d digest) bool {
			needless := d.to < floor || all.keys > maxDigestedKeys/2
			if !needless {
				all.keys += 1 + len(d.steps)
			}
			return needless
		})
		all.sweepAt = 2*all.keys + 1<<12
	}
	all.byLast[at] = d
}
