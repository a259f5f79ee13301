package logformat

// The records of one round of a benchmark, which is one call of its function. They share an ID.
const (
	TagRound       Tag = 'r' | 'o'<<8 | 'n'<<16 | 'd'<<24 // a Round, then the benchmark's name; written last
	TagRoundTotals Tag = 'r' | 't'<<8 | 'o'<<16 | 't'<<24 // RoundTotals of the sites that were active
	TagSpans       Tag = 's' | 'p'<<8 | 'a'<<16 | 'n'<<24 // in trace mode, Spans in which the timer ran
)

// TagSkip says that the test on a goroutine was skipped. Its one field is goroutine.
const TagSkip Tag = 's' | 'k'<<8 | 'i'<<16 | 'p'<<24

// Tested is a key of the TagBuild record: the import path of the package whose tests these are.
const Tested = "tested"

// A Span is a stretch of time, in ticks.
type Span struct{ From, To uint64 }

// A Round is what package testing did in one.
type Round struct {
	Span
	Nanos      int64  // on the benchmark's timer
	Spans      uint64 // how many times that has run since it was last reset
	Iterations uint64
	Procs      uint64 // GOMAXPROCS
}

// RoundTotals are how much a site's counts, tallies and usage grew during a round.
type RoundTotals struct {
	Site    uint32
	Untimed uint32 // 1 if this is the part for which the timer did not count
	Calls   int64

	// The rest is set in time mode. Times are in ticks.
	Self, NetSelf, Total, NetTotal       float64
	Waits                                [Descheduled]float64
	SelfAllocs, SelfBytes, Allocs, Bytes int64
	Descheduled                          float64 // from format 3
}
