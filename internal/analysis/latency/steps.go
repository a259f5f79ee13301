package latency

import (
	"cmp"
	"maps"
	"slices"

	"github.com/instrument/instrument/internal/analysis/critical"
	"github.com/instrument/instrument/internal/analysis/graph"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
)

// This file turns the costs of paths into the rows of a report.

// mostHotLines is how many lines a running step names.
const mostHotLines = 5

// A stepKey is what the steps of one row have in common. Steps of several processes of a program are one row.
type stepKey struct {
	name, state   string
	at            model.Place
	timedOut      bool
	program, peer string
	uncertain     bool
}

func (p *Paths) keyOf(step critical.Step) stepKey {
	where := p.tracker.Graph.Where(step.Spot())
	return stepKey{where.Name, step.State().String(), placeOf(where, where.At), where.TimedOut, where.Source.Service, where.Peer, where.Uncertain}
}

func placeOf(where *graph.Where, place *trace.Place) model.Place {
	return model.PlaceOf(place, where.Source.MainPackage)
}

func compareKeys(a, b stepKey) int {
	return cmp.Or(
		cmp.Compare(a.name, b.name), cmp.Compare(a.state, b.state), comparePlaces(a.at, b.at), compareFlags(a.timedOut, b.timedOut),
		cmp.Compare(a.program, b.program), cmp.Compare(a.peer, b.peer), compareFlags(a.uncertain, b.uncertain),
	)
}

func comparePlaces(a, b model.Place) int {
	return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Function, b.Function))
}

func compareFlags(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// ranked returns the keys of some sums, the largest first.
func ranked[V any](sums map[stepKey]V, size func(V) int64) []stepKey {
	return slices.SortedFunc(maps.Keys(sums), func(a, b stepKey) int { return cmp.Or(cmp.Compare(size(sums[b]), size(sums[a])), compareKeys(a, b)) })
}

// A stepTable has the rows of one kind of cost.
type stepTable map[stepKey]*model.PathStep

func (p *Paths) stepsOf(spent *costs, kind int32) stepTable {
	steps, samples := stepTable{}, map[stepKey]int64{}
	for key, cost := range spent.all() {
		if key.kind != kind || cost.time == 0 {
			continue
		}
		what := critical.Step(key.what)
		row, where := p.keyOf(what), p.tracker.Graph.Where(what.Spot())
		if what.State() == critical.Sampled {
			samples[row] += cost.time
			continue
		}
		step := steps[row]
		if step == nil {
			step = &model.PathStep{PathPlace: critical.Describe(where, what.State()), PID: where.Source.PID}
			steps[row] = step
		} else if step.PID != where.Source.PID {
			step.PID = 0
		}
		if step.Time += cost.time; what&critical.Elsewhere != 0 {
			step.Elsewhere += cost.time
		}
	}
	for _, line := range ranked(samples, func(count int64) int64 { return count }) {
		if step := steps[stepKey{name: line.name, program: line.program, state: trace.Running.String()}]; step != nil {
			if step.Samples += samples[line]; len(step.Lines) < mostHotLines {
				step.Lines = append(step.Lines, model.HotLine{Place: line.at, Samples: samples[line]})
				step.At, step.IsVague = step.Lines[0].Place, false
			}
			// The kernel takes the CPU from whatever runs.
			if off := steps[stepKey{name: line.name, program: line.program, state: trace.Descheduled.String()}]; off != nil {
				off.At, off.IsVague = step.At, false
			}
		}
	}
	return steps
}

func (steps stepTable) sum() model.PathSum {
	sum := model.PathSum{Steps: []model.PathStep{}}
	for _, key := range ranked(steps, func(s *model.PathStep) int64 { return s.Time }) {
		sum.Steps, sum.Total = append(sum.Steps, *steps[key]), sum.Total+steps[key].Time
	}
	return sum
}

// addOtherSides says, for each step that got no answer, what the goroutines that were to answer were doing.
func (p *Paths) addOtherSides(steps stepTable, spent *costs) {
	sides, places := map[stepKey]map[stepKey]int64{}, map[stepKey]model.PathPlace{}
	for key, cost := range spent.all() {
		if key.kind < otherSideCost || cost.count == 0 {
			continue
		}
		wait, other := p.keyOf(critical.Step(key.kind-otherSideCost)), critical.Step(key.what)
		if sides[wait] == nil {
			sides[wait] = map[stepKey]int64{}
		}
		sides[wait][p.keyOf(other)] += cost.count
		places[p.keyOf(other)] = critical.Describe(p.tracker.Graph.Where(other.Spot()), other.State())
	}
	for wait, counts := range sides {
		for _, other := range ranked(counts, func(count int64) int64 { return count }) {
			if step := steps[wait]; step != nil {
				step.OtherSide = append(step.OtherSide, model.PathCause{PathPlace: places[other], Calls: counts[other]})
			}
		}
	}
}

// causesOf groups some calls by the largest step of each.
func (p *Paths) causesOf(steps stepTable, spent *costs) (causes []model.PathCause) {
	sums := map[stepKey]cost{}
	for key, more := range spent.all() {
		if key.kind == largestStepCost && more.count > 0 {
			row := p.keyOf(critical.Step(key.what))
			sums[row] = cost{sums[row].time + more.time, sums[row].count + more.count}
		}
	}
	for _, row := range ranked(sums, func(c cost) int64 { return c.time }) {
		if step := steps[row]; step != nil {
			causes = append(causes, model.PathCause{PathPlace: step.PathPlace, Calls: sums[row].count, Time: sums[row].time})
		}
	}
	return causes
}

// wakersOf gives each function the places of the waits that it ended which took the most time.
func (p *Paths) wakersOf(spent *costs) (wakers []model.Waker) {
	var each []model.Waker
	for key, cost := range spent.all() {
		if key.kind == wakerCost && cost.count > 0 {
			where := p.tracker.Graph.Where(graph.Spot(key.what))
			each = append(each, model.Waker{Name: where.Name, Waits: cost.count, Time: cost.time, At: placeOf(where, where.WokenAt), WaitedAt: placeOf(where, where.At)})
		}
	}
	longestFirst := func(a, b model.Waker) int {
		return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Name, b.Name), comparePlaces(a.At, b.At), comparePlaces(a.WaitedAt, b.WaitedAt))
	}
	slices.SortFunc(each, longestFirst)
	index := map[string]int{}
	for _, w := range each {
		if i, known := index[w.Name]; known {
			wakers[i].Waits, wakers[i].Time = wakers[i].Waits+w.Waits, wakers[i].Time+w.Time
		} else {
			index[w.Name], wakers = len(wakers), append(wakers, w)
		}
	}
	slices.SortFunc(wakers, longestFirst)
	return wakers
}

func pathExcess(slow, median stepTable, slowCalls, medianCalls int64) (excess []model.PathExcess) {
	rows := map[stepKey]model.PathExcess{}
	for key, step := range median {
		rows[key] = model.PathExcess{PathPlace: step.PathPlace, Median: (step.Time + medianCalls/2) / medianCalls}
	}
	for key, step := range slow {
		rows[key] = model.PathExcess{PathPlace: step.PathPlace, Median: rows[key].Median, Slow: (step.Time + slowCalls/2) / slowCalls}
	}
	for _, key := range ranked(rows, func(e model.PathExcess) int64 { return e.Slow - e.Median }) {
		row := rows[key]
		row.Extra = row.Slow - row.Median
		excess = append(excess, row)
	}
	return excess
}
