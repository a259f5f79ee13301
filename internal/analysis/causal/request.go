package causal

import (
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
)

// A Request is an outermost call of a root.
type Request struct {
	model.Span
	Serial     int64 // counts from 1, through all logs, in the order in which they are read
	Root       *model.Site
	Duration   int64 // as every view reports it
	Unfinished bool
	Partial    bool   // its entry or exit is not in the log, so it has no path
	Message    string // the first that the root itself recorded

	follower   *follower
	last       int64 // the segment that its exit ends
	hasMessage bool
	ended      bool // the follower has passed its end
	wanted     bool // the selection keeps it
	handedOn   bool // some work has been reported as handed on

	sends, works int     // that it owns, and that are not yet received, or not yet over
	started      []Claim // kept only for Visitor.Claim
}

// A State is a trace.State, or Queued.
type State uint8

const (
	running  = State(trace.Running)
	runnable = State(trace.Runnable)
	unknown  = State(trace.Unknown)
	// Queued is the time from a Send to its Receive.
	Queued = unknown + 1
)

func (s State) String() string {
	if s == Queued {
		return "queued"
	}
	return trace.State(s).String()
}

// A Step is the time that a path spends in one function and state.
type Step struct {
	// Name is the innermost selected function, or else the function that the goroutine runs.
	Name      string
	State     State
	Elsewhere bool // on a goroutine other than the request's own
	Time      int64
	key       stepKey
}

// A stepKey packs a name's number, a state, and whether the step is elsewhere.
type stepKey uint32

const elsewhere stepKey = 1

const nameShift = 5

func keyOf(name int32, state State) stepKey { return stepKey(name)<<nameShift | stepKey(state)<<1 }

func (k stepKey) name() int32  { return int32(k >> nameShift) }
func (k stepKey) state() State { return State(k & (1<<nameShift - 1) >> 1) }

// A nameTable numbers the names of steps.
type nameTable struct {
	list    []string
	numbers map[string]int32
}

func (t *nameTable) number(name string) int32 {
	n, ok := t.numbers[name]
	if !ok {
		n = int32(len(t.list))
		t.list, t.numbers[name] = append(t.list, name), n
	}
	return n
}

func (t *nameTable) step(key stepKey, time int64) Step {
	return Step{t.list[key.name()], key.state(), key&elsewhere != 0, time, key}
}

// A Claim is a part of a goroutine's time that belongs to a request. The calls that
// belong to it are those in that time which have at least Depth calls around them.
// The claims of different requests may overlap, as may a Start's and a Handoff's.
type Claim struct {
	Goroutine uint64
	From, To  int64
	Depth     int32
	// Link is how the request got there. It is nil for the request's own call.
	Link *Link
}

// A Visitor is told of requests as a pass gets beyond their ends. Any field may be nil.
type Visitor struct {
	// Request is called once for each, in order of their ends within a log.
	// Only during that call can the request be asked for its path.
	Request func(*Request) error
	// HandedOn is called, after that, for each piece of work that the request sent to a
	// queue and that outlasted it. The steps are the part after the request's end, as measured.
	HandedOn func(*Request, []Step) error
	// Claim is called for each claim of a request, its own call included, once that is over.
	// A request's fields may still be incomplete then, but for its Serial, Root, Goroutine and Start.
	Claim func(*Request, Claim) error
}
