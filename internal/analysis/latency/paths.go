package latency

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/critical"
	"github.com/instrument/instrument/internal/analysis/graph"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/requests"
	"github.com/instrument/instrument/internal/read/trace"
)

// Paths adds up the critical paths of a selection's requests.
type Paths struct {
	sel     *calls.Selection
	options PathOptions
	books   *books
	slowest []model.CallPath // slowest first
	nested  int64
	rings   []*calls.Source   // the logs that talk, and have lost their first events
	tracker *requests.Tracker // nil until the logs are read
	finder  *critical.Finder
	rider   calls.NewCollector // see Carry
}

// PathOptions say what Paths reports.
type PathOptions struct {
	Comparison
	Slowest int // how many single paths to list
	// Parts, unless it is 0, folds neighbouring pieces that are each less than one such part of their path.
	Parts int64
	// IfHooked leaves the report without a path if no log has hooks.
	IfHooked bool
	// Only, if set, is the one log whose calls are requests.
	Only *calls.Source
}

// The kinds of a path's costs. They are by critical.Step, unless they say otherwise.
const (
	stepCost int32 = iota
	handedOnCost
	largestStepCost // it counts the requests, and adds up their durations
	wakerCost       // by graph.Spot
	handedOnCaller  // it counts the requests that handed anything on
	unreceivedCost  // it counts sends
	otherSideCost   // and above, by adding the step that got no answer; it counts waits
)

// NewPaths returns the part of a report that holds its Path.
func NewPaths(sel *calls.Selection, options PathOptions) *Paths {
	rings := slices.DeleteFunc(slices.Clone(sel.Sources), func(s *calls.Source) bool { return !s.Talks || len(s.Unkept) == 0 || s.Unkept[0].From > 0 })
	return &Paths{sel: sel, options: options, books: newBooks(options.ByMessage), rings: rings}
}

// Read does nothing: paths need all goroutines at once, so Prepare reads the logs in its own way.
func (p *Paths) Read(context.Context) error { return nil }

// Carry lets a collector of a selection ride on the pass of Prepare, and reports whether that gives it what a Scan would.
func (p *Paths) Carry(sel *calls.Selection, rider calls.NewCollector) bool {
	// Where events are missing, a reading of all goroutines knows more of the gaps than a Scan does.
	hasGaps := slices.ContainsFunc(sel.Sources, func(s *calls.Source) bool { return s.Truncated || s.Damaged || len(s.Unkept) > 0 })
	if sel == p.sel && len(sel.Goroutines) == 0 && sel.To == 0 && !hasGaps && !p.options.IfHooked {
		p.rider = rider
	}
	return p.rider != nil
}

// Prepare takes the pass that AddTo needs.
func (p *Paths) Prepare(ctx context.Context, progress func(share float64)) error {
	if p.options.IfHooked && !p.sel.Hooked() {
		return nil
	}
	sel := *p.sel
	sel.Progress, sel.Rider = progress, p.rider
	p.tracker = requests.NewTracker(&sel, graph.Options{})
	defer p.tracker.Close()
	if only, isRoot := p.options.Only, p.tracker.IsRoot; only != nil {
		p.tracker.IsRoot = func(site int32, entry graph.Point) bool {
			return entry.Goroutine.Process == only.Index && isRoot(site, entry)
		}
	}
	p.finder = critical.NewFinder(p.tracker)
	return p.tracker.Follow(ctx, requests.Visitor{Request: p.addRequest, HandedOn: p.addHandedOn, Unreceived: p.addUnreceived, Nested: func(*requests.Request) { p.nested++ }})
}

// AddTo fills r.Path. It takes the pass, unless Prepare has.
func (p *Paths) AddTo(ctx context.Context, r *model.Report) error {
	if p.tracker == nil {
		if err := p.Prepare(ctx, p.sel.Progress); err != nil || p.tracker == nil {
			return err
		}
	}
	whole := p.describe(p.books.all)
	whole.Roots, whole.Slowest = rootsOf(p.sel), p.slowest
	whole.Nested, whole.LogsApart = p.nested, p.tracker.Graph.Apart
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
	var path *critical.Path
	if !r.Partial && err == nil {
		path = p.finder.Path(r)
	}
	if path == nil || p.isOverwrittenElsewhere(r, path) {
		for _, l := range ledgers {
			l.partial++
		}
		return err
	}
	for _, l := range ledgers {
		spent := l.book(r.Duration, r.Unfinished)
		addSteps(spent, stepCost, path)
		for _, spot := range path.Waits.Keys {
			spent.add(costKey{wakerCost, int32(spot)}, cost{path.Waited.Of(spot), path.Waits.Of(spot)})
		}
		if largest, ok := largestStep(path); ok {
			spent.add(costKey{largestStepCost, int32(largest)}, cost{r.Duration, 1})
		}
		if r.Unreceived > 0 {
			spent.add(costKey{kind: unreceivedCost}, cost{count: r.Unreceived})
		}
		for _, wait := range path.Unanswered {
			p.watch(l, r, wait)
		}
	}
	p.offer(r)
	return nil
}

// isOverwrittenElsewhere reports whether a path breaks off at a time that another process's flight recorder has dropped.
// The rest would seem to be the network's doing. A log that keeps slow calls is meant to have them all shown.
func (p *Paths) isOverwrittenElsewhere(r *requests.Request, path *critical.Path) bool {
	own := p.sel.Sources[r.Process]
	if !own.Talks || own.Keep == "slow" || !slices.ContainsFunc(p.rings, func(s *calls.Source) bool {
		kept := s.Offset + s.Unkept[0].To
		return s != own && s.Offset < r.End && r.Start < kept && kept < own.Offset+own.Elapsed
	}) {
		return false
	}
	return slices.ContainsFunc(path.Times.Keys, func(step critical.Step) bool {
		isOpen := step.State() == critical.State(trace.Unknown) || p.tracker.Graph.Where(step.Spot()).Peer != ""
		return isOpen && path.Times.Of(step) > r.Duration/10
	})
}

func largestStep(path *critical.Path) (largest critical.Step, ok bool) {
	var most int64
	for _, step := range path.Times.Keys {
		if time := path.Times.Of(step); time > most && step.State() != critical.Sampled {
			largest, most = step, time
		}
	}
	return largest, most > 0
}

// watch books what the other side of a wait was doing. The log may tell that only much later.
func (p *Paths) watch(l *ledger, r *requests.Request, wait critical.Unanswered) {
	g, duration := p.tracker.Graph, r.Duration
	p.finder.WatchOtherSide(r, wait, func(s *graph.Segment) {
		// A helper of the standard library's that awaits its next message, as an HTTP client's writer does, says nothing.
		if at := g.Where(s.Spot).At; s.Spot != 0 && (at == nil || !at.Standard || s.State != trace.Channel) {
			l.cohortOf(duration).costs.add(costKey{otherSideCost + int32(wait.Step), int32(critical.StepIn(s))}, cost{count: 1})
		}
	})
}

func (p *Paths) addUnreceived(r *requests.Request) error {
	if r.Partial {
		return nil
	}
	ledgers, err := p.books.of(r.Message)
	for _, l := range ledgers {
		l.cohortOf(r.Duration).costs.add(costKey{kind: unreceivedCost}, cost{count: 1})
	}
	return err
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
	} else if tail, found := ranks.tail(); found {
		slow, path.Tail = tail, true
	}
	var spent *costs
	path.PathSum, _, spent = p.sumOf(ranks, chosen)
	path.Unreceived = spent.get(costKey{kind: unreceivedCost}).count
	if later := p.stepsOf(spent, handedOnCost).sum(); len(later.Steps) > 0 {
		later.Calls = max(1, spent.get(costKey{kind: handedOnCaller}).count)
		path.HandedOn = &later
	}
	slowSum, slowSteps, slowSpent := p.sumOf(ranks, slow)
	path.Wakers, path.Causes = p.wakersOf(slowSpent), p.causesOf(slowSteps, slowSpent)
	if slow != median {
		medianSum, medianSteps, _ := p.sumOf(ranks, median)
		path.Slow, path.Median, path.Excess = &slowSum, &medianSum, pathExcess(slowSteps, medianSteps, slow.count(), median.count())
	}
	return path
}

// sumOf adds up a band. A cohort that lies across its edge counts in proportion.
func (p *Paths) sumOf(ranks ranking, b band) (model.PathSum, stepTable, *costs) {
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
	steps := p.stepsOf(spent, stepCost)
	p.addOtherSides(steps, spent)
	sum := steps.sum()
	sum.Calls, sum.Min = b.count(), least
	return sum, steps, spent
}
