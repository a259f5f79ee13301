package totals

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/names"
	"github.com/instrument/instrument/internal/read/trace"
)

// A profile adds up the costs of all logs' backtraces, by line and by function.
type profile struct {
	*calls.Selection
	whole   *model.Profile // nil if no log has backtraces
	samples *model.Samples // nil if no process was sampled
	lines   map[model.Place]*model.Line

	selected  map[string]*model.Site
	functions map[string]*profiled
	byFrame   map[*trace.Place]*profiled
}

// A profiled function is on some backtrace.
type profiled struct {
	model.SampledFunction
	site  *model.Site
	shown bool
	lines map[model.SampledLine]int64
}

func newProfile(sel *calls.Selection, logs []*backtraceCosts) (*profile, error) {
	p := &profile{
		Selection: sel, lines: map[model.Place]*model.Line{},
		selected: map[string]*model.Site{}, functions: map[string]*profiled{}, byFrame: map[*trace.Place]*profiled{},
	}
	for _, site := range sel.Sites {
		if !site.Scope && site.Name != "" {
			p.selected[site.Name] = site
		}
	}
	for _, b := range logs {
		if b.source.HasPlaces || b.source.Sampling.Hz > 0 {
			if err := p.addLog(b); err != nil {
				return nil, err
			}
		}
	}
	if p.whole != nil {
		p.whole.UnsampledCPU, p.whole.GoroutineStacks = p.unsampledCPU(), goroutineStacks(sel)
	}
	p.rankSamples()
	return p, nil
}

func (p *profile) addLog(b *backtraceCosts) error {
	s := b.source
	p.whole = cmp.Or(p.whole, new(model.Profile))
	p.whole.Partial = p.whole.Partial || s.HasPlaces && s.Mode == model.ModeTrace && (s.Truncated || len(s.Unkept) > 0)
	if s.Sampling.Hz > 0 {
		p.samples = cmp.Or(p.samples, &model.Samples{Functions: []model.SampledFunction{}})
		p.samples.Hz, p.samples.Lost = max(p.samples.Hz, s.Sampling.Hz), p.samples.Lost+s.Sampling.Lost
	}
	b.addRecorded(p.Selection)
	censuses := b.censuses()
	if len(censuses) > 0 {
		p.whole.Heaps = append(p.whole.Heaps, b.addResidents(censuses))
	}
	b.at(0) // so that the whole says what is measured, even if nothing happened
	for id := range b.costs {
		if b.costs[id] != nil {
			if err := p.addBacktrace(s, s.Backtrace(trace.BacktraceID(id)), b.settled(id, len(censuses) > 0)); err != nil {
				return err
			}
		}
	}
	for place, growth := range growingPlaces(s, censuses) {
		if line := p.lines[place]; line != nil && (line.Growth == nil || growth.To-growth.From > line.Growth.To-line.Growth.From) {
			line.Growth = growth
		}
	}
	return nil
}

func (p *profile) addBacktrace(s *calls.Source, backtrace *trace.Backtrace, costs *model.Costs) error {
	if backtrace.Probes && costs.Samples > 0 && p.samples != nil {
		p.whole.ProbeCPU, p.samples.Probes = p.whole.ProbeCPU+costs.CPU.Value, p.samples.Probes+costs.Samples
		costs.CPU.Value, costs.Samples = 0, 0
	}
	if backtrace.At == nil {
		p.whole.Add(costs)
		p.whole.Unplaced.Add(costs)
		return nil
	}
	stack := model.Stack{Backtrace: backtrace, Program: s.MainPackage, Runtime: true}
	for _, frame := range backtrace.Frames {
		f, err := p.function(s.MainPackage, frame)
		if err != nil {
			return err
		}
		stack.System, stack.Runtime = stack.System || f.site.System || isSyscallFrame(f.Name), stack.Runtime && isRuntimeFrame(frame)
	}
	if stack.Costs = *costs; costs.Samples > 0 && p.samples != nil {
		p.addSamples(&stack)
	}
	if stack.Runtime {
		if p.whole.RuntimeCPU += costs.CPU.Value; slices.ContainsFunc(backtrace.Frames, isCollectorFrame) {
			p.whole.CollectorCPU += costs.CPU.Value
		}
		// The runtime's goroutines wait for work, but what it allocates is part of the heap.
		costs.CPU.Value, costs.Samples = 0, 0
		costs.Wait.Value, costs.Idle, costs.Open, costs.Waits, costs.States = 0, 0, 0, 0, model.States{}
	}
	p.whole.Add(costs)
	at := p.byFrame[backtrace.At]
	if stack.Site = at.site; !at.shown {
		return nil
	}
	p.whole.Stacks = append(p.whole.Stacks, stack)
	if costs.CPU.Value+costs.Wait.Value+costs.Bytes.Value+costs.Live.Value+costs.Peak.Value == 0 {
		return nil
	}
	place := model.Place{Function: at.Name, File: backtrace.At.Portable, Line: backtrace.At.Line}
	if p.lines[place] == nil {
		p.lines[place] = &model.Line{Place: place, Standard: backtrace.At.Standard, AllocsAtMost: at.site.AllocsAtMost}
		p.lines[place].Offset = place.Line - cmp.Or(backtrace.At.StartLine, place.Line)
	}
	p.lines[place].Add(costs)
	return nil
}

func (p *profile) function(program string, frame *trace.Place) (f *profiled, err error) {
	if f = p.byFrame[frame]; f != nil {
		return f, nil
	}
	name := model.PlaceOf(frame, program).Function
	if f = p.functions[name]; f == nil {
		f = &profiled{SampledFunction: model.SampledFunction{Name: name}, site: p.selected[name]}
		if f.site == nil {
			f.site = UnselectedSite(program, frame.Function)
		}
		f.shown, err = p.Keeps(f.site)
	}
	p.functions[name], p.byFrame[frame] = f, f
	return f, err
}

// UnselectedSite describes a function that has no probe, by its name in a backtrace.
func UnselectedSite(program, spelled string) *model.Site {
	pkg := names.Package(spelled)
	site := &model.Site{Index: -1, Name: names.Clean(spelled), Package: pkg, Project: names.PackageName(pkg)}
	if site.Short = path.Base(pkg) + strings.TrimPrefix(site.Name, pkg); pkg == "main" {
		return model.Qualified(site, program)
	}
	return site
}

// unsampledCPU is known if every process was sampled throughout, and the report is of all that.
func (p *profile) unsampledCPU() model.Figure {
	var charged int64
	for _, s := range p.Sources {
		if charged += s.UserTime + s.SystemTime; s.UserTime+s.SystemTime == 0 || s.Sampling.Hz == 0 {
			return model.Figure{}
		}
	}
	if p.Narrows() || p.whole.Partial {
		return model.Figure{}
	}
	return model.Measured(max(0, charged-p.whole.CPU.Value-p.whole.RuntimeCPU-p.whole.ProbeCPU))
}

// LineKey returns the figure that lines are ranked by for a key of -sort. A key that only functions have means cpu.
func LineKey(sort string) func(*model.Costs) int64 {
	switch sort {
	case "wait":
		return (*model.Costs).HeldUp
	case "bytes":
		return func(c *model.Costs) int64 { return c.Bytes.Value }
	case "allocs":
		return func(c *model.Costs) int64 { return c.Allocs }
	case "live":
		return func(c *model.Costs) int64 { return c.Live.Value }
	}
	return func(c *model.Costs) int64 { return c.CPU.Value }
}

func (p *profile) rankedLines(sort string) (lines []model.Line) {
	for _, line := range p.lines {
		lines = append(lines, *line)
	}
	keys := []func(*model.Costs) int64{LineKey(sort), LineKey("cpu"), LineKey("wait"), LineKey("bytes")}
	if sort == "name" {
		keys = nil
	}
	slices.SortFunc(lines, func(a, b model.Line) int {
		for _, key := range keys {
			if by := cmp.Compare(key(&b.Costs), key(&a.Costs)); by != 0 {
				return by
			}
		}
		return cmp.Or(strings.Compare(a.Function, b.Function), strings.Compare(a.File, b.File), a.Line-b.Line)
	})
	return lines
}
