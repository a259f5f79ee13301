package totals

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/names"
	"github.com/instrument/instrument/internal/read/trace"
)

// A profile adds up the CPU samples of all logs.
type profile struct {
	*calls.Selection
	samples   *model.Samples // nil if no process was sampled
	selected  map[string]*model.Site
	roots     []func(string) bool
	functions map[string]*profiled
}

type profiled struct {
	model.SampledFunction
	site  *model.Site
	shown bool
	lines map[model.SampledLine]int64
}

func newProfile(sel *calls.Selection) (*profile, error) {
	p := &profile{Selection: sel, selected: map[string]*model.Site{}, functions: map[string]*profiled{}}
	for _, site := range sel.Sites {
		if !site.Scope && site.Name != "" {
			p.selected[site.Name] = site
		}
	}
	for _, root := range sel.Roots {
		p.roots = append(p.roots, names.Matcher(root))
	}
	for _, s := range sel.Sources {
		if s.Sampling.Hz > 0 {
			if err := p.addSource(s); err != nil {
				return nil, err
			}
		}
	}
	if p.samples != nil {
		p.finish()
	}
	return p, nil
}

func (p *profile) addSource(s *calls.Source) error {
	if p.samples == nil {
		p.samples = &model.Samples{Functions: []model.SampledFunction{}}
	}
	p.samples.Hz = max(p.samples.Hz, s.Sampling.Hz)
	p.samples.Lost += s.Sampling.Lost
	counts := make([]int64, len(s.Backtraces))
	for _, sample := range s.Sampling.Samples {
		if t := sample.Time + s.Offset; t >= int64(p.From) && (p.To == 0 || t <= int64(p.To)) {
			counts[sample.Backtrace]++
		}
	}
	for i, count := range counts {
		if count > 0 {
			if err := p.addStack(s.MainPackage, &s.Backtraces[i], count, count*1e9/int64(s.Sampling.Hz)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *profile) addStack(program string, backtrace *trace.Backtrace, count, cpu int64) error {
	stack := backtrace.Frames
	var frames []model.Location
	var system, application bool
	rooted := len(p.roots) == 0
	for _, frame := range stack {
		plain := names.Clean(frame.Function)
		name := model.InProgram(program, plain)
		frames = append(frames, model.Location{Function: name, File: frame.File, Line: frame.Line})
		system = system || isSyscallFrame(name) || p.selected[name] != nil && p.selected[name].System
		application = application || !isRuntimeFrame(name)
		rooted = rooted || slices.ContainsFunc(p.roots, func(matches func(string) bool) bool { return matches(name) || matches(plain) })
	}
	switch {
	case !rooted || len(frames) == 0 && !backtrace.Probes:
		return nil
	case backtrace.Probes:
		p.samples.Probes += count
		return nil
	case !application:
		p.samples.Runtime += count
		return nil
	case system:
		p.samples.System += count
		return nil
	}
	p.samples.Application += count
	kept, seen := model.SampledStack{Samples: count, CPU: cpu}, map[*profiled]bool{}
	for i, frame := range frames {
		f, err := p.function(program, stack[i].Function, frame)
		if err != nil {
			return err
		}
		if !seen[f] {
			seen[f], f.Within = true, f.Within+count
		}
		if i == 0 {
			f.Samples += count
			f.lines[model.SampledLine{File: frame.File, Line: frame.Line}] += count
		}
		if f.shown {
			kept.Frames = append(kept.Frames, frame)
		}
	}
	// A hidden function's samples are not its caller's.
	if p.functions[frames[0].Function].shown {
		p.samples.Stacks = append(p.samples.Stacks, kept)
	}
	return nil
}

func (p *profile) function(program, spelled string, frame model.Location) (*profiled, error) {
	if f := p.functions[frame.Function]; f != nil {
		return f, nil
	}
	site := p.selected[frame.Function]
	if site == nil {
		pkg := names.Package(spelled)
		site = &model.Site{Index: -1, Name: names.Clean(spelled), Package: pkg, Project: names.PackageName(pkg)}
		site.Short = path.Base(pkg) + strings.TrimPrefix(site.Name, pkg)
		if pkg == "main" {
			site = model.Qualified(site, program)
		}
	}
	shown, err := p.Keeps(site)
	f := &profiled{model.SampledFunction{Name: site.Name}, site, shown, map[model.SampledLine]int64{}}
	p.functions[site.Name] = f
	return f, err
}

func isRuntimeFrame(name string) bool {
	return strings.HasPrefix(name, "runtime.") || strings.HasPrefix(name, "internal/") || !strings.Contains(name, ".")
}

// isSyscallFrame finds system calls made through code that has no probes.
func isSyscallFrame(name string) bool {
	for _, prefix := range []string{
		"syscall.Syscall", "syscall.RawSyscall", "syscall.rawSyscall", "syscall.syscall", "syscall.rawVforkSyscall",
		"internal/runtime/syscall", "runtime/internal/syscall", "golang.org/x/sys/unix.Syscall", "golang.org/x/sys/unix.RawSyscall",
	} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

func (p *profile) finish() {
	for _, f := range p.functions {
		// These are at the bottom of every stack.
		if !f.shown || f.Samples == 0 && (f.Name == "runtime.main" || f.Name == "runtime.goexit") {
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

// addTo gives functions their samples, and adds rows for those that were only sampled.
func (p *profile) addTo(functions []model.Function) []model.Function {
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
		if site := p.functions[sampled.Name].site; site.Index < 0 {
			functions = append(functions, model.Function{Site: site, Figures: model.Figures{Samples: model.Measured(sampled.Samples)}})
		}
	}
	return functions
}
