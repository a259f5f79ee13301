package model

import (
	"cmp"
	"strings"
)

// A Benchmark adds up all the rounds of one that runs no others, however often -count repeats it.
type Benchmark struct {
	Name       string `json:"name"` // ends in "-" and GOMAXPROCS if -cpu listed several
	Package    string `json:"package,omitempty"`
	Iterations int64  `json:"iterations"`
	Rounds     int64  `json:"rounds"`     // calls of its function
	Elapsed    int64  `json:"elapsed_ns"` // on its timer

	// Functions is what happened while its timer counted, and Untimed what did in the rest
	// of its rounds. A call is counted where it begins, and timed where it ends.
	Functions []RunTotals `json:"functions"`
	Untimed   []RunTotals `json:"untimed,omitempty"`
}

// BenchFlags returns what decides how long a process's benchmarks run, such as
// "-count=1 -benchtime=20x". It returns "" if the arguments ask for no benchmarks.
func BenchFlags(args []string) string {
	if TestFlag(args, "bench") == "" {
		return ""
	}
	return "-count=" + cmp.Or(TestFlag(args, "count"), "1") + " -benchtime=" + cmp.Or(TestFlag(args, "benchtime"), "1s")
}

// TestFlag returns the value of a flag of package testing, such as "bench", among a process's arguments.
func TestFlag(args []string, name string) (value string) {
	for i, arg := range args {
		switch flag, given, joined := strings.Cut(strings.TrimLeft(arg, "-"), "="); {
		case flag != "test."+name || !strings.HasPrefix(arg, "-"):
		case joined:
			value = given
		case name == "short":
			value = "true"
		case i+1 < len(args):
			value = args[i+1]
		}
	}
	return value
}
