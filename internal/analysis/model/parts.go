package model

// A SystemSplit divides the traced time into the program's own and that of the
// services it asked for. System time is the self time of system functions.
type SystemSplit struct {
	Application int64        `json:"application_ns"`
	System      int64        `json:"system_ns"`
	Dominant    string       `json:"dominant"`          // "application" or "system"
	Calls       []SystemCall `json:"calls"`             // most time first
	Callers     []SystemCall `json:"callers,omitempty"` // the same, for each function that made them
}

// A SystemCall is the calls of one system function.
type SystemCall struct {
	Caller string `json:"caller,omitempty"`
	Name   string `json:"name"`
	Calls  int64  `json:"calls"`
	Time   int64  `json:"time_ns"`
	Avg    Figure `json:"-"` // of the calls that finished
}

// Samples is the CPU profile. Each sample counts as one of Application, System, Runtime and Probes.
type Samples struct {
	Hz          int   `json:"hz"`
	Application int64 `json:"application"`
	System      int64 `json:"system"`
	Runtime     int64 `json:"runtime"` // with only the Go runtime on the stack: the scheduler, and background collection
	Probes      int64 `json:"probes"`
	Lost        int64 `json:"lost"`

	// Of application code only, most samples first.
	Functions []SampledFunction `json:"functions"`
	// Stacks have only the frames that the filters keep, and their Site is that of the innermost.
	Stacks []Stack `json:"-"`
}

// A SampledFunction is a function that was on the stack in some samples.
type SampledFunction struct {
	Name    string        `json:"name"`
	Samples int64         `json:"samples"` // taken in the function itself
	Within  int64         `json:"within"`  // in it, or in anything that it called
	Lines   []SampledLine `json:"lines,omitempty"`
}

// A SampledLine is the samples taken in a function itself, at one line.
type SampledLine struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Samples int64  `json:"samples"`
}

// Transactions compares the outermost calls of Filter.Roots with each other.
type Transactions struct {
	Count      int64 `json:"count"`
	Unfinished int64 `json:"unfinished,omitempty"` // among Count
	Partial    int64 `json:"partial,omitempty"`    // left out, since the log holds only a part of them
	Nested     int64 `json:"nested,omitempty"`     // left out, as in CriticalPath
	Min        int64 `json:"min_ns"`               // of those that finished; 0 if none did
	Avg        int64 `json:"avg_ns"`               // likewise
	Max        int64 `json:"max_ns"`

	Roots      []string `json:"roots,omitempty"`      // the functions that Filter.Roots matches
	Message    string   `json:"message,omitempty"`    // of one of Groups
	Percentile float64  `json:"percentile,omitempty"` // Options.Band; Bands then holds the median tenth, and that band

	Groups []Transactions `json:"groups,omitempty"` // with Options.By, the most time first

	Bands      []Band        `json:"bands"`             // tenths by duration, fastest first; empty ones are absent
	MedianBand int           `json:"median_band"`       // index into Bands
	Excess     []Excess      `json:"excess"`            // largest first
	Slowest    []Transaction `json:"slowest,omitempty"` // slowest first
}

// A Band is the transactions between two percentiles of duration.
type Band struct {
	From  int   `json:"from_percent"`
	To    int   `json:"to_percent"`
	Count int64 `json:"count"`
	Min   int64 `json:"min_ns"`
	Avg   int64 `json:"avg_ns"`
	Max   int64 `json:"max_ns"`
}

// An Excess compares a function's self time and calls, on average for one
// transaction, between the slowest band and the median band.
type Excess struct {
	*Site
	Caller      string  `json:"caller,omitempty"` // of a system function
	Extra       int64   `json:"extra_ns"`
	Slow        int64   `json:"slow_ns"`
	Median      int64   `json:"median_ns"`
	SlowCalls   float64 `json:"slow_calls"`
	MedianCalls float64 `json:"median_calls"`
}

// A Transaction is one call of a root, with the work that it caused.
type Transaction struct {
	Span
	Duration int64    `json:"duration_ns"`
	Branches []Branch `json:"branches"` // its own goroutine first
	Omitted  int64    `json:"-"`        // short calls and messages that a capped Document's report lacks
}

// A Branch is the part of a transaction that ran on one goroutine.
type Branch struct {
	Goroutine uint64 `json:"goroutine"`
	Link      string `json:"link"`           // "root", "go", "arrow" or "network"
	From      uint64 `json:"from,omitempty"` // the goroutine that started it, sent the arrow or wrote to it
	Key       string `json:"key,omitempty"`  // of the arrow
	Calls     []Call `json:"calls"`
	// These are set in a process other than the transaction's.
	Program string `json:"program,omitempty"`
	PID     int    `json:"pid,omitempty"`
}

// A Call is a call or a message in a Branch.
type Call struct {
	Depth    int    `json:"depth"` // within the branch
	Start    int64  `json:"start_ns"`
	Duration Figure `json:"duration_ns,omitzero"` // absent for a message
	Project  string `json:"project"`
	Author   string `json:"author"`
	Name     string `json:"name"`
	Message  string `json:"message,omitempty"`
	Clipped  bool   `json:"clipped,omitempty"` // to the time that belongs to the transaction
}

// A Request is the totals of the requests of one name: a route, an RPC or a test.
type Request struct {
	Name       string `json:"name"`
	Calls      int64  `json:"calls"`
	Unfinished int64  `json:"unfinished,omitempty"` // of Calls; they count in Total and Max until the log ends
	Untimed    int64  `json:"untimed,omitempty"`    // of Calls; the log lacks their events, or some of them

	Total Figure `json:"total_ns,omitzero"`
	P50   Figure `json:"p50_ns,omitzero"`
	P99   Figure `json:"p99_ns,omitzero"`
	Max   Figure `json:"max_ns,omitzero"`
}

// Advice is one thing that a rule found.
type Advice struct {
	Index       float64  `json:"index"` // how much it matters, from 0 to 100
	Class       string   `json:"class"`
	Description string   `json:"description"`
	Improvement string   `json:"improvement,omitempty"`
	Measurement string   `json:"measurement,omitempty"` // the next one to make
	Explanation string   `json:"explanation,omitempty"`
	Cause       Place    `json:"cause,omitzero"`     // the one place to open first
	Root        string   `json:"root,omitempty"`     // the request or function whose calls it is about
	Source      string   `json:"source,omitempty"`   // the line at Cause, for a finding whose file is at hand
	Symptoms    []string `json:"symptoms,omitempty"` // the descriptions of other advice with the same cause
	Rule        string   `json:"rule"`               // the function's name, less rule_
}
