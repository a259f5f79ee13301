package timeline

import (
	"cmp"
	"slices"
	"sort"
)

// arrange puts everything in the order that it is drawn in: by group, track, row and time.
func (l *layout) arrange() {
	groupAt := reorder(l.groups, func(x, y *Group) int {
		return cmp.Or(cmp.Compare(x.Process, y.Process), cmp.Compare(x.rank(), y.rank()), cmp.Compare(x.start, y.start))
	})
	for i := range l.tracks {
		l.tracks[i].group = groupAt[l.tracks[i].group]
		l.groups[l.tracks[i].group].Tracks++
	}
	trackAt := reorder(l.tracks, func(x, y *track) int {
		return cmp.Or(cmp.Compare(x.group, y.group), cmp.Compare(x.id, y.id))
	})
	move := func(track *int32, rows int32) {
		*track = trackAt[*track]
		l.tracks[*track].rows = max(l.tracks[*track].rows, rows, 1)
	}
	for i := range l.calls {
		move(&l.calls[i].track, l.calls[i].level+1)
	}
	for i := range l.previews {
		move(&l.previews[i].track, l.previews[i].level+1)
	}
	for i := range l.marks {
		move(&l.marks[i].track, l.marks[i].level)
	}
	for i := range l.waits {
		move(&l.waits[i].track, 1)
	}
	for _, t := range l.tracks {
		l.groups[t.group].Levels = max(l.groups[t.group].Levels, int(t.rows))
	}
	l.firstRow = make([]int32, len(l.tracks)+1)
	for i, t := range l.tracks {
		l.firstRow[i+1] = l.firstRow[i] + t.rows
	}
	rows := l.firstRow[len(l.tracks)]
	l.firstCall = sortByRow(l.calls, rows, func(c *span) int32 { return l.firstRow[c.track] + c.level }, func(x, y span) int {
		return cmp.Or(cmp.Compare(x.start, y.start), cmp.Compare(x.end, y.end))
	})
	l.firstPreview = sortByRow(l.previews, rows, func(p *preview) int32 { return l.firstRow[p.track] + p.level }, func(x, y preview) int {
		return cmp.Or(cmp.Compare(x.start, y.start), cmp.Compare(x.site, y.site))
	})
	slices.SortFunc(l.waits, func(x, y wait) int {
		return cmp.Or(cmp.Compare(x.track, y.track), cmp.Compare(x.start, y.start), cmp.Compare(x.state, y.state))
	})
	markAt := reorder(l.marks, func(x, y *mark) int { return cmp.Or(cmp.Compare(x.track, y.track), cmp.Compare(x.time, y.time)) })
	for i, h := range l.handoffs {
		l.handoffs[i] = handoff{markAt[h.tail], markAt[h.head]}
	}
	slices.SortFunc(l.handoffs, func(x, y handoff) int {
		return cmp.Or(cmp.Compare(l.marks[x.head].time, l.marks[y.head].time), cmp.Compare(x.head, y.head))
	})
	for i, s := range l.starts {
		l.starts[i].tail, l.starts[i].head = trackAt[s.tail], trackAt[s.head]
	}
	for i, t := range l.transfers {
		l.transfers[i].tail, l.transfers[i].head = trackAt[t.tail], trackAt[t.head]
	}
	slices.SortFunc(l.starts, func(x, y start) int { return cmp.Compare(x.head, y.head) })
}

// sortByRow sorts in place, and returns the index of each row's first item, followed by the number of items.
// It deals the items out to their rows and then sorts each, since one sort of them all took a third of a wide picture's time.
func sortByRow[T any](items []T, rows int32, rowOf func(*T) int32, compare func(x, y T) int) []int32 {
	first := make([]int32, rows+1)
	places := make([]int32, len(items))
	for i := range items {
		// Each keeps its order in its row, which is nearly that of time.
		next := &first[rowOf(&items[i])+1]
		places[i] = *next
		*next++
	}
	for row := range rows {
		first[row+1] += first[row]
	}
	for i := range items {
		places[i] += first[rowOf(&items[i])]
	}
	permute(items, places)
	for row := range rows {
		slices.SortFunc(items[first[row]:first[row+1]], compare)
	}
	return first
}

// callAround returns the index of the call that made a mark, or -1 if that call is not kept.
func (l *layout) callAround(m *mark) int {
	if m.level == 0 {
		return -1
	}
	row := l.firstRow[m.track] + m.level - 1
	from, to := int(l.firstCall[row]), int(l.firstCall[row+1])
	// Times alone cannot tell, where neighbours share a time stamp.
	for at := from + sort.Search(to-from, func(i int) bool { return l.calls[from+i].start > m.time }) - 1; at >= from && l.calls[at].end >= m.time; at-- {
		if serial := l.calls[at].serial; serial == m.serial || serial == 0 {
			return at
		}
	}
	return -1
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
