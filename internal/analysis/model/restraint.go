package model

// ThrottledOff is the Site.Throttled of a function of which some calls were not even counted. The other
// value, "counted", says that the count is exact, but some calls have no time or events. The graver is the greater.
const ThrottledOff = "off"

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
