package model

import (
	"slices"
	"time"
)

// The recording modes.
const (
	ModeTrace    = "trace"
	ModeTime     = "time"
	ModeCount    = "count"
	ModeBaseline = "baseline"
)

// A Process is what one log says about its process.
type Process struct {
	Index      int       `json:"-"` // in Report.Processes and Analysis.Processes; process ids can repeat
	PID        int       `json:"pid"`
	Mode       string    `json:"mode"` // trace, time, count or baseline
	Log        string    `json:"log,omitempty"`
	LogSize    int64     `json:"log_bytes,omitempty"`
	Run        int       `json:"run"`                  // counts from 0
	Executable string    `json:"executable,omitempty"` // its file name, or else that of the log
	Args       []string  `json:"args,omitempty"`       // the executable's path; its arguments follow only with Options.CommandLine
	Host       string    `json:"host,omitempty"`
	GoVersion  string    `json:"go_version,omitempty"`
	Platform   string    `json:"platform,omitempty"`
	Procs      int       `json:"gomaxprocs,omitempty"`
	Selectors  []string  `json:"selectors,omitempty"`
	Selected   int       `json:"selected,omitempty"` // functions with probes
	System     bool      `json:"system,omitempty"`   // some of them are system code
	Start      time.Time `json:"start,omitzero"`
	Offset     int64     `json:"start_ns"` // Start, on the clock of the time stamps
	// ClockShift is what was added to Start to agree with the other logs. If it comes from
	// the traffic between hosts, it may be off by ClockDoubt; or by any amount, if that is -1.
	ClockShift int64   `json:"clock_shift_ns,omitempty"`
	ClockDoubt int64   `json:"clock_doubt_ns,omitempty"`
	ClockDrift float64 `json:"clock_drift,omitempty"` // the share by which its times were made longer, for the same reason
	Elapsed    int64   `json:"elapsed_ns"`
	Ended      bool    `json:"ended"`              // if not, it was killed, crashed or still runs
	Live       bool    `json:"live,omitempty"`     // it was alive when its log was read, and Elapsed goes until then
	Snapshot   bool    `json:"snapshot,omitempty"` // the log is a copy, taken while it ran

	UserTime   int64 `json:"user_ns,omitempty"`
	SystemTime int64 `json:"system_ns,omitempty"`

	// What a probed call adds to its caller: in this mode, and in trace mode.
	ProbeCost      float64 `json:"probe_ns,omitempty"`
	TraceProbeCost float64 `json:"trace_probe_ns,omitempty"`

	Calls     int64 `json:"calls"`             // whatever the filters
	LostCalls int64 `json:"lost_calls"`        // how many of them have no events
	Truncated bool  `json:"truncated"`         // events are missing
	Damaged   bool  `json:"damaged,omitempty"` // even counts may be short
	// Shortfall is set if Damaged only says that the recorder left counts out. It gives the cause.
	Shortfall string `json:"shortfall,omitempty"`
	Skewed    bool   `json:"skewed,omitempty"` // the clock jumped, and some times could not be corrected
	Limit     int64  `json:"limit_bytes,omitempty"`
	Keep      string `json:"keep,omitempty"`
	SampleHz  int    `json:"sample_hz,omitempty"`

	Tested      string `json:"tested,omitempty"`      // the import path of the package whose tests it ran
	Bench       string `json:"bench,omitempty"`       // if it was given -bench, its -count and -benchtime; see BenchFlags
	Benchmarked bool   `json:"benchmarked,omitempty"` // it was given -bench, and the log has the iterations

	Hooked  bool       `json:"hooks,omitempty"`    // the log has states and allocations
	NoHooks string     `json:"no_hooks,omitempty"` // or why not, if that is known, in words that follow "because"
	GC      Collection `json:"gc,omitzero"`        // with hooks, over the whole process
	// HasPlaces says that the hooks also gave the lines of waits, samples and allocations.
	HasPlaces bool `json:"places,omitempty"`
	// ThreadClock says that the state descheduled was told from running, which is then CPU time.
	ThreadClock bool     `json:"thread_clock,omitempty"`
	CPULimit    CPULimit `json:"cpu_limit,omitzero"`

	Restraint
}

// WithoutArguments returns a command line's first word alone.
func WithoutArguments(args []string) []string { return slices.Clip(args[:min(1, len(args))]) }

// Timed reports whether the log has durations.
func (p *Process) Timed() bool { return p.Mode == ModeTrace || p.Mode == ModeTime }

// Restraint is what a budget, and commands to the live process, kept out of its log.
type Restraint struct {
	Budget  float64 `json:"budget,omitempty"`  // the probes' share of the program's CPU time
	Lowered int     `json:"lowered,omitempty"` // how many functions the budget lowered

	PauseCount int64            `json:"pause_count,omitempty"`
	PausedTime int64            `json:"paused_ns,omitempty"`
	Pauses     []RecordingPause `json:"pauses,omitempty"`   // the latest
	Narrowed   bool             `json:"narrowed,omitempty"` // for some time, functions with probes were left out
}

// A RecordingPause is a time in which no new calls were recorded, on the clock of the time stamps.
type RecordingPause struct {
	Start int64 `json:"start_ns"`
	End   int64 `json:"end_ns"`
}

// Interruption says why any of the process's counts may be a lower bound, in words
// that follow "the process". It is empty if there is no such reason.
func (r *Restraint) Interruption() string {
	switch {
	case r.PauseCount > 0:
		return "was paused"
	case r.Narrowed:
		return `was narrowed by "ctl select"`
	}
	return ""
}
