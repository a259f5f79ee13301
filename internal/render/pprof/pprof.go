// Package pprof writes a profile for "go tool pprof".
//
// Its sample types are calls and wall time, and samples and CPU time if the
// logs were sampled; with hooks, also each state and the allocations. Its labels are project, author and class, and band for
// the transactions view. The views lines and memory make a profile of backtraces instead, in which
// code without probes has its own frames.
package pprof

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/google/pprof/profile"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/render/internal/stacks"
	"github.com/instrument/instrument/internal/render/text"
)

// lostFrame stands for the unknown callers of calls that have no events.
const lostFrame = "(no events)"

// The sample types.
const (
	calls   = "calls"
	samples = "samples"
	cpu     = "cpu"
	wall    = "wall"
	wait    = "wait"
	// These are named as in Go's heap profile.
	allocObjects = "alloc_objects"
	allocSpace   = "alloc_space"
	inuseSpace   = "inuse_space"
)

// Write writes the profile, gzipped.
func Write(ctx context.Context, w io.Writer, a *engine.Analysis) error {
	if asked := a.Options().Views; slices.Contains(asked, views.Lines) {
		return writeBacktraces(ctx, w, a, false)
	} else if slices.Contains(asked, views.Memory) && a.Selection().HasPlaces() {
		return writeBacktraces(ctx, w, a, true)
	}
	report, err := a.Report(ctx, model.Paths)
	if err != nil {
		return err
	}
	b, err := newBuilder(report, slices.Contains(a.Options().Views, views.Samples))
	if err != nil {
		return err
	}
	bands := []band{{Tree: stacks.Tree{Paths: report.Paths}}}
	if report.Transactions != nil {
		if bands, err = splitByBand(ctx, a, report.Transactions.Bands); err != nil {
			return err
		}
	}
	for _, band := range bands {
		stacks.Each(band.Paths, func(s stacks.Stack) { b.addCalls(s, band.label) })
	}
	lost := &model.Site{Name: lostFrame}
	for _, f := range report.Functions {
		if f.Lost > 0 {
			b.addCalls(stacks.Stack{Frames: []*model.Site{lost, f.Site}, Calls: f.Lost}, "")
		}
	}
	if report.Samples != nil {
		b.addSamples(report, a.Options().Top > 0)
	}
	return b.Write(w)
}

type builder struct {
	*profile.Profile
	functions map[model.Location]*profile.Function // with no Line
	locations map[model.Location]*profile.Location

	inlinings      map[inlining]*inlining
	frameLocations map[*inlining]*profile.Location
	symbolNames    bool // the profile may be for the compiler
}

// emptyBuilder has no sample types yet.
func emptyBuilder(r *model.Report) *builder {
	first := r.Processes[0]
	// A mapping that has all its symbols keeps pprof from looking for the binary.
	mapping := &profile.Mapping{ID: 1, File: text.Escape(first.Executable), HasFunctions: true, HasFilenames: true, HasLineNumbers: true, HasInlineFrames: true}
	p := &profile.Profile{Mapping: []*profile.Mapping{mapping}, DurationNanos: r.Elapsed()}
	if !first.Start.IsZero() {
		p.TimeNanos = first.Start.UnixNano()
	}
	for _, warning := range r.Warnings {
		p.Comments = append(p.Comments, "Warning: "+text.Escape(warning))
	}
	for _, note := range r.Notes {
		p.Comments = append(p.Comments, text.Escape(note))
	}
	return &builder{
		Profile: p, functions: map[model.Location]*profile.Function{}, locations: map[model.Location]*profile.Location{},
		inlinings: map[inlining]*inlining{}, frameLocations: map[*inlining]*profile.Location{},
	}
}

func newBuilder(r *model.Report, cpuFirst bool) (*builder, error) {
	b, modes := emptyBuilder(r), map[string]bool{}
	p := b.Profile
	for _, process := range r.Processes {
		modes[process.Mode] = true
	}
	add := func(measured bool, name, unit string) {
		if measured {
			p.SampleType, p.DefaultSampleType = append(p.SampleType, &profile.ValueType{Type: name, Unit: unit}), name
		}
	}
	timed := modes["trace"] || modes["time"]
	add(timed || modes["count"], calls, "count")
	add(r.Samples != nil, samples, "count")
	add(r.Samples != nil, cpu, "nanoseconds")
	add(timed, wall, "nanoseconds")
	switch {
	case len(p.SampleType) == 0:
		return nil, fmt.Errorf("%s: the pprof format needs calls or samples, and this log was recorded in baseline mode; record with -mode trace or -sample 100", r.Processes[0].Log)
	case cpuFirst && r.Samples != nil:
		p.DefaultSampleType, b.symbolNames = cpu, true
	}
	p.PeriodType, p.Period = p.SampleType[len(p.SampleType)-1], 1
	if r.Usage.States.Measured {
		addUsageTypes(p, r)
	}

	if modes["time"] || modes["count"] {
		p.Comments = append(p.Comments, "Logs in time or count mode do not say who called whom, so their cum equals flat.")
	}
	return b, nil
}

// addUsageTypes puts them last, so that the others keep their numbers.
func addUsageTypes(p *profile.Profile, r *model.Report) {
	add := func(name, unit string) {
		p.SampleType = append(p.SampleType, &profile.ValueType{Type: name, Unit: unit})
	}
	for state := range model.StateCount {
		if state != model.Descheduled {
			add(state.String(), "nanoseconds")
		}
	}
	add(wait, "nanoseconds")
	add(allocObjects, "count")
	add(allocSpace, "bytes")
	if slices.Contains(model.StatesOf(r.Processes), model.Descheduled) {
		add(model.Descheduled.String(), "nanoseconds")
	}
	if len(r.Filters) > 0 {
		p.Comments = append(p.Comments, "The time of hidden calls is in wall, but in none of the states.")
	}
}

func (b *builder) addCalls(s stacks.Stack, band string) {
	values := map[string]int64{
		calls: s.Calls, wall: s.Self, wait: s.Usage.Wait().Value, allocObjects: s.Usage.SelfAllocs.Value, allocSpace: s.Usage.SelfBytes.Value,
	}
	for state, time := range s.Usage.States.Time {
		if time != 0 {
			values[model.State(state).String()] = time
		}
	}
	sample := b.newSample(s.Frames[len(s.Frames)-1], values)
	if band != "" {
		sample.Label["band"] = []string{band}
	}
	for _, site := range slices.Backward(s.Frames) {
		sample.Location = append(sample.Location, b.location(model.Location{Function: site.Name, File: site.File, Line: site.Line}))
	}
}

func (b *builder) addSamples(r *model.Report, onlyListed bool) {
	listed := map[*model.Site]bool{}
	for _, f := range r.Functions {
		listed[f.Site] = true
	}
	for _, s := range r.Samples.Stacks {
		if !onlyListed || listed[s.Site] {
			b.newSample(s.Site, map[string]int64{samples: s.Samples, cpu: s.CPU.Value}).Location = b.locationsOf(s.Frames, s.Program)
		}
	}
	b.Comments = append(b.Comments, fmt.Sprintf("The CPU samples are of application code. Left out: %d in system calls, %d in probes, %d lost.",
		r.Samples.System, r.Samples.Probes, r.Samples.Lost))
}

// newSample adds a sample with the labels of the function that it was taken in.
func (b *builder) newSample(leaf *model.Site, values map[string]int64) *profile.Sample {
	sample := &profile.Sample{Label: map[string][]string{}}
	for _, t := range b.SampleType {
		sample.Value = append(sample.Value, values[t.Type])
	}
	class := "application"
	if leaf.System {
		class = "system"
	} else if leaf.Index < 0 && leaf.Name == stacks.Hidden {
		class = ""
	}
	for key, value := range map[string]string{"project": leaf.Project, "author": leaf.Author, "class": class} {
		if value != "" {
			sample.Label[key] = []string{text.Escape(value)}
		}
	}
	b.Sample = append(b.Sample, sample)
	return sample
}

func (b *builder) location(at model.Location) *profile.Location {
	if l := b.locations[at]; l != nil {
		return l
	}
	l := &profile.Location{ID: uint64(len(b.Location) + 1), Mapping: b.Mapping[0], Line: []profile.Line{{Function: b.function(at.Function, at.File), Line: int64(at.Line)}}}
	b.Location, b.locations[at] = append(b.Location, l), l
	return l
}
