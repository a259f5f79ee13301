package advise

import (
	"cmp"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/summary"
	"github.com/instrument/instrument/internal/judge/tune"
	"github.com/instrument/instrument/internal/lists"
)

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
	getters := map[string]getter{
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

		"LINES":      when(placed, func(d *dataset) starlark.Value { return listOf(d.report.Lines, d.lineRecord) }),
		"HOT_SPOTS":  when(profiled, hotSpots),
		"CONTAINERS": when(surveyed, containerRecords),
		"SAMPLED_TIME": when(profiled, func(d *dataset) starlark.Value {
			return seconds(d.report.Profile.CPU.Value + d.report.Profile.RuntimeCPU)
		}),
		"COLLECTOR_TIME": when(profiled, func(d *dataset) starlark.Value { return seconds(d.report.Profile.CollectorCPU) }),
		"LIVE_BYTES":     when(surveyed, func(d *dataset) starlark.Value { return integer(d.report.Profile.Heaps[0].Last.Bytes) }),
		"PEAK_BYTES":     when(surveyed, func(d *dataset) starlark.Value { return integer(d.report.Profile.Heaps[0].Peak.Bytes) }),
		"STACK_BYTES":    when(surveyed, func(d *dataset) starlark.Value { return integer(d.report.Profile.Heaps[0].Last.StackBytes) }),

		"WAIT_TIME": when(hooked, func(d *dataset) starlark.Value { return seconds(d.report.Usage.Wait().Value) }),
		"IDLE_TIME": when(hooked, func(d *dataset) starlark.Value { return seconds(d.report.Usage.Idle) }),
		"ALLOCS": when(hooked, func(d *dataset) starlark.Value {
			return integer(summary.SureAllocations(&d.report.Usage, d.report.Functions).Objects)
		}),
		"BYTES": when(hooked, func(d *dataset) starlark.Value {
			return integer(summary.SureAllocations(&d.report.Usage, d.report.Functions).Bytes)
		}),
		"GC_CYCLES":     when(hooked, func(d *dataset) starlark.Value { return integer(d.process.GC.Cycles) }),
		"GC_CYCLE_TIME": when(hooked, func(d *dataset) starlark.Value { return seconds(d.process.GC.CycleTime) }),
		"PAUSES":        when(hooked, func(d *dataset) starlark.Value { return integer(d.process.GC.Pauses) }),
		"PAUSE_TIME":    when(hooked, func(d *dataset) starlark.Value { return seconds(d.process.GC.PauseTime) }),
		"MAX_PAUSE":     when(hooked, func(d *dataset) starlark.Value { return seconds(d.process.GC.LongestPause) }),
	}
	for state := range model.StateCount {
		getters[stateMetric(state)] = when(tells(state), func(d *dataset) starlark.Value { return seconds(d.report.Usage.States.Time[state]) })
	}
	return catalog{"get_metrics", getters}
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
	getters := map[string]getter{
		"n":          datasetNumber,
		"CALLS":      when(counted, byFunction(integer, func(f model.Function) int64 { return f.Calls.Value })),
		"SELF_TIME":  when(timed, byFunction(seconds, func(f model.Function) int64 { return f.Self.Value })),
		"TOTAL_TIME": when(timed, byFunction(seconds, func(f model.Function) int64 { return f.Total.Value })),
		"SAMPLES":    when(sampled, byFunction(integer, func(f model.Function) int64 { return f.Samples.Value })),

		"WAIT_TIME":   when(hooked, byFunction(seconds, func(f model.Function) int64 { return f.Wait().Value })),
		"IDLE_TIME":   when(hooked, byFunction(seconds, func(f model.Function) int64 { return f.Idle })),
		"SELF_ALLOCS": when(hooked, byFunction(integer, func(f model.Function) int64 { return f.SelfAllocs.Value })),
		"SELF_BYTES":  when(hooked, byFunction(integer, func(f model.Function) int64 { return f.SelfBytes.Value })),
		"ALLOCS":      when(hooked, byFunction(integer, func(f model.Function) int64 { return f.Allocs.Value })),
		"BYTES":       when(hooked, byFunction(integer, func(f model.Function) int64 { return f.Bytes.Value })),
	}
	for state := range model.StateCount {
		getters[stateMetric(state)] = when(tells(state), byFunction(seconds, func(f model.Function) int64 { return f.States.Time[state] }))
	}
	return catalog{"get_histogram", getters}
}

// stateMetric returns a name such as LOCK_TIME.
func stateMetric(state model.State) string { return strings.ToUpper(state.String()) + "_TIME" }

// byFunction gives (name, value) for each function that has some, largest first.
func byFunction(convert func(int64) starlark.Value, value func(model.Function) int64) getter {
	return func(d *dataset) starlark.Value {
		functions := lists.Where(d.report.Functions, func(f model.Function) bool { return value(f) != 0 })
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
