package trace

// Testing is what package testing told the recorder.
type Testing struct {
	Package string // the import path of the package under test
	Tests   []Test // in the order in which they began
	Rounds  []Round
	// Benchmarked says that the rounds were recorded, even if -bench matched no benchmark.
	Benchmarked bool
}

// A Test is one run of a test or subtest.
type Test struct {
	Goroutine uint64
	Name      string
	Skipped   bool
}

// A Round is one call of the function of a benchmark that runs no others.
type Round struct {
	Interval
	Name       string // empty for one that testing.Benchmark ran
	Iterations int64
	Procs      int
	Elapsed    int64      // on its timer
	Spans      []Interval // in which the timer counted; trace mode only
	// What the recorder added up while the timer counted, and in the rest of the round.
	Timed, Untimed []RoundTotals
}

// RoundTotals are a site's part of a round. Of Totals they have Calls and, in
// time mode, Usage and the Total and Self of each Timing.
type RoundTotals struct {
	Site uint32
	Totals
}
