package analyze

import (
	"context"
	"slices"
)

// RunReports returns a report for each run, earliest first. All have rows for
// the same functions, those of Report, as far as the run called them.
func (a *Analysis) RunReports(ctx context.Context) ([]*Report, error) {
	all, err := a.Report(ctx, 0)
	if err != nil || a.runs == 1 {
		return []*Report{all}, err
	}
	shown := map[string]bool{}
	for _, f := range all.Functions {
		shown[f.Subject()] = true
	}
	var reports []*Report
	for run := range a.runs {
		report, err := a.onlyRun(run).Report(ctx, 0)
		if err != nil {
			return nil, err
		}
		report.Functions = slices.DeleteFunc(report.Functions, func(f Function) bool { return !shown[f.Subject()] })
		reports = append(reports, report)
	}
	return reports, nil
}

// onlyRun keeps the common clock, and drops the filters that could hide a function in one run only.
func (a *Analysis) onlyRun(run int) *Analysis {
	one := *a
	one.sources, one.processes, one.runs = nil, nil, 1
	one.options.Top, one.options.Min, one.options.Depth = 0, 0, 0
	for i, process := range a.processes {
		if process.Run == run {
			s := *a.sources[i]
			s.index, process.Index = len(one.sources), len(one.sources)
			one.sources, one.processes = append(one.sources, &s), append(one.processes, process)
		}
	}
	return &one
}
