package graph

import (
	"maps"
	"slices"

	"github.com/instrument/instrument/internal/read/trace"
)

// Where calls share a connection and have no ids, only their order tells them apart. A goroutine's turn begins when it is
// started or woken, or reads a job. In a turn it acts: it starts, wakes or sends to others, or writes on their behalf.

// acts holds the times of those, for the processes that talk.
type acts struct {
	by            map[Goroutine]*actTimes
	size, sweepAt int
	since         int64 // earlier ones were too many to keep
}

// actTimes are noted by the goroutines that were acted on, and so come only roughly in order.
type actTimes struct {
	times   []int64
	isMixed bool
}

const (
	mostActs = 1 << 20
	// Farthest is how many segments of a reader or a writer are searched.
	Farthest = 256
)

func (b *builder) noteAct(actor uint64, time int64) {
	if !b.talks {
		return
	}
	all, who := &b.graph.acts, Goroutine{Process: b.Index, ID: actor}
	if all.size++; all.size > all.sweepAt {
		all.sweep(b.graph.floor, time)
	}
	own := all.by[who]
	if own == nil {
		own = &actTimes{}
		all.by[who] = own
	}
	own.isMixed = own.isMixed || len(own.times) > 0 && time < own.times[len(own.times)-1]
	own.times = append(own.times, time)
}

func (all *acts) sweep(floor, now int64) {
	all.size = 0
	maps.DeleteFunc(all.by, func(_ Goroutine, own *actTimes) bool {
		own.times = slices.DeleteFunc(own.times, func(time int64) bool { return time < floor })
		all.size += len(own.times)
		return len(own.times) == 0
	})
	if all.size > mostActs/2 {
		clear(all.by)
		all.size, all.since = 0, now+TalkLag
	}
	all.sweepAt = 2*all.size + 1<<12
}

// actsFrom returns the times of a goroutine's acts from a point on, and whether they are known.
func (g *Graph) actsFrom(p Point) (times []int64, known bool) {
	if own := g.acts.by[p.Goroutine]; own != nil {
		if own.isMixed {
			slices.Sort(own.times)
		}
		i, _ := slices.BinarySearch(own.times, p.Time)
		times, own.isMixed = own.times[i:], false
	}
	return times, p.Time >= max(g.floor, g.acts.since)
}

// ActsWithin reports whether a goroutine may have acted from a time until just before a point.
func (g *Graph) ActsWithin(from int64, p Point) bool {
	times, known := g.actsFrom(Point{p.Goroutine, from})
	return !known || len(times) > 0 && times[0] < p.Time
}

// ActsAgain reports whether a goroutine acted after a point, in the same turn.
func (g *Graph) ActsAgain(p Point) bool {
	times, _ := g.actsFrom(Point{p.Goroutine, p.Time + 1})
	return len(times) > 0 && g.At(g.TurnOf(Point{p.Goroutine, times[0]})).To <= p.Time
}

// TurnOf returns the Woken or Arrived segment after which the turn at a point began, or Nowhere.
func (g *Graph) TurnOf(p Point) SegmentID {
	at := g.Find(p)
	if at == Ongoing {
		at = g.lastOf(p.Goroutine)
	}
	for n := 0; n < Farthest && at != Nowhere && g.At(at).To >= g.floor; n++ {
		s := g.At(at)
		if s.To <= p.Time && (s.Ending == Arrived || s.Ending == Woken && s.State != trace.Lock) {
			return at
		}
		at = s.Previous
	}
	return Nowhere
}

// share is for a read that holds several whole writes. If the reader acted once for each, those acts are taken to be in
// the same order, and each becomes a task of its own.
func (m *matcher) share(job *Work, writes []write) error {
	g := m.graph
	times, known := g.actsFrom(job.To)
	if job.End != 0 {
		n, _ := slices.BinarySearch(times, job.End)
		times = times[:n]
	}
	if !known || len(times) != len(writes) {
		return nil
	}
	g.handoffs.Change(int64(job.Task)).toShares = int32(g.taskCount + 1 - job.Task)
	for i, time := range times {
		w := &Work{Edge: Edge{Kind: Transfer, To: Point{job.To.Goroutine, time}, Task: g.newTask()}, Spot: job.Spot, Depth: job.Depth, End: time, isJob: true}
		if err := m.link(w, writes[i], writes[i].certainty(), true); err != nil {
			return err
		}
		if err := tell(m.visitor.WorkEnded, w); err != nil {
			return err
		}
	}
	return nil
}

// ShareOf returns the task of one act within a task. That is the same, unless it is a read whose writes were shared out.
func (g *Graph) ShareOf(task TaskID, time int64) TaskID {
	if task <= 0 || g.handoffs.At(int64(task)).toShares == 0 {
		return task
	}
	for share := task + TaskID(g.handoffs.At(int64(task)).toShares); ; share++ {
		if h := g.handoffs.At(int64(share)); !h.IsShare || h.Received > time {
			return task
		} else if h.Received == time {
			return share
		}
	}
}
