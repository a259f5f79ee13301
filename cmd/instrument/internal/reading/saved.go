package reading

import (
	"slices"

	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/render/text"
)

// DropCopies leaves out, and names, each saved report whose processes another
// holds at least as fully: a copy would pass for one more run. Files is parallel to reports.
func DropCopies(call *cli.Call, reports []*model.Report, files []string) []*model.Report {
	var kept []*model.Report
	for i, report := range reports {
		better := -1
		for j, other := range reports {
			if j != i && covers(other, report) && (j < i || !covers(report, other)) {
				better = j
				break
			}
		}
		if better < 0 {
			kept = append(kept, report)
		} else {
			call.Warnf("note: Passed over %s: it reports on the same processes as %s, which are counted once.", text.Escape(files[i]), text.Escape(files[better]))
		}
	}
	return kept
}

func covers(whole, part *model.Report) bool {
	for _, p := range part.Processes {
		if p.Start.IsZero() || !slices.ContainsFunc(whole.Processes, func(q model.Process) bool {
			return q.PID == p.PID && q.Host == p.Host && q.Start.Equal(p.Start) && q.Calls >= p.Calls && (q.Ended || !p.Ended)
		}) {
			return false
		}
	}
	return true
}
