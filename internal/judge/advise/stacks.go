package advise

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/names"
	"github.com/instrument/instrument/internal/analysis/totals"
	"github.com/instrument/instrument/internal/read/trace"
)

// This file reads what whole stacks add to the figures of lines.

func (d *dataset) stacks() []model.Stack {
	if d.report.Profile == nil {
		return nil
	}
	return d.report.Profile.Stacks
}

func placeOf(frame *trace.Place) model.Place { return model.PlaceOf(frame, "") }

// callerOf returns the next frame outside the standard library beyond a stack's place, or nil.
func callerOf(stack *model.Stack) *trace.Place {
	for _, frame := range stack.Frames[slices.Index(stack.Frames, stack.At)+1:] {
		if !frame.Standard {
			return frame
		}
	}
	return nil
}

// A tally adds up a figure by place.
type tally map[model.Place]int64

// top returns the place with the most, and what all have together.
func (t tally) top() (best model.Place, all int64) {
	for place, value := range t {
		if all += value; cmp.Or(cmp.Compare(value, t[best]), cmp.Compare(best.File, place.File), best.Line-place.Line) > 0 {
			best = place
		}
	}
	return best, all
}

func addTo(tallies map[string]tally, key string, place model.Place, value int64) {
	if tallies[key] == nil {
		tallies[key] = tally{}
	}
	tallies[key][place] += value
}

// findLoops returns, for each function that is only the body of its caller's loop, the line of that call.
// The sign is that the lines round the call are hot too, which they are not if each call does much.
func (d *dataset) findLoops() map[string]model.Place {
	const nearLines, longCall = 3, 10e3
	lines, callers := tally{}, map[string]tally{}
	for _, stack := range d.stacks() {
		if cpu := stack.CPU.Value; cpu > 0 && !stack.Runtime {
			at := placeOf(stack.At)
			lines[at] += cpu
			if d.averages[at.Function] < longCall {
				addTo(callers, at.Function, placeOf(callerOf(&stack)), cpu)
			}
		}
	}
	loops := map[string]model.Place{}
	for function, from := range callers {
		call, cpu := from.top()
		var near int64
		for line := call.Line - nearLines; line <= call.Line+nearLines; line++ {
			near += lines[model.Place{Function: call.Function, File: call.File, Line: line}]
		}
		if call.Function != function && from[call] >= cpu*3/4 && near >= cpu/6 {
			loops[function] = call
		}
	}
	return loops
}

// hotSpots has a record for each function with CPU samples, at its hottest line, the most first.
func hotSpots(d *dataset) starlark.Value {
	lines, samples, standard := map[string]tally{}, map[string]int64{}, map[string]bool{}
	for _, stack := range d.stacks() {
		if stack.CPU.Value > 0 && !stack.Runtime {
			at := placeOf(stack.At)
			at = cmp.Or(d.loops()[at.Function], at)
			addTo(lines, at.Function, at, stack.CPU.Value)
			samples[at.Function], standard[at.Function] = samples[at.Function]+stack.Samples, stack.At.Standard
		}
	}
	functions := slices.SortedFunc(maps.Keys(lines), func(a, b string) int { return cmp.Or(cmp.Compare(samples[b], samples[a]), cmp.Compare(a, b)) })
	return listOf(functions, func(function string) starlark.Value {
		at, cpu := lines[function].top()
		return record("hot_spot", starlark.StringDict{
			"at": d.placeRecord(at), "cpu": seconds(cpu), "line_cpu": seconds(lines[function][at]),
			"samples": integer(samples[function]), "standard": starlark.Bool(standard[function]),
		})
	})
}

// isAllocator is true of what new, make and & are compiled to, which the line's source says better.
func isAllocator(function string) bool {
	return strings.HasPrefix(function, "runtime.new") || strings.HasPrefix(function, "runtime.make") || strings.HasPrefix(function, "runtime.malloc")
}

// trail is run.trail. It says what a line calls for most of some figure, and which of the user's lines leads to it.
func (e *interpreter) trail(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var n int
	var at placeArgument
	var figure string
	if err := starlark.UnpackPositionalArgs(b.Name(), args, kwargs, 3, &n, &at, &figure); err != nil {
		return nil, err
	} else if figures := []string{"cpu", "wait", "bytes", "live"}; n < 0 || n >= len(e.datasets) || !slices.Contains(figures, figure) {
		return nil, fmt.Errorf("%s: want a dataset's number, a place, and one of: %s", b.Name(), strings.Join(figures, ", "))
	}
	d, value := e.datasets[n], totals.LineKey(figure)
	callees, entries := tally{}, tally{}
	for _, stack := range d.stacks() {
		i := slices.IndexFunc(stack.Frames, func(f *trace.Place) bool { return f.Line == at.Line && f.Portable == at.File })
		if i < 0 || stack.Frames[i] != stack.At && stack.Frames[i] != callerOf(&stack) {
			continue
		}
		var callee, entry model.Place
		if i > 0 {
			callee.Function = placeOf(stack.Frames[i-1]).Function
		}
		if own := slices.IndexFunc(stack.Frames[i:], func(f *trace.Place) bool { return d.isOwn(f.Portable) }); own > 0 {
			entry = placeOf(stack.Frames[i+own])
		}
		callees[callee] += value(&stack.Costs)
		entries[entry] += value(&stack.Costs)
	}
	verbs := map[string]string{"cpu": "computes", "wait": "waits", "bytes": "allocates", "live": "allocates"}
	text, via := "", starlark.Value(starlark.None)
	if callee, all := callees.top(); callee.Function != "" && callees[callee] > all/2 && !isAllocator(callee.Function) {
		text = fmt.Sprintf(" The line %s mostly inside %s.", verbs[figure], names.Brief(callee.Function))
	}
	if entry, _ := entries.top(); entry.File != "" {
		text, via = text+fmt.Sprintf(" Your code leads there from %s.", entry), d.placeRecord(entry)
	}
	return record("trail", starlark.StringDict{"text": starlark.String(text), "via": via}), nil
}
