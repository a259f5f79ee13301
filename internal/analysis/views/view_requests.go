package views

import (
	"fmt"
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/names"
	"github.com/instrument/instrument/internal/table"
)

func requestsTables(p *presenter) []*table.Table {
	const title = "requests"
	rows := p.report.Requests
	if len(rows) == 0 {
		return remark(title, "%s", whyNoRequests(p.Selection))
	}
	count := func(n int64) table.Cell { return table.Cell{Int: n, Valid: n > 0} }
	t := rankedTable(p, title, maxTotalRows, rows,
		column[model.Request]{"calls", table.Count, func(r *model.Request) table.Cell { return table.Int(r.Calls) }},
		column[model.Request]{"total", table.Duration, func(r *model.Request) table.Cell { return r.Total.Cell() }},
		column[model.Request]{"p50", table.Duration, func(r *model.Request) table.Cell { return r.P50.Cell() }},
		column[model.Request]{"p99", table.Duration, func(r *model.Request) table.Cell { return r.P99.Cell() }},
		column[model.Request]{"max", table.Duration, func(r *model.Request) table.Cell { return r.Max.Cell() }},
		column[model.Request]{"unfinished", table.Count, func(r *model.Request) table.Cell { return count(r.Unfinished) }},
		column[model.Request]{"untimed", table.Count, func(r *model.Request) table.Cell { return count(r.Untimed) }},
		column[model.Request]{"request", table.Name, func(r *model.Request) table.Cell { return table.String(r.Name) }},
	)
	noted(t,
		when(slices.ContainsFunc(rows, func(r model.Request) bool { return r.Unfinished > 0 }),
			"An unfinished request counts in total and max until the log ends, and in no percentile."),
		when(slices.ContainsFunc(rows, func(r model.Request) bool { return r.Untimed > 0 }),
			"The log lacks events of the untimed requests, so the times are those of the others; -mode time has the times of all."))
	if first := slices.IndexFunc(rows, func(r model.Request) bool { return r.P50.Cell().Valid }); first >= 0 && p.Traced() && p.isForPeople() {
		t.Notes = append(t.Notes, fmt.Sprintf("For what one of them waited for: -view path -root %s", names.ShellWord(rows[first].Name)))
	}
	return []*table.Table{t}
}

func whyNoRequests(sel *calls.Selection) string {
	if sel.HasRequests() {
		return "No request passes the filters."
	}
	const none = "The logs hold no request"
	for _, p := range sel.Processes {
		switch {
		case !p.Timed():
			return fmt.Sprintf("%s: they are recorded in trace and time mode, and not in %s mode.", none, p.Mode)
		case !p.Hooked && p.NoHooks != "":
			return fmt.Sprintf("%s: finding them takes hooks, and the program had none because %s.", none, p.NoHooks)
		case !sel.Sources[p.Index].HasPlaces:
			return none + ": they are found only in a program that this release has built with hooks."
		}
	}
	return none + ", which is a handler's call under net/http or grpc-go, or a top-level test."
}
