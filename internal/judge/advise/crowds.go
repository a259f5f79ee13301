package advise

import (
	"cmp"
	"maps"
	"slices"

	"go.starlark.net/starlark"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
)

// leastCrowd is how many goroutines make a crowd.
const leastCrowd = 50

// A crowd is goroutines that wait at one line when the log ends, and are not known to be stuck.
type crowd struct {
	at      model.Place
	state   string
	members []uint64
}

func (d *dataset) crowds() []*crowd {
	byPlace := map[model.Place]*crowd{}
	add := func(id uint64, a *model.Activity) {
		if a.At == nil || a.Stuck != "" || a.State == model.Runnable.String() {
			return
		}
		if byPlace[*a.At] == nil {
			byPlace[*a.At] = &crowd{at: *a.At, state: a.State}
		}
		byPlace[*a.At].members = append(byPlace[*a.At].members, id)
	}
	for i := range d.report.Open {
		add(d.report.Open[i].Goroutine, &d.report.Open[i].Activity)
	}
	for i := range d.report.Outside {
		add(d.report.Outside[i].Goroutine, &d.report.Outside[i].Activity)
	}
	maps.DeleteFunc(byPlace, func(_ model.Place, c *crowd) bool { return len(c.members) < leastCrowd })
	return slices.SortedFunc(maps.Values(byPlace), func(a, b *crowd) int {
		return cmp.Or(len(b.members)-len(a.members), cmp.Compare(a.at.String(), b.at.String()))
	})
}

func crowdRecords(d *dataset) starlark.Value {
	crowds := d.crowds()
	if len(crowds) == 0 {
		return starlark.NewList(nil)
	}
	started, err := d.startsOfLiving()
	if !d.succeeds(err) {
		return starlark.None
	}
	return listOf(crowds, func(c *crowd) starlark.Value {
		var starts []int64
		var stackBytes int64
		origin, standard := starlark.Value(starlark.None), false
		for _, id := range c.members {
			if time, known := started[id]; known {
				starts = append(starts, time)
			}
			if i, found := d.source.FindActivity(id); found {
				a := &d.source.Activities[i]
				if stackBytes += int64(a.StackBytes); origin == starlark.None {
					at := d.source.Backtrace(a.Backtrace).At
					origin, standard = originText(calls.OriginOf(a.Goroutine.Origin)), at != nil && at.Standard
				}
			}
		}
		var spread []int64
		if slices.Sort(starts); len(starts) > len(c.members)/2 {
			// The first and the last tenth are left out, so that a few stragglers do not make a pool seem to grow.
			for _, percent := range []int{10, 30, 50, 70, 90} {
				spread = append(spread, starts[len(starts)*percent/100])
			}
		}
		return record("crowd", starlark.StringDict{
			"at": d.placeRecord(c.at), "standard": starlark.Bool(standard), "state": starlark.String(c.state), "origin": origin,
			"goroutines": starlark.MakeInt(len(c.members)), "stack_bytes": integer(stackBytes), "starts": listOf(spread, seconds),
		})
	})
}

// startsOfLiving returns when the goroutines that are alive at the end were created, as far as the log has events. That takes a pass.
func (d *dataset) startsOfLiving() (map[uint64]int64, error) {
	starts := map[uint64]int64{}
	if traced(d) != "" {
		return starts, nil
	}
	return starts, d.source.EachStretch(d.ctx, trace.Window{Landmarks: true}, func(who trace.Goroutine, events []trace.Event, batch *trace.Batch) error {
		if len(events) > 0 && events[0].Kind == trace.Start {
			if _, alive := d.source.FindActivity(who.ID); alive {
				starts[who.ID] = events[0].Time - batch.Details[events[0].Index].Pause.Duration()
			}
		}
		return nil
	})
}
