package logs

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// A bound is a limit of the shift that a host's clock needed, at a time since its start.
type bound struct{ time, shift int64 }

// bounds come from the bytes that the host read, and from those that it wrote.
type bounds struct{ lower, upper []bound }

func boundsOf(h, other *host) bounds {
	start := alignedStart(h.first()).UnixNano()
	between := func(own, others *byteTimes) (all []bound) {
		for hash, time := range own.times {
			if there := others.times[hash]; time != 0 && there != 0 {
				all = append(all, bound{time - start, there - time})
			}
		}
		return all
	}
	return bounds{between(&h.read, &other.written), between(&h.written, &other.read)}
}

// least and most bound the shift at the start, if that grows by a share of the time since.
func (all bounds) least(drift float64) int64 {
	least := int64(math.MinInt64)
	for _, b := range all.lower {
		least = max(least, b.shift-int64(drift*float64(b.time)))
	}
	return least
}

func (all bounds) most(drift float64) int64 {
	most := int64(math.MaxInt64)
	for _, b := range all.upper {
		most = min(most, b.shift-int64(drift*float64(b.time)))
	}
	return most
}

// withoutStrays drops the bounds that are far beyond the median of their kind.
func (all bounds) withoutStrays() bounds {
	const far = int64(time.Second)
	median := func(some []bound) int64 {
		slices.SortFunc(some, func(a, b bound) int { return cmp.Compare(a.shift, b.shift) })
		return some[len(some)/2].shift
	}
	highest, lowest := median(all.lower)+far, median(all.upper)-far
	return bounds{
		slices.DeleteFunc(all.lower, func(b bound) bool { return b.shift > highest }),
		slices.DeleteFunc(all.upper, func(b bound) bool { return b.shift < lowest }),
	}
}

// drift is for bounds that contradict each other. It returns the one that leaves the most room between
// them, or 0 if none mends half of the contradiction. The room has one peak, which a search by thirds finds.
func (all bounds) drift() float64 {
	const steepest = 1e-3 // Linux corrects a clock by up to half of this
	room := func(drift float64) int64 { return all.most(drift) - all.least(drift) }
	low, high := -steepest, steepest
	for high-low > 1e-10 {
		if third := (high - low) / 3; room(low+third) < room(high-third) {
			low += third
		} else {
			high -= third
		}
	}
	if room(0) >= 0 || room(low) < room(0)/2 {
		return 0
	}
	return low
}

// doubt returns how far a shift may be off. A clock that wanders narrows the bounds of the whole, so each part of the time counts too.
func (all bounds) doubt(shift int64) (doubt int64) {
	const count, fewest = 8, 8
	byTime := func(a, b bound) int { return cmp.Compare(a.time, b.time) }
	first, last := slices.MinFunc(all.lower, byTime).time, slices.MaxFunc(all.lower, byTime).time
	var parts [count]bounds
	partAt := func(time int64) *bounds { return &parts[min(max(0, time-first)/(1+(last-first)/count), count-1)] }
	for _, b := range all.lower {
		partAt(b.time).lower = append(partAt(b.time).lower, b)
	}
	for _, b := range all.upper {
		partAt(b.time).upper = append(partAt(b.time).upper, b)
	}
	for i, part := range append([]bounds{all}, parts[:]...) {
		if i == 0 || min(len(part.lower), len(part.upper)) >= fewest {
			below, above := shift-part.least(0), part.most(0)-shift
			doubt = max(doubt, below, above, -2*below, -2*above) // beyond a bound, the bytes' own way is still to add
		}
	}
	return doubt
}
