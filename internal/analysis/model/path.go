package model

// A CriticalPath adds up what the outermost calls of Filter.Roots waited for, on whatever goroutines.
type CriticalPath struct {
	// PathSum is of all those calls, or with Options.Band of the calls in that band.
	PathSum
	Roots   []string `json:"roots,omitempty"`   // the functions that Filter.Roots matches
	Message string   `json:"message,omitempty"` // of one of Groups

	Percentile float64 `json:"percentile,omitempty"` // Options.Band
	AllCalls   int64   `json:"all_calls"`            // whatever the band
	Unfinished int64   `json:"unfinished,omitempty"` // among AllCalls
	Partial    int64   `json:"partial,omitempty"`    // left out, since the log holds only a part of them

	// Nested counts the calls that served others from across a socket. They are on the paths of those, and not among AllCalls.
	Nested int64 `json:"nested,omitempty"`
	// LogsApart counts the logs that were not joined to the others, since too many overlap.
	LogsApart int `json:"logs_apart,omitempty"`

	// The slow calls are the band; or else the tail, if some calls stand apart as slow; or else the slowest tenth.
	Tail bool `json:"tail,omitempty"`
	// Causes groups the slow calls by the largest step of each, the most time first.
	Causes []PathCause `json:"causes,omitempty"`
	// The slow calls are compared with the tenth that holds the median. All three are absent if those are the same calls.
	Slow   *PathSum     `json:"slow,omitempty"`
	Median *PathSum     `json:"median,omitempty"`
	Excess []PathExcess `json:"excess,omitempty"` // largest first

	// Wakers says who ended the slow calls' waits, the most time first.
	Wakers []Waker `json:"wakers,omitempty"`
	// HandedOn is the work that the calls of PathSum sent to a queue, as far as it
	// outlasted them. Its Calls are those that left any.
	HandedOn *PathSum `json:"handed_on,omitempty"`
	// Unreceived counts the sends of the calls of PathSum for which no receive was found.
	Unreceived int64 `json:"unreceived,omitempty"`

	Groups  []CriticalPath `json:"groups,omitempty"`  // with Options.By, the most time first
	Slowest []CallPath     `json:"slowest,omitempty"` // slowest first
}

// A PathSum adds up the paths of some calls.
type PathSum struct {
	Calls int64      `json:"calls"`
	Total int64      `json:"total_ns"`
	Min   int64      `json:"min_ns,omitempty"` // the shortest call
	Steps []PathStep `json:"steps"`            // the most time first; they add up to Total
}

// A PathPlace says where a path was, and in which state.
type PathPlace struct {
	// Name is the innermost selected function on its goroutine, or else the function that the goroutine runs.
	Name string `json:"name"`
	// State is that of a State; or "queued", from a send to its receive; or "unknown".
	State string `json:"state"`
	// At is the place of a wait, or the hottest line of a running or descheduled step. If the log has neither, it is where Name begins.
	At      Place `json:"at,omitzero"`
	IsVague bool  `json:"-"` // At is only where Name begins
	// TimedOut marks a wait that a timer or a deadline ended, before what it was for.
	TimedOut bool `json:"timed_out,omitempty"`
	// Program names the executable, if the logs of several processes are joined at their sockets.
	Program string `json:"program,omitempty"`
	// Peer is the other end of a wait for the network, where the path does not go on there. With Uncertain the logs have
	// that end, but do not tell which of its work the call was waiting for. Otherwise they have no write that ended the wait.
	Peer      string `json:"peer,omitempty"`
	Uncertain bool   `json:"uncertain,omitempty"`
}

// A PathStep is the time that some paths spend in one function, state and place.
type PathStep struct {
	PathPlace
	PID       int   `json:"pid,omitempty"` // absent if it is in several processes
	Time      int64 `json:"ns"`
	Elsewhere int64 `json:"elsewhere_ns,omitempty"` // the part of Time that is not on the call's own goroutine

	// Of a running step: the CPU samples that were taken in it, and the lines with the most.
	Samples int64     `json:"samples,omitempty"`
	Lines   []HotLine `json:"lines,omitempty"`
	// OtherSide says, of a step that timed out or had not ended, what the goroutine that was to answer was doing.
	OtherSide []PathCause `json:"other_side,omitempty"`
}

// A HotLine is a line with CPU samples, which include what it calls in the standard library.
type HotLine struct {
	Place
	Samples int64 `json:"samples"`
}

// A PathCause is a step, with the calls that it stands for.
type PathCause struct {
	PathPlace
	Calls int64 `json:"calls"`
	Time  int64 `json:"total_ns,omitempty"` // the durations of those calls; absent in OtherSide
}

// A PathExcess compares a step, on average for one call, between the slow calls and the median ones.
type PathExcess struct {
	PathPlace
	Extra  int64 `json:"extra_ns"`
	Slow   int64 `json:"slow_ns"`
	Median int64 `json:"median_ns"`
}

// A Waker is a function that ended some waits of other goroutines.
type Waker struct {
	Name  string `json:"name"`
	Waits int64  `json:"waits"`
	Time  int64  `json:"ns"` // of those waits
	// At is where it ended the waits that took the most time, and WaitedAt where those were.
	At       Place `json:"at,omitzero"`
	WaitedAt Place `json:"waited_at,omitzero"`
}

// A CallPath is the critical path of one call.
type CallPath struct {
	Span
	Name       string      `json:"name"`
	Message    string      `json:"message,omitempty"`
	Duration   int64       `json:"duration_ns"`
	Unfinished bool        `json:"unfinished,omitempty"`
	Steps      []PathPiece `json:"steps"` // in time order; they add up to Duration
}

// A PathPiece is one stretch of a call's path.
type PathPiece struct {
	PathPlace
	WokeAt    Place  `json:"woke_at,omitzero"` // where, at its end, it woke the goroutine of the next piece
	Process   int    `json:"-"`                // index into Report.Processes
	PID       int    `json:"pid"`
	Time      int64  `json:"ns"`        // End less Start, and less any cost of probes
	Goroutine uint64 `json:"goroutine"` // 0 while a lock has no known holder
	Start     int64  `json:"start_ns"`
	End       int64  `json:"end_ns"`
	// Folded is set in a capped Document's report, on a piece that stands for so many short ones.
	Folded int `json:"-"`
	// Busy is set there on one that stands for a function's turns of running and waiting for a CPU. State is the longest of them.
	Busy States `json:"-"`
}
