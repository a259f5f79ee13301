// Package views turns a summary into the tables of a document. A view is one
// file here and one entry of all; it declares what it needs collected, and no
// other code spells its name.
package views

import (
	"fmt"
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/totals"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/table"
)

// The views that other packages treat in their own way.
const (
	Calls   = "calls"
	Summary = "summary"
	Lines   = "lines"
	Memory  = "memory"
	Samples = "samples"
)

// A view makes tables from a summary. Only name is required.
type view struct {
	name      string
	help      string // what it shows, for the list in "instrument help report"
	byDefault bool   // it is shown when the options name no view
	inSheets  bool   // a workbook has it when the options name no view
	stable    bool   // it has something to show under Options.Stable
	leads     bool   // its totals come before those of other views
	sort      string // the default of Options.Sort if it is the first view; empty means total
	compares  bool   // it honours Options.Band and Options.By

	// implied reports whether options that name no view ask for this one.
	implied func(*Options) bool
	// check refuses options that the view cannot work with.
	check func(*Options) error
	// checkLogs does so once the logs are known.
	checkLogs func(*calls.Selection) error
	// applies reports whether an overview should hold the view unasked. If it is nil, it should.
	applies func(*calls.Selection) bool

	// needs are the details that the report must have. The parts that find them share the pass.
	needs model.Detail
	// byGoroutine says that totals needs the goroutines told apart.
	byGoroutine bool
	// plan asks for what goroutine needs of each group besides its totals.
	plan func(*presenter, *totals.Plan)

	goroutine func(*presenter, *totals.GoroutineGroup) []*table.Table
	totals    func(*presenter) []*table.Table
	// notes returns sentences for the head of the document.
	notes func(*presenter) []string
}

func all() []view {
	hooked, hasPlaces := (*calls.Selection).Hooked, (*calls.Selection).HasPlaces
	hasRoots := func(sel *calls.Selection) bool { return len(sel.Roots) > 0 }
	return []view{{
		name: Calls, help: "time stamps, indented by call depth, for each goroutine",
		byDefault: true, inSheets: true, stable: true, plan: planCalls, goroutine: callsTables, notes: callsNotes,
	}, {
		name: "functions", help: "calls, total, self, min, max, average, p50 and p99",
		byDefault: true, inSheets: true, stable: true, goroutine: goroutineFunctionsTables, totals: functionsTables,
	}, {
		name: Summary, help: "findings; then where the CPU went, where calls waited, and who allocated",
		byDefault: true, leads: true, applies: hooked, totals: summaryTables,
	}, {
		name: Lines, help: "CPU, waits, and allocated and live bytes by line, selected or not",
		inSheets: true, sort: "cpu", applies: hasPlaces, totals: linesTables,
	}, {
		name: "packages", help: "the same by package", stable: true, totals: packagesTables,
	}, {
		name: "owners", help: "the same by project and author", stable: true, totals: ownersTables,
	}, {
		name: "states", help: "self time split into running, runnable, channel, lock and the other waits",
		inSheets: true, sort: "self", applies: hooked, totals: statesTables,
	}, {
		name: Memory, help: "allocations by function and by line, live bytes, and where they grow",
		inSheets: true, sort: "bytes", applies: hooked, totals: memoryTables,
	}, {
		name: "open", help: "what is stuck and why, and where each goroutine was when the log ends or it panicked",
		needs: model.Hangs, totals: openTables,
	}, {
		name: "locks", help: "for each contended lock, who made others wait, and what it was doing meanwhile",
		applies: hasPlaces, needs: model.Locks, totals: lockTables,
	}, {
		name: "system", help: "application against system time (build with -system)",
		inSheets: true, applies: hasSystemSites, needs: model.Edges, byGoroutine: true, totals: systemTables,
	}, {
		name: Samples, help: "the CPU samples by the very function that they fell in", inSheets: true, totals: samplesTables,
	}, {
		name: "requests", help: "each route, RPC or test: calls, p50, p99 and max",
		applies: (*calls.Selection).HasRequests, needs: model.Requests, totals: requestsTables,
	}, {
		name: "transactions", help: "the calls of -root in bands, and why the slow ones are slow",
		compares: true, applies: hasRoots, needs: model.Bands | model.CriticalPaths, totals: transactionsTables,
		implied:   func(o *Options) bool { return o.Slowest > 0 },
		checkLogs: needsRootOrRequests("transactions", "the function whose calls are the transactions"),
	}, {
		name: pathName, help: "what the calls of -root waited for, on whatever goroutines",
		compares: true, needs: model.CriticalPaths, totals: pathTables,
		applies:   func(sel *calls.Selection) bool { return hasRoots(sel) && sel.Hooked() },
		implied:   func(o *Options) bool { return o.Slowest == 0 && (o.Band != 0 || o.By != "") },
		checkLogs: needsRootOrRequests(pathName, "the function whose calls are the requests"),
	}, {
		name: "callers", help: "the callers and callees of -root", applies: hasRoots, needs: model.Edges, totals: callersTables,
		check: needsRoot("callers", "the function whose callers and callees to show"), checkLogs: (*calls.Selection).CheckRoots,
	}}
}

// Help returns a line for each view, with its name and what it shows. A view that leads a report comes first.
func Help() (lines string) {
	for _, leads := range []bool{true, false} {
		for _, v := range all() {
			if v.leads == leads {
				lines += fmt.Sprintf("  %-13s %s\n", v.name, v.help)
			}
		}
	}
	return lines
}

// Names returns what Options.Views may hold.
func Names() []string { return namesOf(func(view) bool { return true }) }

// Defaults returns the views that are shown when the options name none.
func Defaults() []string { return namesOf(func(v view) bool { return v.byDefault }) }

// InSheets returns the default views of a workbook.
func InSheets() []string { return namesOf(func(v view) bool { return v.inSheets }) }

func namesOf(wanted func(view) bool) []string {
	return lists.Map(lists.Where(all(), wanted), func(v view) string { return v.name })
}

// Overview returns the views that have totals alone, and that are asked for or may have something to show.
func Overview(sel *calls.Selection, asked []string) []string {
	return namesOf(func(v view) bool {
		return v.goroutine == nil && (slices.Contains(asked, v.name) && !v.byDefault || v.applies == nil || v.applies(sel))
	})
}

// ShowGoroutines reports whether any of the named views has tables for each goroutine.
func ShowGoroutines(names []string) bool {
	return slices.ContainsFunc(named(names), func(v view) bool { return v.goroutine != nil })
}

// named returns the views of these names, each once, in the order given.
func named(names []string) []view {
	var chosen []view
	for i, name := range names {
		if slices.Index(names, name) == i {
			chosen = append(chosen, all()[slices.Index(Names(), name)])
		}
	}
	return chosen
}

func (v view) claim(tables []*table.Table) []*table.Table {
	for _, t := range tables {
		t.View = v.name
	}
	return tables
}
