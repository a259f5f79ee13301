package timeline

import (
	"cmp"
	"slices"

	"github.com/instrument/instrument/analyze"
)

// arrange puts everything in the order that it is drawn in: by group, lane, row and time.
func (c *collector) arrange() {
	var groupAt, laneAt []int32
	c.groups, groupAt = reorder(c.groups, func(a, b *Group) int {
		return cmp.Or(cmp.Compare(a.Process, b.Process), cmp.Compare(a.place(), b.place()))
	})
	for i := range c.lanes {
		c.lanes[i].group = groupAt[c.lanes[i].group]
		c.groups[c.lanes[i].group].Lanes++
	}
	c.lanes, laneAt = reorder(c.lanes, func(a, b *lane) int {
		return cmp.Or(cmp.Compare(a.group, b.group), cmp.Compare(a.id, b.id))
	})
	move := func(lane *int32, rows int32) {
		*lane = laneAt[*lane]
		c.lanes[*lane].rows = max(c.lanes[*lane].rows, rows, 1)
	}
	for i := range c.calls {
		move(&c.calls[i].lane, c.calls[i].level+1)
	}
	for i := range c.previews.all {
		move(&c.previews.all[i].lane, c.previews.all[i].level+1)
	}
	for i := range c.marks {
		move(&c.marks[i].lane, c.marks[i].level)
	}
	for _, l := range c.lanes {
		c.groups[l.group].Levels = max(c.groups[l.group].Levels, int(l.rows))
	}
	slices.SortFunc(c.previews.all, func(a, b preview) int {
		return cmp.Or(cmp.Compare(a.lane, b.lane), cmp.Compare(a.level, b.level), cmp.Compare(a.start, b.start), cmp.Compare(a.site, b.site))
	})
	c.marks, _ = reorder(c.marks, func(a, b *mark) int { return cmp.Compare(a.lane, b.lane) })
}

// place puts the main goroutine first, and the others as they began.
func (g *Group) place() int64 {
	if g.Origin == nil {
		return -1
	}
	return g.start
}

// reorder is a stable sort that also says where each item went.
func reorder[T any](items []T, compare func(a, b *T) int) (sorted []T, at []int32) {
	order := make([]int32, len(items))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(compare(&items[a], &items[b]), cmp.Compare(a, b)) })
	sorted, at = make([]T, len(items)), make([]int32, len(items))
	for to, from := range order {
		sorted[to], at[from] = items[from], int32(to)
	}
	return sorted, at
}

// arrows pairs the marks of each key, within a process. A receipt takes the
// oldest send that none has taken, or else, as in a broadcast, the latest.
func (c *collector) arrows() [][2]int {
	var ends []int
	for i, m := range c.marks {
		if m.kind != analyze.Message {
			ends = append(ends, i)
		}
	}
	slices.SortStableFunc(ends, func(a, b int) int {
		return cmp.Or(cmp.Compare(c.marks[a].time, c.marks[b].time), cmp.Compare(c.marks[a].kind, c.marks[b].kind))
	})
	type channel struct {
		process int
		key     string
	}
	var arrows [][2]int
	sends, taken := map[channel][]int{}, map[channel]int{}
	for _, i := range ends {
		m := &c.marks[i]
		key := channel{c.groups[c.lanes[m.lane].group].Process, m.text}
		if m.kind == analyze.Send {
			sends[key] = append(sends[key], i)
		} else if n := len(sends[key]); n > 0 {
			taken[key] = min(taken[key]+1, n)
			arrows = append(arrows, [2]int{sends[key][taken[key]-1], i})
		}
	}
	return arrows
}
