package timeline

import (
	"cmp"
	"slices"
)

// arrange puts everything in the order that it is drawn in: by group, lane, row and time.
func (b *builder) arrange() {
	groupAt := reorder(b.groups, func(x, y *Group) int {
		return cmp.Or(cmp.Compare(x.Process, y.Process), cmp.Compare(x.rank(), y.rank()), cmp.Compare(x.start, y.start))
	})
	for i := range b.lanes {
		b.lanes[i].group = groupAt[b.lanes[i].group]
		b.groups[b.lanes[i].group].Lanes++
	}
	laneAt := reorder(b.lanes, func(x, y *lane) int {
		return cmp.Or(cmp.Compare(x.group, y.group), cmp.Compare(x.id, y.id))
	})
	move := func(lane *int32, rows int32) {
		*lane = laneAt[*lane]
		b.lanes[*lane].rows = max(b.lanes[*lane].rows, rows, 1)
	}
	for i := range b.calls {
		move(&b.calls[i].lane, b.calls[i].level+1)
	}
	for i := range b.previews.all {
		move(&b.previews.all[i].lane, b.previews.all[i].level+1)
	}
	for i := range b.marks {
		move(&b.marks[i].lane, b.marks[i].level)
	}
	for i := range b.waits {
		move(&b.waits[i].lane, 1)
	}
	for _, l := range b.lanes {
		b.groups[l.group].Levels = max(b.groups[l.group].Levels, int(l.rows))
	}
	sortPreviews(b.previews.all, b.lanes)
	slices.SortFunc(b.waits, func(x, y wait) int {
		return cmp.Or(cmp.Compare(x.lane, y.lane), cmp.Compare(x.start, y.start), cmp.Compare(x.state, y.state))
	})
	markAt := reorder(b.marks, func(x, y *mark) int { return cmp.Compare(x.lane, y.lane) })
	for i, h := range b.handoffs {
		b.handoffs[i] = handoff{markAt[h.tail], markAt[h.head]}
	}
	slices.SortFunc(b.handoffs, func(x, y handoff) int {
		return cmp.Or(cmp.Compare(b.marks[x.head].time, b.marks[y.head].time), cmp.Compare(x.head, y.head))
	})
	for i, s := range b.starts {
		b.starts[i].tail, b.starts[i].head = laneAt[s.tail], laneAt[s.head]
	}
	slices.SortFunc(b.starts, func(x, y start) int { return cmp.Compare(x.head, y.head) })
}

// sortPreviews first deals them out to their rows, in place. One sort of them all took a third of a wide picture's time.
func sortPreviews(all []preview, lanes []lane) {
	firstRow := make([]int32, len(lanes)+1)
	for i, l := range lanes {
		firstRow[i+1] = firstRow[i] + l.rows
	}
	rowOf := func(p *preview) int32 { return firstRow[p.lane] + p.level }
	bounds := make([]int32, firstRow[len(lanes)]+1)
	for i := range all {
		bounds[rowOf(&all[i])+1]++
	}
	for row := range bounds[1:] {
		bounds[row+1] += bounds[row]
	}
	// Each keeps its order in its row, which is nearly that of time.
	places := make([]int32, len(all))
	for i := range all {
		row := rowOf(&all[i])
		places[i] = bounds[row]
		bounds[row]++
	}
	permute(all, places)
	var from int32
	for _, to := range bounds[:len(bounds)-1] {
		slices.SortFunc(all[from:to], func(x, y preview) int {
			if x.start != y.start {
				return cmp.Compare(x.start, y.start)
			}
			return cmp.Compare(x.site, y.site)
		})
		from = to
	}
}

// rank puts the main goroutine first, and then the busy groups.
func (g *Group) rank() int {
	switch {
	case g.Origin == nil:
		return 0
	case g.busy:
		return 1
	}
	return 2
}

// markBusy finds the groups that made a twentieth of the calls, if there are more groups than
// fit a screen. A server starts its idle helpers first, which would push its work out of sight.
func markBusy(groups []Group) {
	const fitAScreen = 8
	var all int64
	for _, g := range groups {
		all += g.calls
	}
	for i := range groups {
		groups[i].busy = len(groups) > fitAScreen && 20*groups[i].calls >= all
	}
}

// reorder is a stable sort that also says where each item went.
func reorder[T any](items []T, compare func(a, b *T) int) (at []int32) {
	order := make([]int32, len(items))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(compare(&items[a], &items[b]), cmp.Compare(a, b)) })
	at = make([]int32, len(items))
	for to, from := range order {
		at[from] = int32(to)
	}
	copy(order, at)
	permute(items, order)
	return at
}

// permute moves each item to its place, and uses up the places. Swapping needs no second copy of the items.
func permute[T any](items []T, places []int32) {
	for i := range items {
		for to := places[i]; int(to) != i; to = places[i] {
			items[i], items[to] = items[to], items[i]
			places[i], places[to] = places[to], places[i]
		}
	}
}
