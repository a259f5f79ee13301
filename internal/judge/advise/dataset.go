package advise

import (
	"cmp"
	"context"
	"slices"

	"go.starlark.net/starlark"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/judge/tune"
	"github.com/instrument/instrument/internal/read/logs"
)

// A dataset is one log.
type dataset struct {
	number  int
	report  *model.Report
	process *model.Process
	// commandLine is whole, to tell programs apart. Rules see only process.Args.
	commandLine []string
	goroutines  goroutineTable
	launch      Launch
	tail        *model.CriticalPath // see followTail
	joinedTail  *model.CriticalPath // the same through other logs; see followAcross
	joinedLogs  []string
	values      map[string]starlark.Value // those that rules have asked for, frozen
}

func readDataset(ctx context.Context, log *logs.Set, options views.Options) (*dataset, error) {
	analysis, err := engine.New(log, options)
	if err != nil {
		return nil, err
	}
	result, err := analysis.Compute(ctx, engine.Request{Detail: model.Goroutines | model.Edges | model.Hangs | model.Locks})
	if err != nil {
		return nil, err
	}
	defer result.Close()
	d := &dataset{report: result.Report, process: &result.Report.Processes[0], commandLine: log.All()[0].Process().Args, values: map[string]starlark.Value{}}
	if d.tail, err = followTail(ctx, result.Selection, d.report.Functions); err != nil {
		return nil, err
	}
	return d, result.Goroutines.Drain(ctx, d.goroutines.add)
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
		"GOROUTINES": when(traced, func(d *dataset) starlark.Value { return d.goroutines.list() }),
		"OPEN":       when(timed, func(d *dataset) starlark.Value { return listOf(d.report.Open, openRecord) }),
		"HANGS":      when(placed, func(d *dataset) starlark.Value { return listOf(d.report.Hangs, hangRecord) }),
		"LOCKS":      when(placed, func(d *dataset) starlark.Value { return listOf(d.report.Locks, lockRecord) }),
		"STACKS":     when(sampled, func(d *dataset) starlark.Value { return listOf(d.report.Samples.Stacks, stackRecord) }),
		"WAKERS":     when(traced, when(hooked, wakerRecords)),
		"PEER_STEPS": when(traced, when(hooked, peerStepRecords)),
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
		"THREAD_COUNT":      when(traced, func(d *dataset) starlark.Value { return starlark.MakeInt(d.goroutines.count) }),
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
