package stdlib

// Profiler is the package that starts the process's one CPU profiler.
const Profiler = "runtime/pprof"

// Testing is the package that gives each test a goroutine.
const Testing = "testing"

// StandAside stops the recorder's sampling, since the program's use of the profiler comes first.
func StandAside() Patch {
	return Patch{
		Package: Profiler, File: "pprof.go", Tells: "the means to leave the CPU profiler to the program",
		places:  []place{{functions: "StartCPUProfile", first: true, code: "·standAside();"}},
		helpers: declare("standAside", ""),
	}
}

// WatchExec ends the log before the process is replaced. The hook is a variable so that it can stay nil in a program with no recorder.
func WatchExec() Patch {
	return Patch{
		Package: "syscall", File: "exec_unix.go",
		places:  []place{{functions: "Exec", first: true, code: "if ·ExecHook != nil { defer ·ExecHook()() };"}},
		helpers: "\n//go:linkname ·ExecHook instrument_probe.execHook\nvar ·ExecHook func() func()\n",
	}
}

// TestReports tell the recorder a test's name, that it is skipped, and a benchmark's rounds and timer.
// The timer's own readings lie inside the recorder's, so a benchmark's result holds none of this work.
func TestReports() []Patch {
	return []Patch{{
		Package: Testing, File: "testing.go", Tells: "the names of tests",
		places: []place{
			{functions: "tRunner", first: true, code: "·nameTest($1.name);"},
			{functions: "common.SkipNow", first: true, code: "·skipTest();"},
		},
		helpers: declare("nameTest", "string") + declare("skipTest", ""),
	}, {
		// If this does not fit, diff says that the iterations are unknown.
		Package: Testing, File: "benchmark.go",
		places: []place{
			{functions: "B.ResetTimer", signature: "b", first: true, code: "·resetTimer(b);"},
			{functions: "B.StartTimer", signature: "b", first: true, code: "·startTimer(b);"},
			{functions: "B.StopTimer", signature: "b", first: true, code: "defer ·stopTimer(b);"},
			{functions: "B.runN", signature: "b", first: true, code: "defer ·endRound(b, b.name, &b.N, (*int64)(&b.duration));"},
		},
		helpers: declare("resetTimer", "any") + declare("startTimer", "any") + declare("stopTimer", "any") + declare("endRound", "any, string, *int, *int64"),
	}}
}

// declare gives a package one of the recorder's functions.
func declare(name, parameters string) string {
	return "\n//go:linkname ·" + name + " instrument_probe." + name + "\nfunc ·" + name + "(" + parameters + ")\n"
}
