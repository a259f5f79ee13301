package latency

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/critical"
	"github.com/instrument/instrument/internal/analysis/graph"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/requests"
)

// Paths adds up the critical paths of a selection's requests.
type Paths struct {
	sel     *calls.Selection
	options PathOptions
	books   *books
	slowest []model.CallPath  // slowest first
	tracker *requests.Tracker // nil until the logs are read
	finder  *critical.Finder
}

// PathOptions say what Paths reports.
type PathOptions struct {
	Comparison
	Slowest int // how many single paths to list
	// Parts, unless it is 0, folds neighbouring pieces that are each less than one such part of their path.
	Parts int64
	// IfHooked leaves the report without a path if no log has hooks.
	IfHooked bool
}

// The kinds of a path's costs. All but the last two are by critical.Step.
const (
	stepCost int32 = iota
	handedOnCost
	wakerCost      // by name
	handedOnCaller // it counts the requests that handed anything on
)

// NewPaths returns the part of a report that holds its Path.
func NewPaths(sel *calls.Selection, options PathOptions) *Paths {
	return &Paths{sel: sel, options: options, books: newBooks(options.ByMessage)}
}

// Read does nothing: paths need all goroutines at once, so Prepare reads the logs in its own way.
func (p *Paths) Read(context.Context) error { return nil }

// Prepare takes the pass that AddTo needs.
func (p *Paths) Prepare(ctx context.Context, progress func(share float64)) error {
	if p.options.IfHooked && !p.sel.Hooked() {
		return nil
	}
	sel := *p.sel
	sel.Progress = progress
	p.tracker = requests.NewTracker(&sel, graph.Options{})
	defer p.tracker.Close()
	p.finder = critical.NewFinder(p.tracker)
	return p.tracker.Follow(ctx, requests.Visitor{Request: p.addRequest, HandedOn: p.addHandedOn})
}

// AddTo fills r.Path. It takes the pass, unless Prepare has.
func (p *Paths) AddTo(ctx context.Context, r *model.Report) error {
	if p.tracker == nil {
		if err := p.Prepare(ctx, p.sel.Progress); err != nil || p.tracker == nil {
			return err
		}
	}
	whole := p.describe(p.books.all)
	whole.Roots, whole.Slowest, whole.Unreceived = rootsOf(p.sel), p.slowest, p.tracker.Unreceived
	for _, message := range p.books.messages() {
		group := p.describe(p.books.groups[message])
		group.Message = message
		whole.Groups = append(whole.Groups, group)
	}
	r.Path = &whole
	return nil
}

// rootsOf returns the names of the functions that the selection's roots match.
func rootsOf(sel *calls.Selection) []string {
	var roots []string
	for i, site := range sel.Sites {
		if sel.Traits[i].Root {
			roots = append(roots, site.Name)
		}
	}
	slices.Sort(roots)
	return slices.Compact(roots)
}

func (p *Paths) addRequest(r *requests.Request) error {
	ledgers, err := p.books.of(r.Message)
	if r.Partial || err != nil {
		for _, l := range ledgers {
			l.partial++
		}
		return err
	}
	path := p.finder.Path(r)
	for _, l := range ledgers {
		spent := l.book(r.Duration, r.Unfinished)
		addSteps(spent, stepCost, path)
		for _, name := range path.Waits.Keys {
			spent.add(costKey{wakerCost, int32(name)}, cost{path.Waited.Of(name), path.Waits.Of(name)})
		}
	}
	p.offer(r)
	return nil
}

func addSteps(spent *costs, kind int32, path *critical.Path) {
	for _, step := range path.Times.Keys {
		spent.add(costKey{kind, int32(step)}, cost{time: path.Times.Of(step)})
	}
}

// offer lists a request while the graph still holds it, if it is among the slowest so far.
func (p *Paths) offer(r *requests.Request) {
	wanted := p.options.Slowest
	if wanted == 0 || len(p.slowest) == wanted && r.Duration < p.slowest[wanted-1].Duration {
		return
	}
	call := model.CallPath{Span: r.Span, Name: r.Site.Name, Message: r.Message, Duration: r.Duration, Unfinished: r.Unfinished}
	at, _ := slices.BinarySearchFunc(p.slowest, call, func(a, b model.CallPath) int { return compareSlowest(a.Duration, a.Span, b.Duration, b.Span) })
	if at == wanted {
		return
	}
	var least int64
	if p.options.Parts > 0 {
		least = r.Duration / p.options.Parts
	}
	call.Steps = append([]model.PathPiece{}, p.finder.Pieces(r, least)...)
	p.slowest = model.First(wanted, slices.Insert(p.slowest, at, call))
}

func compareSlowest(aTime int64, a model.Span, bTime int64, b model.Span) int {
	return cmp.Or(cmp.Compare(bTime, aTime), cmp.Compare(a.Start, b.Start), a.Process-b.Process, cmp.Compare(a.Goroutine, b.Goroutine))
}

func (p *Paths) addHandedOn(r *requests.Request, work *graph.Work) error {
	path := p.finder.After(r, work)
	ledgers, err := p.books.of(r.Message)
	for _, l := range ledgers {
		spent := &l.cohortOf(r.Duration).costs
		if addSteps(spent, handedOnCost, path); r.HandedOn == 0 {
			spent.add(costKey{kind: handedOnCaller}, cost{count: 1})
		}
	}
	return err
}

func (p *Paths) describe(l *ledger) model.CriticalPath {
	ranks, percentile := l.rank(), p.options.Percentile
	path := model.CriticalPath{Percentile: percentile, AllCalls: ranks.count, Unfinished: l.unfinished, Partial: l.partial}
	slow, median, chosen := ranks.slow(percentile), ranks.tenth(ranks.medianTenth()), band{0, ranks.count}
	if percentile != 0 {
		chosen = slow
	}
	var spent *costs
	path.PathSum, spent = p.sumOf(ranks, chosen)
	if later := p.stepsOf(spent, handedOnCost); len(later.Steps) > 0 {
		later.Calls = max(1, spent.get(costKey{kind: handedOnCaller}).count)
		path.HandedOn = &later
	}
	slowSum, slowSpent := p.sumOf(ranks, slow)
	path.Wakers = p.wakersOf(slowSpent)
	if slow != median {
		medianSum, _ := p.sumOf(ranks, median)
		path.Slow, path.Median, path.Excess = &slowSum, &medianSum, pathExcess(&slowSum, &medianSum)
	}
	return path
}

// sumOf adds up a band. A cohort that lies across its edge counts in proportion.
func (p *Paths) sumOf(ranks ranking, b band) (model.PathSum, *costs) {
	spent, least := new(costs), int64(0)
	part := func(n int64, share float64) int64 {
		if share == 1 {
			return n
		}
		return int64(math.Round(float64(n) * share))
	}
	ranks.each(b, func(c *cohort, share float64) {
		least = cmp.Or(least, c.min)
		for key, whole := range c.costs.all() {
			spent.add(key, cost{part(whole.time, share), part(whole.count, share)})
		}
	})
	sum := p.stepsOf(spent, stepCost)
	sum.Calls, sum.Min = b.count(), least
	return sum, spent
}

func (p *Paths) stepsOf(spent *costs, kind int32) model.PathSum {
	sum, steps := model.PathSum{Steps: []model.PathStep{}}, map[critical.Step]model.PathStep{}
	for key, cost := range spent.all() {
		if key.kind != kind || cost.time == 0 {
			continue
		}
		what := critical.Step(key.what)
		step := steps[what&^critical.Elsewhere]
		step.Name, step.State, step.Time = p.tracker.Graph.Name(what.Name()), what.State().String(), step.Time+cost.time
		if what&critical.Elsewhere != 0 {
			step.Elsewhere = cost.time
		}
		steps[what&^critical.Elsewhere], sum.Total = step, sum.Total+cost.time
	}
	sum.Steps = slices.AppendSeq(sum.Steps, maps.Values(steps))
	slices.SortFunc(sum.Steps, func(a, b model.PathStep) int {
		return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Name, b.Name), cmp.Compare(a.State, b.State))
	})
	return sum
}

func (p *Paths) wakersOf(spent *costs) []model.Waker {
	var wakers []model.Waker
	for key, cost := range spent.all() {
		if key.kind == wakerCost && cost.count > 0 {
			wakers = append(wakers, model.Waker{Name: p.tracker.Graph.Name(graph.Name(key.what)), Waits: cost.count, Time: cost.time})
		}
	}
	slices.SortFunc(wakers, func(a, b model.Waker) int { return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Name, b.Name)) })
	return wakers
}

func pathExcess(slow, median *model.PathSum) []model.PathExcess {
	rows := map[[2]string]model.PathExcess{}
	for _, sum := range []*model.PathSum{slow, median} {
		for _, step := range sum.Steps {
			key := [2]string{step.Name, step.State}
			row, average := rows[key], (step.Time+sum.Calls/2)/sum.Calls
			if row.Name, row.State = step.Name, step.State; sum == slow {
				row.Slow = average
			} else {
				row.Median = average
			}
			row.Extra = row.Slow - row.Median
			rows[key] = row
		}
	}
	return slices.SortedFunc(maps.Values(rows), func(a, b model.PathExcess) int {
		return cmp.Or(cmp.Compare(b.Extra, a.Extra), cmp.Compare(a.Name, b.Name), cmp.Compare(a.State, b.State))
	})
}
