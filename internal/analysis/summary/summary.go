// Package summary puts a report together from parts that share one pass over the logs.
package summary

import (
	"context"
	"iter"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/totals"
)

// A Part computes some of a report.
type Part interface {
	// Read scans the logs. It is a job of calls.Together, so all parts share one reading.
	Read(context.Context) error
	// AddTo is called once every part has read, and the report has its totals.
	AddTo(context.Context, *model.Report) error
}

// An independent Part also reads the logs without Scan. No other part can share that reading, so none waits for it.
type independent interface {
	Prepare(ctx context.Context, progress func(share float64)) error
}

// A carrier is an independent Part whose reading may serve a collector of calls too.
type carrier interface {
	Carry(*calls.Selection, calls.NewCollector) bool
}

// read lets all parts read at once. Progress is that of the shared reading until it is over, and then that of the independent parts.
func read(ctx context.Context, sel *calls.Selection, parts []Part) error {
	group, ctx := errgroup.WithContext(ctx)
	var telling sync.Mutex
	telling.Lock()
	var jobs []calls.Job
	for _, part := range parts {
		jobs = append(jobs, part.Read)
		if own, ok := part.(independent); ok {
			group.Go(func() error {
				return own.Prepare(ctx, func(share float64) {
					if sel.Progress != nil && telling.TryLock() {
						defer telling.Unlock()
						sel.Progress(share)
					}
				})
			})
		}
	}
	group.Go(func() error {
		defer telling.Unlock()
		return calls.Together(ctx, jobs...)
	})
	return group.Wait()
}

// A Request says what a summary holds besides the totals of functions, packages and owners.
type Request struct {
	Ranking totals.Ranking
	Plan    totals.Plan
	Parts   []Part
	// Unlisted leaves out Report.Open and Report.Outside, for a reader who takes those rows one by one.
	Unlisted bool
	// NoLines says that nothing will look at the costs of lines or at samples, so a carrier may spare the totals their reading.
	NoLines bool
}

// A Summary is the outcome of a pass.
type Summary struct {
	Report *model.Report // without Goroutines and ByRun
	Sums   *totals.Sums
	parts  []Part
}

// Make reads the logs once.
func Make(ctx context.Context, sel *calls.Selection, request Request) (_ *Summary, err error) {
	sums := totals.NewSums(sel, request.Ranking, request.Plan)
	defer func() {
		if err != nil {
			sums.Close()
		}
	}()
	parts := slices.Concat([]Part{sums}, benchmarkParts(sel), request.Parts)
	reading := parts
	if request.NoLines && slices.ContainsFunc(parts, func(part Part) bool {
		c, ok := part.(carrier)
		return ok && c.Carry(sel, sums.Collector)
	}) {
		reading = parts[1:]
	}
	if err := read(ctx, sel, reading); err != nil {
		return nil, err
	}
	stable := request.Ranking.Stable
	report := &model.Report{
		Schema: model.Schema, Runs: sel.Runs, Compensated: !sel.Raw && sel.ProbeCost > 0,
		Filters: filterFlags(sel, stable), Warnings: Warnings(sel), Notes: Notes(sel, stable),
		Processes: slices.Clone(sel.Processes), Goroutines: []model.Goroutine{},
	}
	for _, part := range parts {
		if err := part.AddTo(ctx, report); err != nil {
			return nil, err
		}
	}
	if !stable {
		report.CPULimited = isCPULimited(report)
		report.Notes = slices.Concat(report.Notes, HookNotes(report), EscapeNote(sel, report))
	}
	made := &Summary{report, sums, parts}
	if !request.Unlisted {
		report.Open, report.Outside = collect(made.Open), collect(made.Outside)
	}
	return made, nil
}

// collect counts first, since a million rows must not be copied.
func collect[T any](all iter.Seq[T]) []T {
	count := 0
	for range all {
		count++
	}
	return slices.AppendSeq(slices.Grow([]T(nil), count), all)
}

// An annotator is a Part that knows more of what goroutines were doing at the end.
type annotator interface {
	Annotate(process int, goroutine uint64, activity *model.Activity)
}

func (s *Summary) annotate(process int, goroutine uint64, activity *model.Activity) {
	for _, part := range s.parts {
		if a, ok := part.(annotator); ok {
			a.Annotate(process, goroutine, activity)
		}
	}
}

// Open yields the rows of Report.Open.
func (s *Summary) Open(yield func(model.OpenStack) bool) {
	s.Sums.OpenStacks(func(stack model.OpenStack) bool {
		if !stack.Panicked {
			s.annotate(stack.Process, stack.Goroutine, &stack.Activity)
		}
		return yield(stack)
	})
}

// Outside yields the rows of Report.Outside.
func (s *Summary) Outside(yield func(model.OutsideGoroutine) bool) {
	s.Sums.Outside(func(g model.OutsideGoroutine) bool {
		s.annotate(g.Process, g.Goroutine, &g.Activity)
		return yield(g)
	})
}

// Only returns a selection that keeps the events of these functions alone.
func Only(sel *calls.Selection, functions []model.Function) (*calls.Selection, error) {
	only := make([]bool, len(sel.Sites))
	for _, f := range functions {
		if f.Index >= 0 {
			only[f.Index] = true
		}
	}
	return sel.Select(calls.Query{Filter: sel.Filter, Raw: sel.Raw, Only: only, Progress: sel.Progress})
}
