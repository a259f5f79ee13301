package trace

// A Throttle says that some calls of a site have no time. The later ones are the graver.
type Throttle uint8

// The throttles.
const (
	Unthrottled Throttle = iota
	Counted              // from some moment on its calls were only counted
	Off                  // for some time its calls were not even counted
)

func (t Throttle) String() string { return [...]string{"", "counted", "off"}[t] }

// Restraint is what a budget, and commands to the live process, kept out of a log.
type Restraint struct {
	Budget      float64 // the probes' share of the program's CPU time, or 0
	Lowered     int     // how many functions the budget has lowered
	SwitchedOff int     // those of them that it stopped counting

	PauseCount int64
	PausedTime int64      // in all
	Pauses     []Interval // the latest, in order; one that never ended lasts until Process.Elapsed
	Narrowed   bool       // for some time, a selection left out functions that have probes
}

// An Interval is a stretch of time.
type Interval struct{ From, To int64 }
