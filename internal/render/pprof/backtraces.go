package pprof

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/google/pprof/profile"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/render/text"
)

// A costType is a sample type of the profiles that are made of backtraces.
type costType struct {
	name, unit string
	of         func(*model.Costs) int64
}

// timeTypes start as Go's CPU profile does, so that the compiler takes them for PGO.
func timeTypes() []costType {
	return []costType{
		{samples, "count", func(c *model.Costs) int64 { return c.Samples }},
		{cpu, "nanoseconds", func(c *model.Costs) int64 { return c.CPU.Value }},
		{wait, "nanoseconds", (*model.Costs).HeldUp},
		{"idle", "nanoseconds", func(c *model.Costs) int64 { return c.Idle }},
	}
}

// heapTypes start as Go's heap profile does.
func heapTypes() []costType {
	return []costType{
		{allocObjects, "count", func(c *model.Costs) int64 { return c.Allocs }},
		{allocSpace, "bytes", func(c *model.Costs) int64 { return c.Bytes.Value }},
		{"inuse_objects", "count", func(c *model.Costs) int64 { return c.LiveObjects }},
		{inuseSpace, "bytes", func(c *model.Costs) int64 { return c.Live.Value }},
		{"peak_objects", "count", func(c *model.Costs) int64 { return c.PeakObjects }},
		{"peak_space", "bytes", func(c *model.Costs) int64 { return c.Peak.Value }},
	}
}

// writeBacktraces writes the costs of all code, selected or not, with whole stacks.
func writeBacktraces(ctx context.Context, w io.Writer, a *engine.Analysis, onlyHeap bool) error {
	r, err := a.Report(ctx, 0)
	if err != nil {
		return err
	}
	if r.Profile == nil {
		return errors.New("the logs hold no lines; record in trace or time mode with hooks, or with -sample 100")
	}
	b, types := emptyBuilder(r), heapTypes()
	b.PeriodType, b.Period, b.DefaultSampleType = &profile.ValueType{Type: "space", Unit: "bytes"}, 1, inuseSpace
	if !onlyHeap {
		types, b.PeriodType, b.DefaultSampleType = append(timeTypes(), types...), &profile.ValueType{Type: cpu, Unit: "nanoseconds"}, cpu
	} else if !r.Profile.Live.Measured {
		b.DefaultSampleType = allocSpace
		b.Comments = append(b.Comments, "Live bytes are unknown: there was no collection, or -root or -goroutine is in use.")
	}
	b.Comments = append(b.Comments, "All but wait and idle are estimated from samples. The probes' own CPU time is left out.")
	for _, t := range types {
		b.SampleType = append(b.SampleType, &profile.ValueType{Type: t.name, Unit: t.unit})
	}
	b.symbolNames = true
	for _, stack := range r.Profile.Stacks {
		values := map[string]int64{}
		for _, t := range types {
			if value := t.of(&stack.Costs); value != 0 {
				values[t.name] = value
			}
		}
		frames := stack.Frames
		// As in Go's heap profile, bytes belong to whoever called the allocator.
		if own := slices.IndexFunc(frames, isOutsideRuntime); own > 0 && stack.Samples == 0 {
			frames = frames[own:]
		}
		if len(values) > 0 {
			b.newSample(stack.Site, values).Location = b.locationsOf(frames, stack.Program)
		}
	}
	return b.Write(w)
}

func isOutsideRuntime(frame *trace.Place) bool {
	return frame.Package != "runtime" && !strings.HasPrefix(frame.Package, "internal/runtime/")
}

// locationsOf gives a call and those that were inlined in it one location, as Go's own profiles do.
func (b *builder) locationsOf(frames []*trace.Place, program string) (locations []*profile.Location) {
	var joined *inlining
	for i, frame := range frames {
		key := inlining{frame, joined}
		if b.inlinings[key] == nil {
			b.inlinings[key] = &key
		}
		if joined = b.inlinings[key]; frame.Inlined && i+1 < len(frames) {
			continue
		}
		if b.frameLocations[joined] == nil {
			l := &profile.Location{ID: uint64(len(b.Location) + 1), Mapping: b.Mapping[0]}
			for at := joined; at != nil; at = at.inner {
				l.Line = slices.Insert(l.Line, 0, b.lineOf(at.frame, program))
			}
			b.Location, b.frameLocations[joined] = append(b.Location, l), l
		}
		locations, joined = append(locations, b.frameLocations[joined]), nil
	}
	return locations
}

// An inlining is a frame with the chain of those that were inlined in it.
type inlining struct {
	frame *trace.Place
	inner *inlining
}

func (b *builder) lineOf(frame *trace.Place, program string) profile.Line {
	name := model.PlaceOf(frame, program).Function
	// The compiler looks for its own spelling, in which a dot in a path's last element is escaped.
	if b.symbolNames && strings.Contains(frame.Function, "%2e") && !strings.Contains(frame.Function, "[") {
		name = frame.Function
	}
	f := b.function(name, frame.File)
	f.StartLine = cmp.Or(f.StartLine, int64(frame.StartLine))
	return profile.Line{Function: f, Line: int64(frame.Line)}
}

func (b *builder) function(name, file string) *profile.Function {
	key := model.Location{Function: name, File: file}
	if b.functions[key] == nil {
		// With no SystemName, pprof does not take a name for C++ and cut it down.
		f := &profile.Function{ID: uint64(len(b.Function) + 1), Name: cmp.Or(text.Escape(name), "(unnamed)"), Filename: text.Escape(file)}
		b.Function, b.functions[key] = append(b.Function, f), f
	}
	return b.functions[key]
}
