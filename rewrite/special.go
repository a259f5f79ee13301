package rewrite

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/instrument/instrument/rewrite/internal/scan"
	"github.com/instrument/instrument/runtime"
)

const (
	profilerPackage = "runtime/pprof"
	timelogPackage  = "github.com/instrument/instrument/runtime/timelog"

	intrinsics = "Abs Ceil Copysign FMA Floor Round RoundToEven Trunc sqrt"

	embeddedReason = "a //go:embed pattern matches Go files here, and would embed their shadows"
)

// obstacle returns why a selected function can have no probe, or "".
func (p *packagePlan) obstacle(f *file, scanned *scan.Func) string {
	switch {
	case p.Standard && runtime.Needs(p.ImportPath):
		return "the recorder itself runs on package " + p.ImportPath
	case p.ImportPath == timelogPackage:
		return "it is part of the recorder"
	case p.Standard && p.ImportPath == "sync" && strings.HasPrefix(filepath.Base(f.Path), "pool"):
		return "it runs while its goroutine cannot be rescheduled"
	case p.Standard && p.ImportPath == "time" && runsInScheduler(scanned):
		return "timers call it from the scheduler, outside any goroutine"
	case p.Standard && p.ImportPath == "math" && slices.Contains(strings.Fields(intrinsics), scanned.Name):
		return "the compiler replaces its calls with an instruction"
	case f.embedded || f.part.blocked:
		return embeddedReason
	case p.isSleep(scanned):
		return ""
	}
	return scanned.Skip
}

// runsInScheduler reports whether a function of package time is a timer's callback, or is called by one.
func runsInScheduler(f *scan.Func) bool {
	switch f.Receiver + "." + f.Name {
	case ".sendTime", ".goFunc", ".Now", "Time.Add", "Time.addSec", "Time.nsec", "Time.sec", "Time.stripMono":
		return true
	}
	return false
}

func (p *packagePlan) isSleep(f *scan.Func) bool {
	return p.Standard && p.ImportPath == "time" && isFunction(f, "Sleep") && f.Skip == scan.NoBody
}

func isFunction(f *scan.Func, name string) bool {
	return f.Kind == scan.Declared && f.Receiver == "" && f.Name == name
}

// stampsTheEnd reports whether the package's main function is the whole program.
func (p *packagePlan) stampsTheEnd() bool { return p.Name == "main" && p.program.config.Verb != Test }

// addHooks makes the edits that the recorder needs whatever is selected.
func (p *packagePlan) addHooks(f *file, scanned *scan.Func) {
	switch {
	case scanned.Skip != "" || f.embedded || f.part.blocked:
	case p.stampsTheEnd() && f.part == p.own && isFunction(scanned, "main"):
		f.part.unit.Finish(&f.edits, scanned)
	case p.ImportPath == profilerPackage && isFunction(scanned, "StartCPUProfile"):
		// A process has one CPU profiler, and the program's use of it comes first.
		f.part.unit.StandAside(&f.edits, scanned)
	}
}
