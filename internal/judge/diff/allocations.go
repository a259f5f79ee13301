package diff

import (
	"fmt"
	"math"
	"slices"

	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/table"
)

// Some allocations are chance. The runtime makes a few objects for whoever first needs one, such as
// a timer or a thread. A sync.Pool is filled anew on each P, and after a collection. So
// less than this is no change, unless it is exact.
const (
	leastAllocs     = 16
	allocsPerRefill = 4
	leastBytes      = 8 << 10
	leastAllocShare = 0.01
	largestPooled   = 32 << 10 // as io.Copy's buffers are

	// What a round sets up is shared among its iterations, however many they are.
	leastAllocsOfEach, leastBytesOfEach = 0.1, 8

	// manyCalls is how many calls it takes for an object in each to be no chance.
	manyCalls = 8

	// tinyBlock is billed in full to the first of the small objects that share it.
	tinyBlock = 16
)

// refills is how often, at most, a pool may have had to be filled in one run.
func (p *pair) refills() (most float64) {
	for _, process := range p.processes() {
		most = max(most, float64(process.GC.Cycles)+float64(process.Procs))
	}
	return most
}

// judgeAllocations says which of a row's differences are more than chance.
func (p *pair) judgeAllocations(allocs, bytes, calls *Change, rows int) {
	if allocs == nil || bytes == nil {
		return
	}
	allocs.floor = max((leastAllocs+allocsPerRefill*p.refills())/p.typical, leastAllocShare*allocs.Old.Median)
	bytes.floor = max(leastBytes/p.typical, leastAllocShare*bytes.Old.Median)
	if p.uneven {
		allocs.floor, bytes.floor = max(allocs.floor, leastAllocsOfEach), max(bytes.floor, leastBytesOfEach)
	}
	allocs.judgeCount(rows)
	bytes.judgeCount(rows)
	if !calls.Significant && p.splitsExplain(allocs, bytes) {
		allocs.floor, bytes.floor = max(allocs.floor, math.Abs(allocs.delta())), max(bytes.floor, math.Abs(bytes.delta()))
		allocs.Significant, bytes.Significant = false, false
		return
	}
	allocs.Significant = allocs.Significant && (math.Abs(allocs.delta()) >= allocs.floor || p.isExact(allocs, calls) || differsInEachCall(allocs, calls, p.typical))
	together := allocs.delta()*bytes.delta() > 0
	if together && !allocs.Significant {
		bytes.floor = max(bytes.floor, min(largestPooled*math.Abs(allocs.delta()), largestPooled*(p.refills()+1)/p.typical))
	}
	// Sizes are multiples of 8, so those of a few chance objects often divide evenly among the calls.
	byChance := together && !allocs.Significant && !p.uneven
	bytes.Significant = bytes.Significant && (math.Abs(bytes.delta()) > bytes.floor || !byChance && p.isExact(bytes, calls) ||
		together && allocs.Significant && math.Abs(bytes.delta()) >= leastAllocShare*bytes.Old.Median)
}

// isExact reports whether a difference is too regular for chance: the same in
// every one of several runs, or the same whole number in each of many calls.
func (p *pair) isExact(c, calls *Change) bool {
	if p.isSteady(c) {
		return true
	}
	if min(calls.Old.Median, calls.New.Median)*p.typical < manyCalls {
		return false
	}
	each := c.New.Median/calls.New.Median - c.Old.Median/calls.Old.Median
	slack := 1e-9
	if p.uneven {
		slack = 0.01
	}
	return math.Round(each)*c.delta() > 0 && math.Abs(each-math.Round(each)) < slack ||
		calls.Significant && math.Abs(each) < slack
}

// differsInEachCall reports whether each of several runs differs from every run of the other side by about an
// object or more for each of many calls. That need not be whole, since a pool may add a few objects to either side.
func differsInEachCall(allocs, calls *Change, units float64) bool {
	each := max(calls.Old.Median, calls.New.Median)
	if !allocs.hasEnoughRuns() || each*units < manyCalls {
		return false
	}
	gap := max(slices.Min(allocs.after)-slices.Max(allocs.before), slices.Min(allocs.before)-slices.Max(allocs.after))
	return gap >= 0.75*each
}

// isSteady reports whether each side has several runs, which all agree.
func (p *pair) isSteady(c *Change) bool {
	agree := func(values []float64) bool { return len(values) >= MinRuns && slices.Min(values) == slices.Max(values) }
	return !p.uneven && agree(c.before) && agree(c.after)
}

func (p *pair) excessAllocs(row *Row, bound Bound) string {
	return p.excessAllocated(row, bound, "allocations", table.Count, selfAllocs)
}

func (p *pair) excessBytes(row *Row, bound Bound) string {
	// A block may only have passed to this function from another, which leaves the sum as it was.
	if rise := row.SelfBytes.delta(); row.SelfAllocs != nil && row.SelfAllocs.delta() <= 0 && rise <= tinyBlock*row.SelfAllocs.New.Median && p.sum(selfBytes) < rise/2 {
		return ""
	}
	return p.excessAllocated(row, bound, "bytes allocated", table.Bytes, selfBytes)
}

// excessAllocated lets a new function have what the others no longer allocate, since moving code is no regression.
func (p *pair) excessAllocated(row *Row, bound Bound, figure string, kind table.Kind, of func(*Row) *Change) string {
	c := of(row)
	if c == nil || !bound.exceededBy(c) {
		return ""
	}
	if row.Status != Appeared {
		return figure + " " + c.describe(kind, bound) + row.inOtherCalls()
	}
	var added, freed float64
	for _, other := range p.functions {
		if freed += max(0, -of(other).delta()); other.Status == Appeared {
			added += of(other).delta()
		}
	}
	if freed > 0 && added <= freed*(1+float64(bound))+c.floor {
		return ""
	}
	return fmt.Sprintf("newly called: %s 0 -> %s", figure, c.spell(kind, c.New.Median))
}

// sum adds up the change in a figure over all functions.
func (p *pair) sum(of func(*Row) *Change) float64 {
	return lists.Sum(p.functions, func(r *Row) float64 { return of(r).delta() })
}

func selfAllocs(r *Row) *Change { return r.SelfAllocs }
func selfBytes(r *Row) *Change  { return r.SelfBytes }
