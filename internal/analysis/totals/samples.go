package totals

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/read/trace"
)

// addSamples counts a stack's CPU samples for the very function that they were taken in.
func (p *profile) addSamples(stack *model.Stack) {
	count := stack.Samples
	switch {
	case stack.Runtime:
		p.samples.Runtime += count
		return
	case stack.System:
		p.samples.System += count
		return
	}
	p.samples.Application += count
	seen := map[*profiled]bool{}
	for _, frame := range stack.Frames {
		if f := p.byFrame[frame]; !seen[f] {
			seen[f], f.Within = true, f.Within+count
		}
	}
	frame := stack.Frames[0]
	leaf := p.byFrame[frame]
	if leaf.Samples += count; leaf.lines == nil {
		leaf.lines = map[model.SampledLine]int64{}
	}
	leaf.lines[model.SampledLine{File: frame.File, Line: frame.Line}] += count
	// A hidden function's samples are not its caller's.
	if leaf.shown {
		kept := &trace.Backtrace{Frames: lists.Where(stack.Frames, func(f *trace.Place) bool { return p.byFrame[f].shown })}
		p.samples.Stacks = append(p.samples.Stacks, model.Stack{Backtrace: kept, Program: stack.Program, Site: leaf.site, Costs: stack.Costs})
	}
}

func isRuntimeFrame(frame *trace.Place) bool {
	name := frame.Function
	return strings.HasPrefix(name, "runtime.") || strings.HasPrefix(name, "internal/") || !strings.Contains(name, ".")
}

func isCollectorFrame(frame *trace.Place) bool {
	return strings.HasPrefix(frame.Function, "runtime.gc") || frame.Function == "runtime.bgsweep" || frame.Function == "runtime.bgscavenge"
}

// isSyscallFrame finds system calls made through code that has no probes.
func isSyscallFrame(name string) bool {
	return slices.ContainsFunc([]string{
		"syscall.Syscall", "syscall.RawSyscall", "syscall.rawSyscall", "syscall.syscall", "syscall.rawVforkSyscall",
		"internal/runtime/syscall", "runtime/internal/syscall", "golang.org/x/sys/unix.Syscall", "golang.org/x/sys/unix.RawSyscall",
	}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func (p *profile) rankSamples() {
	if p.samples == nil {
		return
	}
	for _, f := range p.functions {
		// These are at the bottom of every stack.
		if !f.shown || f.Within == 0 || f.Samples == 0 && (f.Name == "runtime.main" || f.Name == "runtime.goexit") {
			continue
		}
		for _, line := range slices.SortedFunc(maps.Keys(f.lines), func(a, b model.SampledLine) int {
			return cmp.Or(cmp.Compare(f.lines[b], f.lines[a]), strings.Compare(a.File, b.File), a.Line-b.Line)
		}) {
			f.Lines = append(f.Lines, model.SampledLine{File: line.File, Line: line.Line, Samples: f.lines[line]})
		}
		p.samples.Functions = append(p.samples.Functions, f.SampledFunction)
	}
	slices.SortFunc(p.samples.Functions, func(a, b model.SampledFunction) int {
		return cmp.Or(cmp.Compare(b.Samples, a.Samples), cmp.Compare(b.Within, a.Within), strings.Compare(a.Name, b.Name))
	})
}

// addTo gives functions their samples, and may add rows for those that were only sampled.
func (p *profile) addTo(functions []model.Function, addRows bool) []model.Function {
	if p.samples == nil {
		return functions
	}
	for i := range functions {
		if f := p.functions[functions[i].Name]; f != nil && f.site == functions[i].Site {
			functions[i].Samples = model.Measured(f.Samples)
		} else if !functions[i].Scope {
			functions[i].Samples = model.Measured(0)
		}
	}
	for _, sampled := range p.samples.Functions {
		if site := p.functions[sampled.Name].site; site.Index < 0 && addRows {
			functions = append(functions, model.Function{Site: site, Figures: model.Figures{Samples: model.Measured(sampled.Samples)}})
		}
	}
	return functions
}
