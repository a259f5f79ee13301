// Package views turns a summary into the tables of a document. A view is one
// file here and one line in all; it declares what it needs collected, and no
// other code spells its name.
package views

import (
	"fmt"
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/summary"
	"github.com/instrument/instrument/internal/analysis/totals"
	"github.com/instrument/instrument/internal/table"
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

	// needs are the parts that must share the pass. They put what they find in the report.
	needs []need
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
	return []view{
		callsView().shows("time stamps, indented by call depth, for each goroutine"),
		functionsView().shows("calls, total, self, min, max, average, p50 and p99"),
		summaryView().shows("findings; then where the CPU went, where calls waited, and who allocated"),
		linesView().shows("CPU, waits, and allocated and live bytes by line, selected or not"),
		packagesView().shows("the same by package"),
		ownersView().shows("the same by project and author"),
		statesView().shows("self time split into running, runnable, channel, lock and the other waits"),
		memoryView().shows("allocations by function and by line, live bytes, and where they grow"),
		openView().shows("what is stuck and why, and where each goroutine was when the log ends or it panicked"),
		locksView().shows("for each contended lock, who made others wait, and what it was doing meanwhile"),
		systemView().shows("application against system time (build with -system)"),
		samplesView().shows("the CPU samples by the very function that they fell in"),
		requestsView().shows("each route, RPC or test: calls, p50, p99 and max"),
		transactionsView().shows("the calls of -root in bands, and why the slow ones are slow"),
		pathView().shows("what the calls of -root waited for, on whatever goroutines"),
		callersView().shows("the callers and callees of -root"),
	}
}

func (v view) shows(help string) view {
	v.help = help
	return v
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

// A need makes a part of the pass. Views that need parts of one type share the first.
type need func(*presenter, *calls.Selection) summary.Part

// Names returns what Options.Views may hold.
func Names() []string { return namesOf(func(view) bool { return true }) }

// Defaults returns the views that are shown when the options name none.
func Defaults() []string { return namesOf(func(v view) bool { return v.byDefault }) }

// InSheets returns the default views of a workbook.
func InSheets() []string { return namesOf(func(v view) bool { return v.inSheets }) }

func namesOf(wanted func(view) bool) []string {
	var names []string
	for _, v := range all() {
		if wanted(v) {
			names = append(names, v.name)
		}
	}
	return names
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
