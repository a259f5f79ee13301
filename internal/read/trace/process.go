package trace

import (
	"iter"
	"path"
	"sort"
	"strings"
	"time"
)

// A Process is everything that a log holds besides its events.
type Process struct {
	Path      string // of the log
	Size      int64  // of the log, in bytes
	Digest    uint64 // of a log that is text, and then never 0
	PID       int
	Run       string // shared by the processes of one run or test; may be empty
	Mode      string // trace, time, count or baseline
	Args      []string
	Host      string
	GoVersion string
	Platform  string // GOOS/GOARCH
	Procs     int    // GOMAXPROCS at the start
	Build     Build
	Testing   Testing

	Start time.Time
	Clock Clock // nil for text
	// Elapsed is the last time stamp. Unless Ended, the process ran at least that long.
	Elapsed  int64
	Ended    bool // it returned from main or called os.Exit
	Snapshot bool // the log is a copy, taken while it ran
	// Live says that it was alive when its log was opened, and that Elapsed goes until then.
	// It had given no sign of life for the last Silent of that.
	Live                 bool
	Silent               int64
	UserTime, SystemTime int64 // CPU time until Elapsed; 0 if unknown

	Cost Cost // of a probe in this mode
	// TraceCost is what a probe would cost this process in trace mode.
	TraceCost Cost

	// Sites is indexed by Event.Index; entry 0 is unused. Several sites may
	// share a name, and a site of class Owner only owns messages.
	Sites  []Site
	Totals []Totals // parallel to Sites

	Limit     int64    // INSTRUMENT_LIMIT, in bytes
	Keep      string   // first, last or slow
	Truncated bool     // events are missing: the limit, a full disk, or damage
	Damaged   bool     // the file was cut or corrupted, so even counts may be short
	LostCalls int64    // the sum of Totals.Lost
	Warnings  []string // whole sentences that say what is missing and why
	// Overwritten are the times between those that were kept for slow calls or in snapshots, in order.
	Overwritten []Interval
	// Unkept are those, and the times before the first event that was kept and after the last.
	Unkept []Interval
	// Resumed are the calls that open with a Resume event, and whose true start is known.
	Resumed []ResumedCall

	// Shortfall is set if the file is whole, and Damaged only says that the recorder
	// left counts out of it. It gives the cause, in words that follow "the process".
	Shortfall string
	Skewed    bool // the clock jumped, and some times could not be corrected

	// Open is what each goroutine was inside at the end, in trace and time
	// mode, whatever events were lost. It goes by id, and may have a million.
	Open iter.Seq[Stack]

	// Requests holds the totals of each site of class Request that has a name. Calls includes the
	// Unfinished, and Lost is not set. OpenRequests holds the unfinished ones, by goroutine.
	Requests     map[uint32]Totals
	OpenRequests map[uint64]Frame

	// Hooked says that the Go runtime reported states and allocations. If it did not,
	// Build.NoHooks may say why. Only trace and time mode have them.
	Hooked         bool
	Activities     []Activity // by id, of the goroutines alive at the end that the log had room for
	ActivitiesLost bool       // it had no room for some
	Collection     Collection

	// HasPlaces says that the hooks also gave backtraces, objects, holders and samples of the heap, as they do from format 3.
	HasPlaces     bool
	Backtraces    []Backtrace
	BacktraceSums []BacktraceSums
	Censuses      []Census // in order: the latest, the largest, and a few others spread over the run
	LeftLocks     []LeftLock
	HoldersUnsure bool // some goroutine may be listed with a lock that another has released
	Deadlocked    bool // the runtime found that all goroutines were asleep
	// ThreadClock says that Descheduled was told from Running, which is then CPU time.
	ThreadClock bool
	Quota       Quota
	// HasStreams says that there are Facts of the kinds Wrote and Read, as in trace mode on Linux.
	HasStreams bool
	Peers      map[PeerID]Peer
	// Boot is shared by the processes that have one monotonic clock, on which Start was at Uptime. Both are set with HasStreams.
	Boot   string
	Uptime int64
	// Alignment is set once the log is read with others.
	Alignment Alignment

	Sampling Sampling
	Restraint
}

// Program names the executable, without the folder that differs from build to build. It is "" if the log does not say.
func (p *Process) Program() string {
	if len(p.Args) == 0 {
		return ""
	}
	return strings.TrimSuffix(path.Base(strings.ReplaceAll(p.Args[0], `\`, "/")), ".exe")
}

// An Alignment relates a process's wall clock to that of the others.
type Alignment struct {
	Shift int64 // what to add to Start
	// ByTraffic says that Shift was worked out from bytes that went between hosts. It may be off by Doubt, or by any amount if that is negative.
	ByTraffic bool
	Doubt     int64
	Drift     float64 // the share by which all the log's times were made longer, to keep pace with the other clock
}

// FindActivity returns the index of a goroutine in Activities.
func (p *Process) FindActivity(id uint64) (index int, found bool) {
	index = sort.Search(len(p.Activities), func(i int) bool { return p.Activities[i].Goroutine.ID >= id })
	return index, index < len(p.Activities) && p.Activities[index].Goroutine.ID == id
}

// IsText reports whether the log is text, which may be a mere export, and not a recording.
func (p *Process) IsText() bool { return p.Digest != 0 }

// Cost is what one probed call costs. A call's own time is its measured time,
// less Null, less Full for each call below it, less any Overhead events.
type Cost struct {
	Null float64 // what an empty function measures
	Full float64 // what calling it adds to its caller
	Slow float64 // what it adds besides, as Overhead events, where every probe takes the slow path
}

// Whole is all that a call costs.
func (c Cost) Whole() float64 { return c.Full + c.Slow }

// Totals is what the recorder itself added up for a site.
type Totals struct {
	Calls int64 // exact, in every mode that counts
	Lost  int64 // trace mode: how many of Calls have no Enter event
	// Counted is the calls besides Calls, which a budget had only counted.
	Counted int64

	// Unfinished counts the calls that are open at the end; in trace mode, only
	// those for which there is no Unfinished event.
	Unfinished int64

	// The rest is set in time mode only.
	Outermost int64 // finished calls that were not inside a call of the same site
	Raw, Net  Timing
	Usage     Usage // with hooks
}

// Timing is a site's time as measured (Raw) or less the probes' cost (Net).
// Self covers all calls, and the rest the outermost ones. An unfinished call would
// have lasted longer, so it counts in neither Min nor Buckets.
type Timing struct {
	Total, Self, Min, Max int64
	Open                  int64    // the part of Total that is unfinished calls
	Buckets               []Bucket // unordered; durations are within 2%
}

// A Bucket is Count calls of about this duration.
type Bucket struct{ Duration, Count int64 }

// A Stack is the calls that a goroutine had open, outermost first.
type Stack struct {
	Goroutine Goroutine
	Frames    []Frame
	Panicked  bool // these were open when a panic began, and it unwound them
}

// A Frame is an open call.
type Frame struct {
	Site  uint32
	Start int64
}

// Sampling is about the CPU samples of a process. Those that hooks took are Facts or, in time mode, BacktraceSums.
type Sampling struct {
	Hz      int  // 0 if the process was not sampled
	Unasked bool // the user set no rate
	Lost    int64
	Samples []Sample // those that were taken without hooks, and so belong to no goroutine
}

// A Sample is one tick of the CPU profiler.
type Sample struct {
	Time      int64
	Backtrace BacktraceID
}

// A Clock converts the recorder's time stamps. Two logs of one process agree on an event's stamp,
// but not quite on its time, since the later log has more readings of the system's clock.
type Clock interface {
	Time(ticks uint64) int64
	// Ticks returns the earliest stamp whose time is nanos or later.
	Ticks(nanos int64) uint64
}

// A ResumedCall began at From. The log has its goroutine's events from To on, or a little earlier.
type ResumedCall struct {
	Goroutine uint64
	Depth     int32
	Interval
}
