package model

import (
	"slices"
	"time"
)

// Elapsed is the time during which any of the processes ran.
func (r *Report) Elapsed() int64 {
	var elapsed, covered int64
	for _, process := range r.Processes {
		end := process.Offset + process.Elapsed
		elapsed += max(0, end-max(covered, process.Offset))
		covered = max(covered, end)
	}
	return elapsed
}

// Schema is the version of Report's JSON form. Keys may be added without a new version.
const Schema = 1

// Detail asks Report for parts that cost time or memory.
type Detail uint

// The details, named for the fields of Report that they fill.
const (
	Goroutines Detail = 1 << iota
	Edges
	Paths
	ByRun
	Hangs // with the holders and verdicts in Open and Outside
	Locks
	Findings // if the analysis has an adviser
	Requests
	Bands         // Transactions
	CriticalPaths // Path
)

// A Report holds the totals of an analysis. Rows that the filters hide are absent.
type Report struct {
	Schema      int       `json:"schema"`
	Runs        int       `json:"runs"`
	Compensated bool      `json:"compensated"`        // the probes' cost was taken out
	Filters     []string  `json:"filters,omitempty"`  // as flags, such as "-min 1ms"
	Warnings    []string  `json:"warnings,omitempty"` // sentences: what is lost or doubtful
	Notes       []string  `json:"notes,omitempty"`    // sentences: what was filtered or compensated
	Processes   []Process `json:"processes"`
	// MergedPrograms is set on a saved report from a release that added up the same-named functions of several programs.
	MergedPrograms bool `json:"-"`

	// Findings are the top of the advice on whole logs. They are nil if no rules were run.
	Findings []Advice `json:"findings,omitzero"`
	// FindingsNote says that nothing stands out, or that there are more findings.
	FindingsNote string `json:"findings_note,omitempty"`

	// Traced is the time inside any call, summed over goroutines, hidden
	// functions included: the whole of which self times are shares.
	Traced Figure `json:"traced_ns,omitzero"`
	// Usage is that of all those calls, and Unknown the part of its state Other whose events are missing.
	Usage   Usage `json:"usage,omitzero"`
	Unknown int64 `json:"unknown_ns,omitempty"`
	// CPULimited says that calls were descheduled for long, and mainly because of a Process.CPULimit.
	CPULimited bool `json:"cpu_limited,omitempty"`

	// These three are in the order of Options.Sort, and cut by Options.Top.
	Functions []Function `json:"functions"`
	Packages  []Group    `json:"packages"`
	Owners    []Group    `json:"owners"`

	Goroutines []Goroutine `json:"goroutines"`      // by process, then id
	Edges      []Edge      `json:"edges,omitempty"` // most time first
	Paths      []Path      `json:"-"`               // a parent comes before its children

	// These two are set if any log has backtraces. Lines are in the order of Options.Sort, and cut by Options.Top.
	Lines   []Line   `json:"lines,omitempty"`
	Profile *Profile `json:"profile,omitempty"`

	Benchmarks []Benchmark `json:"benchmarks,omitempty"` // by package, then in the order in which they ran

	ByRun []Run `json:"by_run,omitempty"` // if there are several runs; indexed by Process.Run

	Open         []OpenStack        `json:"open,omitempty"`
	Outside      []OutsideGoroutine `json:"outside,omitempty"`      // with hooks: those alive at the end that are not in Open
	Hangs        []Hang             `json:"hangs,omitempty"`        // why goroutines are stuck, gravest first
	Locks        []ContendedLock    `json:"locks,omitempty"`        // if that view was asked for; the most waiting first
	System       *SystemSplit       `json:"system,omitempty"`       // if any system code had probes; its Callers need Edges
	Samples      *Samples           `json:"samples,omitempty"`      // if any process was sampled
	Requests     []Request          `json:"requests,omitzero"`      // if that view was asked for; in the order of Options.Sort
	Transactions *Transactions      `json:"transactions,omitempty"` // if that view was asked for
	Path         *CriticalPath      `json:"path,omitempty"`         // likewise; with hooks, also for the transactions view
}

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

// A Site is a function, or a hand-written scope. Name, Project and Author
// together tell it from the others.
type Site struct {
	Index    int    `json:"-"` // in Analysis.Sites; -1 for a function that was only sampled
	Name     string `json:"name"`
	Short    string `json:"-"` // Name with as little of its path as keeps it unambiguous
	Project  string `json:"project"`
	Author   string `json:"author"`
	System   bool   `json:"system"`
	Scope    bool   `json:"scope,omitempty"`
	Variable bool   `json:"variable,omitempty"` // the initialiser of a package variable
	Request  bool   `json:"request,omitempty"`  // it is the requests of one name, which are calls only under a root that names them
	Package  string `json:"package,omitempty"`
	// Program is set on a function of package main if the logs are of several
	// programs that have names in common. It is the package's import path, which
	// then takes the place of "main" in Name and Package.
	Program string   `json:"program,omitempty"`
	File    string   `json:"file,omitempty"`
	Line    int      `json:"line,omitempty"`
	Literal string   `json:"literal,omitempty"` // a function literal's fingerprint, by which diff knows it under another number
	Color   string   `json:"color,omitempty"`
	Labels  []string `json:"labels,omitempty"`
	// Inlinable says that the compiler inlines the function if it has no probe.
	Inlinable bool `json:"inlinable,omitempty"`
	// AllocsAtMost says that the function's own allocations are an upper bound. It is Inlinable, or hands
	// memory to one that is, so values may escape to the heap that would not in the plain program.
	AllocsAtMost bool `json:"allocs_at_most,omitempty"`
	// Small says that the function looks Inlinable. Only logs of format 2 have this guess, which errs towards yes.
	Small bool `json:"-"`
	// Throttled is "counted" or ThrottledOff if that holds in any of the logs.
	Throttled string `json:"throttled,omitempty"`
}

// Owner returns "project (author)".
func (s *Site) Owner() string { return s.Project + " (" + s.Author + ")" }

// Subject returns "project (author) name", which is what patterns are matched against.
func (s *Site) Subject() string {
	if s.Name == "" {
		return s.Owner()
	}
	return s.Owner() + " " + s.Name
}

// Figures are the totals of some calls.
type Figures struct {
	Calls      Figure `json:"calls,omitzero"`      // every entry, lost ones included
	Lost       int64  `json:"lost,omitempty"`      // calls that have no events, and so no time
	Unfinished Figure `json:"unfinished,omitzero"` // calls that last until their process's last stamp
	Partial    int64  `json:"partial,omitempty"`   // calls of which the log holds only a part
	Panicked   int64  `json:"panicked,omitempty"`

	Total      Figure `json:"total_ns,omitzero"` // of outermost calls
	Self       Figure `json:"self_ns,omitzero"`
	SystemTime Figure `json:"system_ns,omitzero"` // the part of Total that is system code

	// These are over the outermost calls that are neither partial nor unfinished, of
	// which there are Outermost. Max also allows for the unfinished ones.
	Outermost int64  `json:"outermost,omitempty"`
	Min       Figure `json:"min_ns,omitzero"`
	Max       Figure `json:"max_ns,omitzero"`
	Avg       Figure `json:"avg_ns,omitzero"`
	P50       Figure `json:"p50_ns,omitzero"`
	P99       Figure `json:"p99_ns,omitzero"`

	Samples  Figure `json:"samples,omitzero"`    // of application code, taken in this very function
	TooShort bool   `json:"too_short,omitempty"` // its calls are so near a probe's cost that the times are rough

	Usage
}

// A Function is one row of the functions view.
type Function struct {
	*Site
	Figures
	// The rest is set in Report.Functions only.
	Histogram []Bucket `json:"histogram,omitempty"` // of the calls that Outermost counts, shortest first
	Longest   *Span    `json:"longest,omitempty"`   // the call that Max is of; trace mode only
}

// AllocsInDoubt reports whether the function has allocations that probes may have caused.
func (f *Function) AllocsInDoubt() bool { return f.AllocsAtMost && f.SelfAllocs.Value > 0 }

// A Bucket is Count calls that took within 2% of Duration.
type Bucket struct {
	Duration int64 `json:"ns"`
	Count    int64 `json:"count"`
}

// A Span says where a call is.
type Span struct {
	Process   int    `json:"process"` // index into Report.Processes
	PID       int    `json:"pid"`
	Goroutine uint64 `json:"goroutine"`
	Start     int64  `json:"start_ns"`
	End       int64  `json:"end_ns"`
}

// A Group is the functions of one package, or of one project and author. Its
// outermost calls are those that are not inside another call of the group.
type Group struct {
	Package   string `json:"package,omitempty"`
	Project   string `json:"project,omitempty"`
	Author    string `json:"author,omitempty"`
	Functions int    `json:"functions"`
	Throttled string `json:"throttled,omitempty"` // the gravest among them
	Figures
}

// A Goroutine is one goroutine's part of a report.
type Goroutine struct {
	Process int     `json:"process"` // index into Report.Processes
	PID     int     `json:"pid"`
	ID      uint64  `json:"id"`
	Parent  uint64  `json:"parent"`           // 0 for the main goroutine, or if unknown
	Origin  *Origin `json:"origin,omitempty"` // nil likewise

	// In a Stamp, the rest is not set.
	Start      int64      `json:"start_ns"` // its first stamp
	End        int64      `json:"end_ns"`   // its last
	Traced     int64      `json:"traced_ns"`
	SystemTime Figure     `json:"system_ns,omitzero"`
	Functions  []Function `json:"functions"`
}

// An Origin is the go statement that created a goroutine.
type Origin struct {
	Location
	Entry string `json:"entry,omitempty"` // the function that the goroutine began with, if known

	// With hooks, Runs is the function that the goroutine was started for, and AskedBy the place in
	// the user's code that asked for that. Both see through helpers such as sync.WaitGroup.Go.
	Runs    string   `json:"runs,omitempty"`
	AskedBy Location `json:"asked_by,omitzero"`
	// Wrapper is the user's function literal that held Runs, if one did. The log cannot
	// tell whether it only calls Runs, or does the work itself and has Runs as a callback.
	Wrapper string `json:"wrapper,omitempty"`
	Test    string `json:"test,omitempty"` // the name of the test or subtest that it runs
}

// A Location is a place in the program's source.
type Location struct {
	Function string `json:"function"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
}

// An Edge is the calls of Callee whose nearest probed caller is Caller.
type Edge struct {
	Caller string `json:"caller"` // empty for calls outside all others
	Callee string `json:"callee"`
	Calls  int64  `json:"calls"`
	Total  int64  `json:"total_ns"` // of those that are outermost calls of Callee
	// Within is the part of Caller's total time that is in these calls. It is more than Total if Callee also calls Caller.
	Within int64 `json:"-"`
	Usage        // of Callee, in these calls
}

// MaxPathDepth is the most calls that a Path chains. Deeper calls count as
// children of the call just above that depth.
const MaxPathDepth = 512

// A Path adds up the calls that Walk yields for one chain of callers. For a log
// without time stamps, each function is a path of its own.
type Path struct {
	Parent int // index into Report.Paths, or -1
	Site   *Site
	Calls  int64
	Total  int64
	Self   int64
	Waited int64 // the part of Total that was not running, in hidden callees too
	Usage
}

// An OpenStack is what a goroutine was inside when its log ends.
type OpenStack struct {
	Process   int        `json:"process"`
	PID       int        `json:"pid"`
	Goroutine uint64     `json:"goroutine"`
	Origin    *Origin    `json:"origin,omitempty"`
	Panicked  bool       `json:"panicked,omitempty"` // or rather, when the panic that ended it began
	Calls     []OpenCall `json:"calls"`              // outermost first
	Activity
}

// An Activity is what a goroutine was doing when its log ends. Without hooks it is empty.
type Activity struct {
	State string `json:"state,omitempty"`   // the name of a State
	For   Figure `json:"state_ns,omitzero"` // how long it had been in it; not known of running

	// The rest needs a log with places. Like goroutines share these values, so none may be changed.
	At      *Place   `json:"at,omitempty"`      // where it waits; nil while it runs
	Stack   []Place  `json:"stack,omitempty"`   // innermost first
	Holders []Holder `json:"holders,omitempty"` // of what it waits for
	Stuck   Stuck    `json:"stuck,omitempty"`
}

// An OutsideGoroutine was alive when its log ends, and in no selected function.
type OutsideGoroutine struct {
	Process   int     `json:"process"`
	PID       int     `json:"pid"`
	Goroutine uint64  `json:"goroutine"`
	Origin    *Origin `json:"origin,omitempty"`
	Runs      string  `json:"runs,omitempty"` // the function that it began with
	Activity
}

// An OpenCall has not returned.
type OpenCall struct {
	*Site
	Start    int64 `json:"start_ns"`
	Duration int64 `json:"duration_ns"` // until the process's last stamp, as measured
}
