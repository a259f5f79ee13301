package binlog

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/names"
	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/trace"
)

// backtraces are the stacks that hooks or the sampler took.
type backtraces struct {
	list []trace.Backtrace
	ids  map[uint32]trace.BacktraceID // by the id of a record, where those are not the indexes
}

func (b *backtraces) id(stored uint32) trace.BacktraceID {
	if b.ids == nil && stored < uint32(len(b.list)) {
		return trace.BacktraceID(stored)
	}
	return b.ids[stored]
}

func hasPlaces(h *header) bool { return h.version >= logformat.Version3 && h.has(logformat.Hooked) }

func readBacktraces(found *records, sites siteTable) backtraces {
	b, places := backtraces{list: make([]trace.Backtrace, 1)}, readPlaces(found)
	selected := map[string]bool{}
	for _, site := range sites {
		selected[site.Package] = true
	}
	isOurs, mounts := map[*trace.Place]bool{}, found.fields(logformat.TagBuild).List(logformat.Mount)
	for _, place := range places {
		isOurs[place] = slices.Contains(mounts, place.Package) || isProbeCode(place, selected)
	}
	lost := &trace.Place{Location: trace.Location{Function: "(name lost)"}, Standard: true}
	// The sampler that has a goroutine numbers its stacks as it does other records.
	if len(found.records[logformat.TagSamples]) > 0 {
		b.ids = map[uint32]trace.BacktraceID{}
	}
	for _, r := range found.records[logformat.TagPath] {
		var backtrace trace.Backtrace
		for _, id := range view[uint32](r.payload) {
			if place := cmp.Or(places[id], lost); isOurs[place] {
				// What the probes call is theirs too.
				backtrace.Frames, backtrace.Probes = backtrace.Frames[:0], true
			} else if id != 0 {
				backtrace.Frames = append(backtrace.Frames, place)
			}
		}
		index := int(r.id)
		if b.ids != nil {
			index = len(b.list)
		}
		if index == 0 || index >= logformat.MaxStacks {
			continue
		}
		if b.ids != nil {
			b.ids[r.id] = trace.BacktraceID(index)
		}
		b.list = append(b.list, make([]trace.Backtrace, max(index+1-len(b.list), 0))...)
		b.list[index] = completed(backtrace)
	}
	return b
}

// completed drops the frames that only say how the stack was taken, and finds the place.
func completed(b trace.Backtrace) trace.Backtrace {
	// The signal that preempts a busy goroutine often comes with the profiler's, but the time was the interrupted function's.
	for len(b.Frames) > 1 && (strings.HasPrefix(b.Frames[0].Function, "runtime.asyncPreempt") || b.Frames[0].Function == "runtime.systemstack_switch") {
		b.Frames = b.Frames[1:]
	}
	if last := len(b.Frames) - 1; last > 0 && b.Frames[last].Function == "runtime.goexit" {
		b.Frames, b.Whole = b.Frames[:last], true
	}
	if at := slices.IndexFunc(b.Frames, func(p *trace.Place) bool { return !p.Standard }); at >= 0 {
		b.At = b.Frames[at]
		return b
	}
	// The runtime's own frames say least, as runtime.main does.
	for _, frame := range b.Frames {
		if b.At == nil || frame.Package != "runtime" || b.At.Package == "runtime" {
			b.At = frame
		}
	}
	return b
}

// readPlaces returns the frames by the id of their record.
func readPlaces(found *records) map[uint32]*trace.Place {
	if len(found.records[logformat.TagPath]) == 0 {
		return nil
	}
	byID, same := map[uint32]*trace.Place{}, map[trace.Place]*trace.Place{}
	packageIn := map[string]string{} // by folder
	for _, r := range found.records[logformat.TagLocation] {
		f := r.fields()
		place := trace.Place{
			Location:  trace.Location{Function: f.Get("function"), File: f.Get("file"), Line: int(f.Int("line"))},
			StartLine: int(f.Int(logformat.StartLine)), Standard: f.Get(logformat.Standard) != "", Inlined: f.Get(logformat.InCaller) != "",
		}
		if place.Package = names.Package(place.Function); f.Get(logformat.StartLine) == "" { // only the hooks say
			first, _, _ := strings.Cut(place.Package, "/")
			place.Standard = first != "main" && !strings.Contains(first, ".")
		}
		// A literal that has been inlined is named after the function that it was inlined in.
		if !strings.Contains(place.Function, ".func") && strings.Contains(place.Function, ".") {
			packageIn[place.File] = place.Package
		}
		if same[place] == nil {
			same[place] = &place
		}
		byID[r.id] = same[place]
	}
	program := cmp.Or(found.fields(logformat.TagBuild).Get(logformat.MainPackage), "main")
	for _, place := range same {
		folder := strings.TrimSuffix(cmp.Or(packageIn[place.File], place.Package), "_test")
		if folder == "main" {
			folder = program
		} else if !strings.Contains(place.Function, ".") { // the runtime's assembly
			place.Package, folder = "runtime", "runtime"
		} else if place.Standard && path.Base(path.Dir(place.File)) == "runtime" { // it implements another package's function, such as time.Sleep
			folder = "runtime"
		}
		place.Portable = folder + "/" + path.Base(place.File)
	}
	return byID
}

// isProbeCode knows the recorder by its link names, and the hooks by their prefix. Before
// format 3 a log does not say where the recorder was mounted, so the usual places count too.
func isProbeCode(place *trace.Place, selected map[string]bool) bool {
	switch place.Package {
	case "instrument_probe":
		return true
	case "archive", "container", "debug", "index": // the standard library's folders that hold no package
		return !selected[place.Package] && (place.Standard || strings.Contains(place.File, "/src/"+place.Package+"/"))
	}
	name := path.Base(place.File)
	return strings.Contains(place.Function, ".instrument/") || strings.HasPrefix(name, "instrument-probe-") ||
		place.Standard && strings.HasPrefix(name, "instrument_")
}

func readSamples(found *records, stacks *backtraces, elapsed int64) trace.Sampling {
	const mostAtOnce = 1000 // only a forged record has more than 1
	sampling := trace.Sampling{Hz: int(found.fields(logformat.TagProcess).Int("hz")), Lost: int64(found.status.Dropped)}
	sampling.Unasked = found.fields(logformat.TagProcess).Int("hz_unasked") > 0
	for _, sample := range valuesOf[logformat.Sample](found.contents, logformat.TagSamples) {
		id := stacks.id(sample.Path)
		if id == 0 {
			sampling.Lost += int64(sample.Count)
			continue
		}
		at := min(max(sample.Nanos-found.status.First.Nanos, 0), elapsed)
		for range min(sample.Count, mostAtOnce) {
			sampling.Samples = append(sampling.Samples, trace.Sample{Time: at, Backtrace: id})
		}
	}
	return sampling
}
