package totals

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/read/trace"
)

// censuses returns those in the window. A census does not know which goroutine or call allocated.
func (b *backtraceCosts) censuses() []trace.Census {
	return lists.Where(b.source.Censuses, func(c trace.Census) bool { return !b.narrowed && b.covers(c.Time) })
}

// addResidents adds what was alive at the last of the censuses, and at the largest.
func (b *backtraceCosts) addResidents(censuses []trace.Census) model.Heap {
	last := censuses[len(censuses)-1]
	peak := slices.MaxFunc(censuses, func(a, b trace.Census) int { return cmp.Compare(liveBytes(a)+a.StackBytes, liveBytes(b)+b.StackBytes) })
	for _, r := range last.Residents {
		b.at(r.Backtrace).Add(&model.Costs{Live: model.Measured(r.Bytes), LiveObjects: r.Objects})
	}
	for _, r := range peak.Residents {
		b.at(r.Backtrace).Add(&model.Costs{Peak: model.Measured(r.Bytes), PeakObjects: r.Objects})
	}
	describe := func(c trace.Census) model.Census {
		return model.Census{Time: c.Time + b.source.Offset, Cycle: c.Cycle, Bytes: liveBytes(c), Marked: c.Marked, StackBytes: c.StackBytes}
	}
	return model.Heap{Process: b.source.Index, Last: describe(last), Peak: describe(peak)}
}

func liveBytes(c trace.Census) int64 {
	return lists.Sum(c.Residents, func(r trace.Residents) int64 { return r.Bytes })
}

// goroutineStacks are those at the end of the logs, so a report of some calls, or of an earlier time, has none.
func goroutineStacks(sel *calls.Selection) (stacks []model.GoroutineStacks) {
	if len(sel.Roots) > 0 || sel.To != 0 {
		return nil
	}
	index := map[model.Location]int{}
	for _, s := range sel.Sources {
		for _, a := range s.Activities {
			if a.StackBytes == 0 || !sel.Chooses(a.Goroutine.ID) {
				continue
			}
			var at model.Location
			if origin := s.InProgram(a.Goroutine).Origin; origin != nil {
				at = model.Location(cmp.Or(origin.AskedBy, origin.Location))
			}
			if _, ok := index[at]; !ok {
				index[at], stacks = len(stacks), append(stacks, model.GoroutineStacks{Origin: at})
			}
			stacks[index[at]].Goroutines++
			stacks[index[at]].Bytes += int64(a.StackBytes)
		}
	}
	slices.SortFunc(stacks, func(a, b model.GoroutineStacks) int {
		return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), strings.Compare(a.Origin.Function, b.Origin.Function), a.Origin.Line-b.Origin.Line)
	})
	return stacks
}

// growingPlaces returns the places whose live bytes grow over the censuses.
func growingPlaces(s *calls.Source, censuses []trace.Census) map[model.Place]*model.Growth {
	series, places := map[model.Place][]int64{}, map[trace.BacktraceID]model.Place{}
	for i, census := range censuses {
		for _, r := range census.Residents {
			place, known := places[r.Backtrace]
			if !known {
				place = s.PlaceOf(r.Backtrace)
				places[r.Backtrace] = place
			}
			if series[place] == nil {
				series[place] = make([]int64, len(censuses))
			}
			series[place][i] += r.Bytes
		}
	}
	growing := map[model.Place]*model.Growth{}
	for place, bytes := range series {
		if growth := growthOf(censuses, bytes); growth != nil {
			growing[place] = growth
		}
	}
	return growing
}

const (
	leastRises = 3 // one or two may be a table that is built in steps
	// A place has levelled off if it has not risen for levelCycles collections, and for levelFactor times
	// its longest pause between two rises. A map that doubles rests twice as long each time.
	levelCycles = 3
	levelFactor = 2.5
)

// growthOf takes a place's live bytes at each census. It returns nil unless they have risen
// several times since they last fell to half, each time beyond noise, and have not levelled off.
func growthOf(censuses []trace.Census, bytes []int64) *model.Growth {
	// The number of samples varies by about its square root, and three times that is rare.
	exceeds := func(i, j int) bool {
		unit := float64(max(censuses[i].Unit, censuses[j].Unit))
		return float64(bytes[i]-bytes[j]) > 3*math.Sqrt(unit*float64(bytes[i]+bytes[j]))
	}
	start, level, rises, longest := 0, 0, 0, int64(0)
	for i := 1; i < len(bytes); i++ {
		switch {
		case exceeds(i, level):
			level, rises, longest = i, rises+1, max(longest, censuses[i].Time-censuses[level].Time)
		case bytes[i] == 0, bytes[i] < bytes[level]/2 && exceeds(level, i):
			start, level, rises, longest = i, i, 0, 0
		}
	}
	end := len(bytes) - 1
	if rises < leastRises || bytes[end] < bytes[level]*3/4 {
		return nil
	}
	first, risen, last := &censuses[start], &censuses[level], &censuses[end]
	if last.Cycle-risen.Cycle >= levelCycles && float64(last.Time-risen.Time) > levelFactor*float64(longest) {
		return nil
	}
	// A cache that nears its size ever more slowly gains next to nothing in the later half of the time.
	middle := start
	for censuses[middle+1].Time < (first.Time+last.Time)/2 {
		middle++
	}
	if !exceeds(end, middle) {
		return nil
	}
	// What has been as large before, and was freed, is a batch and not a leak.
	if start > 0 && slices.Max(bytes[:start]) > bytes[end]/2 {
		return nil
	}
	return &model.Growth{From: bytes[start], To: bytes[end], Duration: last.Time - first.Time, Collections: last.Cycle - first.Cycle}
}
