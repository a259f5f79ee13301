package advise

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"sync"

	"go.starlark.net/starlark"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/locks"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/stuck"
	"github.com/instrument/instrument/internal/analysis/summary"
	"github.com/instrument/instrument/internal/analysis/totals"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/trace"
)

// A dataset is one log. What takes a further pass is read when a rule first asks for it.
type dataset struct {
	number  int
	log     trace.Log
	sel     *calls.Selection
	source  *calls.Source
	joined  *calls.Input // all logs, if its paths lead into others
	report  *model.Report
	process *model.Process
	launch  Launch
	values  map[string]starlark.Value // those that rules have asked for, frozen

	ctx context.Context // of those passes
	err error           // the first of theirs

	goroutines goroutineTable
	tail       func() []model.CriticalPath   // see followTail
	loops      func() map[string]model.Place // see findLoops
	blocked    map[string]int64              // see mayHaveWaited
	averages   map[string]int64              // of the selected functions' calls
	ownFolders map[string]bool               // see isOwn
}

func readDataset(ctx context.Context, log *logs.Set, options Options) (_ *dataset, err error) {
	analysis := options.Shared
	if analysis == nil || len(analysis.Processes()) > 1 || analysis.Options().Raw {
		if analysis, err = engine.New(log, views.Options{CommandLine: options.CommandLine, Progress: options.Progress}); err != nil {
			return nil, err
		}
	}
	sel := analysis.Selection()
	made, err := summary.Make(ctx, sel, summary.Request{Ranking: byTotal, Parts: []summary.Part{totals.NewEdges(sel), stuck.New(sel), locks.New(sel)}})
	if err != nil {
		return nil, err
	}
	d := &dataset{
		log: log.All()[0], sel: sel, source: sel.Sources[0], report: made.Report, process: &made.Report.Processes[0],
		values: map[string]starlark.Value{}, averages: map[string]int64{}, ownFolders: map[string]bool{},
	}
	d.tail, d.loops = sync.OnceValue(d.followTail), sync.OnceValue(d.findLoops)
	for _, f := range d.report.Functions {
		d.averages[f.Name] = f.Avg.Value
	}
	for _, site := range sel.Sites {
		if !site.System && !site.Request && site.File != "" {
			d.ownFolders[path.Dir(site.File)] = true
		}
	}
	for _, stack := range d.stacks() {
		for _, frame := range stack.Frames {
			if frame.Function == "main.main" || strings.HasSuffix(frame.Portable, "_test.go") {
				d.ownFolders[path.Dir(frame.Portable)] = true
			}
		}
	}
	return d, nil
}

var byTotal = totals.Ranking{Sort: "total"}

// succeeds keeps the error of a pass, for which the whole run of the rules fails.
func (d *dataset) succeeds(err error) bool {
	d.err = cmp.Or(d.err, err)
	return err == nil
}

// isOwn reports whether a file is of the code that the user works on: package main, or one with tests or probes.
// A function's name would not tell, since a dependency's function literal is named after the function that it is inlined in.
func (d *dataset) isOwn(file string) bool { return d.ownFolders[path.Dir(file)] }

// short spells a selected function as tables do, and any other name as it is.
func (d *dataset) short(name string) string { return cmp.Or(d.sel.Short[name], name) }

// withGoroutines takes the pass that fills d.goroutines, once.
func withGoroutines(get getter) getter {
	return when(traced, func(d *dataset) starlark.Value {
		if !d.goroutines.read {
			d.goroutines.read = true
			made, err := summary.Make(d.ctx, d.sel, summary.Request{Ranking: byTotal, Plan: totals.Plan{Grouping: totals.Spooled}})
			if d.succeeds(err) {
				defer made.Sums.Close()
				d.succeeds(made.Sums.EachGoroutine(d.ctx, d.goroutines.add))
			}
		}
		return get(d)
	})
}

// numbered puts the longest process first.
func numbered(list []*dataset) []*dataset {
	slices.SortStableFunc(list, func(a, b *dataset) int { return cmp.Compare(b.process.Elapsed, a.process.Elapsed) })
	for i, d := range list {
		d.number = i
	}
	return list
}
