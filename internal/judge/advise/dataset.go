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
	"github.com/instrument/instrument/internal/judge/tune"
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

// A getter returns None, or an absence that says why, if the dataset does not hold the value.
type getter func(*dataset) starlark.Value

// A catalog is the names that one accessor knows.
type catalog struct {
	accessor string
	getters  map[string]getter
}

func catalogs() []catalog { return []catalog{metricCatalog(), histogramCatalog(), runInfoCatalog()} }

func datasetNumber(d *dataset) starlark.Value { return starlark.MakeInt(d.number) }

func metricCatalog() catalog {
	return catalog{"get_metrics", withLineMetrics(withUsageMetrics(map[string]getter{
		"n":                datasetNumber,
		"CALLS":            when(counted, func(d *dataset) starlark.Value { return integer(d.process.Calls) }),
		"LOST_CALLS":       when(traced, func(d *dataset) starlark.Value { return integer(d.process.LostCalls) }),
		"TRACED_TIME":      when(timed, func(d *dataset) starlark.Value { return seconds(d.report.Traced.Value) }),
		"ACTIVE_TIME":      when(timed, func(d *dataset) starlark.Value { return seconds(d.report.Traced.Value - d.report.Usage.Idle) }),
		"APPLICATION_TIME": when(split, func(d *dataset) starlark.Value { return seconds(d.report.System.Application) }),
		"SYSTEM_CODE_TIME": when(split, func(d *dataset) starlark.Value { return seconds(d.report.System.System) }),
		"PROBE_COST":       when(probed, func(d *dataset) starlark.Value { return starlark.Float(d.process.ProbeCost / 1e9) }),
		"SAMPLES":          when(sampled, func(d *dataset) starlark.Value { return integer(d.report.Samples.Application) }),

		"FUNCTIONS":  when(counted, func(d *dataset) starlark.Value { return listOf(d.report.Functions, d.functionRecord) }),
		"CALLERS":    when(traced, func(d *dataset) starlark.Value { return listOf(d.report.Edges, callerRecord) }),
		"GOROUTINES": withGoroutines(func(d *dataset) starlark.Value { return d.goroutines.list() }),
		"OPEN":       when(timed, (*dataset).openRecords),
		"HANGS":      when(placed, func(d *dataset) starlark.Value { return listOf(d.report.Hangs, d.hangRecord) }),
		"LOCKS":      when(placed, func(d *dataset) starlark.Value { return listOf(d.report.Locks, d.lockRecord) }),
		"STACKS":     when(sampled, func(d *dataset) starlark.Value { return listOf(d.report.Samples.Stacks, stackRecord) }),
		"WAKERS":     when(traced, when(hooked, wakerRecords)),
		"PATHS":      when(traced, when(hooked, pathRecords)),
		"REQUESTS":   when(placed, requestRecords),
		"CROWDS":     when(placed, crowdRecords),
		"SPINNERS":   when(traced, when(placed, spinnerRecords)),
		"OVERHEADS":  when(probed, overheads),
	}))}
}

// overheads asks package tune, so that advice and a tuned selector give the same figures.
func overheads(d *dataset) starlark.Value {
	plan, err := tune.New(d.report, 0)
	if err != nil {
		return absence{reason: err.Error()}
	}
	return listOf(plan.Drops, overheadRecord)
}

func histogramCatalog() catalog {
	return catalog{"get_histogram", withUsageHistograms(map[string]getter{
		"n":          datasetNumber,
		"CALLS":      when(counted, byFunction(integer, func(f model.Function) int64 { return f.Calls.Value })),
		"SELF_TIME":  when(timed, byFunction(seconds, func(f model.Function) int64 { return f.Self.Value })),
		"TOTAL_TIME": when(timed, byFunction(seconds, func(f model.Function) int64 { return f.Total.Value })),
		"SAMPLES":    when(sampled, byFunction(integer, func(f model.Function) int64 { return f.Samples.Value })),
	})}
}

// byFunction gives (name, value) for each function that has some, largest first.
func byFunction(convert func(int64) starlark.Value, value func(model.Function) int64) getter {
	return func(d *dataset) starlark.Value {
		functions := slices.DeleteFunc(slices.Clone(d.report.Functions), func(f model.Function) bool { return value(f) == 0 })
		slices.SortStableFunc(functions, func(a, b model.Function) int { return cmp.Compare(value(b), value(a)) })
		return listOf(functions, func(f model.Function) starlark.Value {
			return starlark.Tuple{starlark.String(f.Name), convert(value(f))}
		})
	}
}

func runInfoCatalog() catalog {
	return catalog{"get_run_info", map[string]getter{
		"n":                 datasetNumber,
		"REAL_TIME":         func(d *dataset) starlark.Value { return seconds(d.process.Elapsed) },
		"USER_TIME":         when(cpuIsKnown, func(d *dataset) starlark.Value { return seconds(d.process.UserTime) }),
		"SYSTEM_TIME":       when(cpuIsKnown, func(d *dataset) starlark.Value { return seconds(d.process.SystemTime) }),
		"THREAD_COUNT":      withGoroutines(func(d *dataset) starlark.Value { return starlark.MakeInt(d.goroutines.count) }),
		"INVOCATION":        func(d *dataset) starlark.Value { return known(shellLine(d.process.Args)) },
		"MACHINE_NAME":      func(d *dataset) starlark.Value { return known(d.process.Host) },
		"PLATFORM":          func(d *dataset) starlark.Value { return known(d.process.Platform) },
		"GO_VERSION":        func(d *dataset) starlark.Value { return known(d.process.GoVersion) },
		"GOMAXPROCS":        func(d *dataset) starlark.Value { return positive(int64(d.process.Procs)) },
		"PID":               func(d *dataset) starlark.Value { return starlark.MakeInt(d.process.PID) },
		"ENDED":             func(d *dataset) starlark.Value { return starlark.Bool(d.process.Ended) },
		"LIVE":              func(d *dataset) starlark.Value { return starlark.Bool(d.process.Live) },
		"SNAPSHOT":          func(d *dataset) starlark.Value { return starlark.Bool(d.process.Snapshot) },
		"HOOKS":             func(d *dataset) starlark.Value { return starlark.Bool(hooked(d) == "") },
		"THREAD_CLOCK":      func(d *dataset) starlark.Value { return starlark.Bool(d.process.ThreadClock) },
		"CPU_LIMITED":       func(d *dataset) starlark.Value { return starlark.Bool(d.report.CPULimited) },
		"CPU_LIMIT":         when(limited, func(d *dataset) starlark.Value { return starlark.Float(d.process.CPULimit.CPUs) }),
		"CPU_LIMIT_TIME":    when(limited, func(d *dataset) starlark.Value { return seconds(d.process.CPULimit.Throttled) }),
		"CPU_LIMIT_PERIODS": when(limited, func(d *dataset) starlark.Value { return integer(d.process.CPULimit.Periods) }),
		"TRUNCATED":         func(d *dataset) starlark.Value { return starlark.Bool(d.process.Truncated) },
		"BUDGET":            func(d *dataset) starlark.Value { return starlark.Float(d.process.Budget) },
		"MODE":              func(d *dataset) starlark.Value { return starlark.String(d.process.Mode) },
		"LOG":               func(d *dataset) starlark.Value { return starlark.String(d.process.Log) },
		"LOG_SIZE":          func(d *dataset) starlark.Value { return integer(d.process.LogSize) },
		"LOG_LIMIT":         func(d *dataset) starlark.Value { return positive(d.process.Limit) },
		"SELECTORS":         func(d *dataset) starlark.Value { return listOf(d.process.Selectors, known) },
		"SELECTOR_FILES":    func(d *dataset) starlark.Value { return listOf(d.launch.selectorFiles(), known) },
	}}
}
