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

	// The band, or else the slowest tenth, is compared with the tenth that holds the median.
	// All three are absent if those are the same calls.
	Slow   *PathSum     `json:"slow,omitempty"`
	Median *PathSum     `json:"median,omitempty"`
	Excess []PathExcess `json:"excess,omitempty"` // largest first

	// Wakers says who ended the slow calls' waits, the most time first.
	Wakers []Waker `json:"wakers,omitempty"`
	// HandedOn is the work that the calls of PathSum sent to a queue, as far as it
	// outlasted them. Its Calls are those that left any.
	HandedOn *PathSum `json:"handed_on,omitempty"`
	// Unreceived counts the sends of all calls for which no receive was found. A group has none.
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

// A PathStep is the time that some paths spend in one function and state.
type PathStep struct {
	// Name is the innermost selected function on its goroutine, or else the function that the goroutine runs.
	Name string `json:"name"`
	// State is that of a State; or "queued", from a send to its receive; or "unknown".
	State     string `json:"state"`
	Time      int64  `json:"ns"`
	Elsewhere int64  `json:"elsewhere_ns,omitempty"` // the part of Time that is not on the call's own goroutine
}

// A PathExcess compares a step, on average for one call, between the slow calls and the median ones.
type PathExcess struct {
	Name   string `json:"name"`
	State  string `json:"state"`
	Extra  int64  `json:"extra_ns"`
	Slow   int64  `json:"slow_ns"`
	Median int64  `json:"median_ns"`
}

// A Waker is a function that ended some waits of other goroutines.
type Waker struct {
	Name  string `json:"name"`
	Waits int64  `json:"waits"`
	Time  int64  `json:"ns"` // of those waits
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

// A PathPiece is one stretch of a call's path. Name and State are as in a PathStep.
type PathPiece struct {
	Name      string `json:"name"`
	State     string `json:"state"`
	Time      int64  `json:"ns"` // End less Start, and less any cost of probes
	Goroutine uint64 `json:"goroutine"`
	Start     int64  `json:"start_ns"`
	End       int64  `json:"end_ns"`
	// Folded is set in a capped Document's report, on a piece that stands for so many short ones.
	Folded int `json:"-"`
}
