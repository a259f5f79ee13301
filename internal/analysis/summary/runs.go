package summary

import (
	"context"
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/totals"
)

// Runs returns a report for each run, earliest first, which takes one more
// pass over the logs. Each has the rows of whole's functions, as far as the run called them.
// With systemCalls they have the Edges that Run.SystemCalls takes.
func Runs(ctx context.Context, sel *calls.Selection, ranking totals.Ranking, whole *model.Report, systemCalls bool) ([]*model.Report, error) {
	shown := map[model.SiteKey]bool{}
	for _, f := range whole.Functions {
		shown[model.KeyOf(f.Site)] = true
	}
	// -min, -depth and -top could hide a function in one run only, where it would then count as not called.
	query := calls.Query{Raw: sel.Raw, Progress: sel.Progress, Filter: calls.Filter{
		Goroutines: sel.Goroutines, Roots: sel.Roots, From: sel.From, To: sel.To,
		Include: sel.Include, Exclude: sel.Exclude, Projects: sel.Projects, Authors: sel.Authors,
	}}
	var reports []*model.Report
	for run := range sel.Runs {
		one, err := sel.OneRun(run).Select(query)
		if err != nil {
			return nil, err
		}
		request := Request{Ranking: totals.Ranking{Sort: ranking.Sort, Stable: ranking.Stable}}
		if systemCalls && one.HasSystem && one.Traced() {
			request.Parts = []Part{totals.NewEdges(one)}
		}
		made, err := Make(ctx, one, request)
		if err != nil {
			return nil, err
		}
		report := made.Report
		report.Functions = slices.DeleteFunc(report.Functions, func(f model.Function) bool { return !shown[model.KeyOf(f.Site)] })
		reports = append(reports, report)
	}
	return reports, nil
}

// AddRuns fills whole.ByRun.
func AddRuns(ctx context.Context, sel *calls.Selection, ranking totals.Ranking, whole *model.Report) error {
	reports, err := Runs(ctx, sel, ranking, whole, true)
	owners := map[model.SiteKey]bool{}
	for _, f := range whole.Functions {
		owners[model.SiteKey{Project: f.Project, Author: f.Author}] = true
	}
	for _, report := range reports {
		run := report.AsRun()
		run.Owners = slices.DeleteFunc(run.Owners, func(t model.RunTotals) bool { return !owners[model.SiteKey{Project: t.Project, Author: t.Author}] })
		whole.ByRun = append(whole.ByRun, run)
	}
	return err
}
