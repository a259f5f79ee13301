package tracetest

import (
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/names"
	"github.com/instrument/instrument/internal/read/trace"
)

// Backtrace adds one with these frames, innermost first. A package whose path starts
// with a dotless name of the standard library's, such as os or runtime, counts as inside it.
func (l *Log) Backtrace(frames ...trace.Location) trace.BacktraceID {
	backtrace := trace.Backtrace{Whole: true}
	for _, frame := range frames {
		pkg := names.Package(frame.Function)
		first, _, _ := strings.Cut(pkg, "/")
		place := &trace.Place{Location: frame, Package: pkg, Portable: frame.File, Standard: slices.Contains(standard, first)}
		for _, earlier := range l.Info.Backtraces {
			if same := slices.IndexFunc(earlier.Frames, func(p *trace.Place) bool { return *p == *place }); same >= 0 {
				place = earlier.Frames[same]
			}
		}
		if pkg == "instrument_probe" {
			backtrace.Probes = true
			continue
		}
		if backtrace.Frames = append(backtrace.Frames, place); backtrace.At == nil || backtrace.At.Standard {
			backtrace.At = place
		}
	}
	if len(l.Info.Backtraces) == 0 {
		l.Info.Backtraces = make([]trace.Backtrace, 1)
	}
	l.Info.Backtraces = append(l.Info.Backtraces, backtrace)
	return trace.BacktraceID(len(l.Info.Backtraces) - 1)
}

var standard = strings.Fields("bufio context crypto database encoding fmt internal io log math net os runtime sort strings sync syscall testing time")

// Sample adds samples of 10 ms each at a time, as a sampler without hooks takes them.
func (l *Log) Sample(time int64, count int, frames ...trace.Location) {
	l.Info.Sampling.Hz = 100
	l.Info.Sampling.Samples = append(l.Info.Sampling.Samples, slices.Repeat([]trace.Sample{{Time: time, Backtrace: l.Backtrace(frames...)}}, count)...)
}

// Fact records what the hooks have noted, and makes the log one with places.
func (g *Goroutine) Fact(time int64, fact trace.Fact) *Goroutine {
	g.log.Info.Hooked, g.log.Info.HasPlaces, g.facts = true, true, append(g.facts, fact)
	return g.record(time, trace.Noted, uint32(len(g.facts)-1))
}
