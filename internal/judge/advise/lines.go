package advise

import (
	"cmp"

	"go.starlark.net/starlark"

	"github.com/instrument/instrument/internal/analysis/model"
)

// withLineMetrics adds what a log knows by line, of selected code or not.
func withLineMetrics(getters map[string]getter) map[string]getter {
	getters["LINES"] = when(placed, func(d *dataset) starlark.Value { return listOf(d.report.Lines, d.lineRecord) })
	getters["HOT_SPOTS"] = when(profiled, hotSpots)
	getters["CONTAINERS"] = when(surveyed, containerRecords)
	getters["SAMPLED_TIME"] = when(profiled, func(d *dataset) starlark.Value {
		return seconds(d.report.Profile.CPU.Value + d.report.Profile.RuntimeCPU)
	})
	getters["COLLECTOR_TIME"] = when(profiled, func(d *dataset) starlark.Value { return seconds(d.report.Profile.CollectorCPU) })
	for name, of := range map[string]func(*model.Heap) int64{
		"LIVE_BYTES":  func(h *model.Heap) int64 { return h.Last.Bytes },
		"PEAK_BYTES":  func(h *model.Heap) int64 { return h.Peak.Bytes },
		"STACK_BYTES": func(h *model.Heap) int64 { return h.Last.StackBytes },
	} {
		getters[name] = when(surveyed, func(d *dataset) starlark.Value { return integer(of(&d.report.Profile.Heaps[0])) })
	}
	return getters
}

func placed(d *dataset) string {
	return cmp.Or(hooked(d), unless(d.process.HasPlaces, "the log is of a format that has no lines"))
}

func profiled(d *dataset) string { return cmp.Or(timed(d), sampled(d)) }

func surveyed(d *dataset) string {
	return cmp.Or(placed(d), unless(d.report.Profile != nil && len(d.report.Profile.Heaps) > 0, "the garbage collector never ran"))
}

func (d *dataset) lineRecord(l model.Line) starlark.Value {
	partOf := func(whole model.Figure, part int64) model.Figure {
		return model.Figure{Value: part, Measured: whole.Measured}
	}
	l.States.Measured = l.Wait.Measured
	return record("line", starlark.StringDict{
		"place": starlark.String(l.String()), "function": starlark.String(l.Function), "file": starlark.String(l.File), "line": starlark.MakeInt(l.Line),
		"standard": starlark.Bool(l.Standard), "own": starlark.Bool(d.isOwn(l.File)),

		"cpu": measured(seconds, l.CPU), "samples": measured(integer, partOf(l.CPU, l.Samples)),
		"wait": measured(seconds, l.Wait), "idle": measured(seconds, partOf(l.Wait, l.Idle)), "waits": measured(integer, partOf(l.Wait, l.Waits)),
		"states": d.statesDict(l.States, model.Runnable),
		"bytes":  measured(integer, l.Bytes), "allocs": measured(integer, partOf(l.Bytes, l.Allocs)), "allocs_at_most": starlark.Bool(l.AllocsAtMost),
		"live_bytes": measured(integer, l.Live), "peak_bytes": measured(integer, l.Peak), "growth": growthRecord(l.Growth),
	})
}

func growthRecord(g *model.Growth) starlark.Value {
	if g == nil {
		return starlark.None
	}
	return record("growth", starlark.StringDict{
		"from_bytes": integer(g.From), "to_bytes": integer(g.To), "time": seconds(g.Duration), "collections": integer(g.Collections),
	})
}
