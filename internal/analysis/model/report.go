package model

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
