package advise

import (
	"cmp"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
)

// A log does not know what refers to an object. But a map or a slice that keeps ever more has to grow too, at the line that adds to it.

// containerKind says whether the live objects of a stack are the storage of a large map or slice, or is empty.
func containerKind(stack *model.Stack) string {
	// A map is made of tables with up to 1,024 slots, and a slice of one array.
	const leastBytes, leastTable, mostArrays = 64 << 10, 4 << 10, 4
	if stack.At == nil || stack.At.Standard || stack.Live.Value < leastBytes {
		return ""
	}
	callees := stack.Frames[:slices.Index(stack.Frames, stack.At)]
	for _, frame := range callees {
		switch {
		case strings.HasPrefix(frame.Function, "runtime.mapassign") && stack.Live.Value >= leastTable*stack.LiveObjects:
			return "map"
		case frame.Function == "runtime.growslice" && stack.LiveObjects <= mostArrays && frame == callees[len(callees)-1]:
			return "slice"
		}
	}
	return ""
}

// growsAlong returns the backtraces whose live bytes rose while those of some places did. They had
// some before the places reached three quarters of their last size, and gained half since those had a third.
func (d *dataset) growsAlong(places map[model.Place]bool) map[*trace.Backtrace]bool {
	censuses := d.source.Censuses
	sizes := make([]int64, len(censuses))
	for i, census := range censuses {
		for _, r := range census.Residents {
			if places[placeOf(d.source.Backtrace(r.Backtrace).At)] {
				sizes[i] += r.Bytes
			}
		}
	}
	before := func(size int64) map[trace.BacktraceID]int64 {
		bytes := map[trace.BacktraceID]int64{}
		for _, r := range censuses[max(0, slices.IndexFunc(sizes, func(s int64) bool { return s > size })-1)].Residents {
			bytes[r.Backtrace] += r.Bytes
		}
		return bytes
	}
	last := len(censuses) - 1
	early, late, grows := before(sizes[last]/3), before(sizes[last]*3/4), map[*trace.Backtrace]bool{}
	for _, r := range censuses[last].Residents {
		grows[d.source.Backtrace(r.Backtrace)] = late[r.Backtrace] > 0 && 2*r.Bytes > 3*early[r.Backtrace]
	}
	return grows
}

// containerRecords are the maps and slices that grow under the same calls as the growing lines, the nearest to those first.
func containerRecords(d *dataset) starlark.Value {
	growing, under := map[model.Place]bool{}, map[string]int64{}
	for _, line := range d.report.Lines {
		growing[line.Place] = line.Growth != nil
	}
	for _, stack := range d.stacks() {
		if stack.Live.Value > 0 && growing[placeOf(stack.At)] {
			for _, frame := range stack.Frames[max(0, slices.Index(stack.Frames, stack.At)):] {
				under[frame.Function] += stack.Live.Value
			}
		}
	}
	delete(under, "runtime.goexit") // which all goroutines are under
	type container struct {
		at              model.Place
		kind            string
		bytes, nearness int64
	}
	var all []container
	grows := d.growsAlong(growing)
	for _, stack := range d.stacks() {
		c := container{at: placeOf(stack.At), kind: containerKind(&stack), bytes: stack.Live.Value}
		if c.kind == "" || !grows[stack.Backtrace] {
			continue
		}
		for _, frame := range stack.Frames {
			c.nearness += under[frame.Function]
		}
		if c.nearness > 0 {
			all = append(all, c)
		}
	}
	slices.SortStableFunc(all, func(a, b container) int {
		return cmp.Or(cmp.Compare(b.nearness, a.nearness), cmp.Compare(b.bytes, a.bytes))
	})
	return listOf(all, func(c container) starlark.Value {
		return record("container", starlark.StringDict{"at": d.placeRecord(c.at), "kind": starlark.String(c.kind), "live_bytes": integer(c.bytes)})
	})
}
