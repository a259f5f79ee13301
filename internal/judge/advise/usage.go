package advise

import (
	"strings"

	"go.starlark.net/starlark"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/summary"
)

// stateMetric returns a name such as LOCK_TIME.
func stateMetric(state model.State) string { return strings.ToUpper(state.String()) + "_TIME" }

// withUsageMetrics adds the totals that only hooks in the Go runtime can give.
func withUsageMetrics(getters map[string]getter) map[string]getter {
	add := func(name string, convert func(int64) starlark.Value, value func(*dataset) int64) {
		getters[name] = when(hooked, func(d *dataset) starlark.Value { return convert(value(d)) })
	}
	for state := range model.StateCount {
		getters[stateMetric(state)] = when(tells(state), func(d *dataset) starlark.Value { return seconds(d.report.Usage.States.Time[state]) })
	}
	add("WAIT_TIME", seconds, func(d *dataset) int64 { return d.report.Usage.Wait().Value })
	add("IDLE_TIME", seconds, func(d *dataset) int64 { return d.report.Usage.Idle })
	add("ALLOCS", integer, func(d *dataset) int64 {
		objects, _ := summary.SureAllocations(&d.report.Usage, d.report.Functions)
		return objects
	})
	add("BYTES", integer, func(d *dataset) int64 {
		_, bytes := summary.SureAllocations(&d.report.Usage, d.report.Functions)
		return bytes
	})
	add("GC_CYCLES", integer, func(d *dataset) int64 { return d.process.GC.Cycles })
	add("GC_CYCLE_TIME", seconds, func(d *dataset) int64 { return d.process.GC.CycleTime })
	add("PAUSES", integer, func(d *dataset) int64 { return d.process.GC.Pauses })
	add("PAUSE_TIME", seconds, func(d *dataset) int64 { return d.process.GC.PauseTime })
	add("MAX_PAUSE", seconds, func(d *dataset) int64 { return d.process.GC.LongestPause })
	return getters
}

// withUsageHistograms does so for the figures of each function.
func withUsageHistograms(getters map[string]getter) map[string]getter {
	add := func(name string, convert func(int64) starlark.Value, value func(model.Function) int64) {
		getters[name] = when(hooked, byFunction(convert, value))
	}
	for state := range model.StateCount {
		getters[stateMetric(state)] = when(tells(state), byFunction(seconds, func(f model.Function) int64 { return f.States.Time[state] }))
	}
	add("WAIT_TIME", seconds, func(f model.Function) int64 { return f.Wait().Value })
	add("IDLE_TIME", seconds, func(f model.Function) int64 { return f.Idle })
	add("SELF_ALLOCS", integer, func(f model.Function) int64 { return f.SelfAllocs.Value })
	add("SELF_BYTES", integer, func(f model.Function) int64 { return f.SelfBytes.Value })
	add("ALLOCS", integer, func(f model.Function) int64 { return f.Allocs.Value })
	add("BYTES", integer, func(f model.Function) int64 { return f.Bytes.Value })
	return getters
}

// statesDict gives the seconds in each state from first on, by its name. It has no key for a state that the log cannot tell.
func (d *dataset) statesDict(states model.States, first model.State) starlark.Value {
	if !states.Measured {
		return starlark.None
	}
	dict := starlark.NewDict(int(model.StateCount))
	for _, state := range model.StatesOf(d.report.Processes)[first:] {
		_ = dict.SetKey(starlark.String(state.String()), seconds(states.Time[state])) // a new dict takes any string
	}
	return dict
}

// withoutIdle takes idleness out of the states. A report does not split it by
// state, so it comes first from those in which a loop most often awaits work.
func withoutIdle(u *model.Usage) model.States {
	states, idle := u.States, u.Idle
	for _, state := range []model.State{model.Channel, model.Sync, model.Network, model.Sleep} {
		part := min(idle, states.Time[state])
		states.Time[state], idle = states.Time[state]-part, idle-part
	}
	return states
}
