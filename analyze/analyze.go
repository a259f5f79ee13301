// Package analyze turns logs into figures. It pairs entries with exits, takes
// the probes' own cost out, applies filters, and offers the result in three forms:
//
//   - [Analysis.Report]: typed totals, which are also the JSON format;
//   - [Analysis.Document]: the chosen views, as tables that any renderer can show;
//   - [Analysis.Walk]: every time stamp that the filters keep, as a stream.
//
// For example:
//
//	logs, err := analyze.Open("run_4711.log")
//	defer logs.Close()
//	analysis, err := analyze.New(logs, analyze.Options{})
//	report, err := analysis.Report(ctx, 0)
//
// Times are nanoseconds. Time stamps are as measured, and count from the start
// of the earliest process. Durations are compensated unless Options.Raw is set,
// in such a way that a call's duration is its self time plus its children's durations.
package analyze

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Options say what to analyze and show. The zero value is the default report.
type Options struct {
	Filter
	Raw bool // leave the probes' cost in durations

	Views   []string // some of ViewNames; none means calls and functions
	Sort    string   // one of SortKeys; empty means total
	Top     int      // keep only so many rows of each table of totals; 0 means all
	All     bool     // lift every display cap: fold nothing and group nothing
	Exits   bool     // give exits rows of their own in the calls view
	Slowest int      // how many transactions to show as trees

	// Stable leaves out all that differs between runs of a deterministic
	// program. It implies All.
	Stable bool
	// Pooled, with Stable, shows the goroutines of one go statement as one, with
	// their outermost calls sorted, since it is chance which worker takes which job.
	Pooled bool

	// Progress, if set, is told now and then what share of a pass over the logs
	// is done. Calls do not overlap.
	Progress func(share float64)
}

// An Analysis is a set of logs seen through some options. Each of Report,
// Document and Walk reads the logs anew.
type Analysis struct {
	logs      *Logs
	options   Options
	sources   []*source
	processes []Process
	catalog   *catalog
	runs      int
	probeCost float64 // the highest of any log with times
	hasSystem bool    // some system code had probes
	top       []bool  // by site; see withTop
}

// An OptionError says that options contradict each other, or name something unknown.
type OptionError struct{ Reason string }

func (e *OptionError) Error() string { return e.Reason }

func optionErrorf(format string, args ...any) error {
	return &OptionError{fmt.Sprintf(format, args...)}
}

// New checks the options against the logs, which must stay open while the analysis is in use.
func New(logs *Logs, options Options) (*Analysis, error) {
	if err := options.normalize(); err != nil {
		return nil, err
	}
	a := &Analysis{logs: logs, options: options, catalog: newCatalog()}
	a.addSources(logs)
	if err := a.catalog.finish(&options.Filter); err != nil {
		return nil, err
	}
	if err := a.checkLogs(); err != nil {
		return nil, err
	}
	return a, nil
}

// With returns an analysis of the same logs through other options.
func (a *Analysis) With(options Options) (*Analysis, error) { return New(a.logs, options) }

// Options returns the options, with defaults filled in.
func (a *Analysis) Options() Options { return a.options }

// Logs returns the logs that the analysis reads.
func (a *Analysis) Logs() *Logs { return a.logs }

// Processes returns one entry a log, earliest first. The caller must not change them.
func (a *Analysis) Processes() []Process { return a.processes }

// Sites returns every function and scope in the logs, hidden ones too, indexed
// by Site.Index. The caller must not change them.
func (a *Analysis) Sites() []*Site { return a.catalog.sites }

// Traced reports whether any log was recorded in trace mode, and so has time stamps.
func (a *Analysis) Traced() bool {
	return slices.ContainsFunc(a.processes, func(p Process) bool { return p.Mode == modeTrace })
}

func (o *Options) normalize() error {
	for _, name := range o.Views {
		if !slices.Contains(ViewNames(), name) {
			return optionErrorf("unknown view %q; choose from: %s", name, strings.Join(ViewNames(), ", "))
		}
	}
	if o.Sort != "" && !slices.Contains(SortKeys(), o.Sort) {
		return optionErrorf("unknown sort key %q; choose from: %s", o.Sort, strings.Join(SortKeys(), ", "))
	}
	switch {
	case o.Top < 0 || o.Depth < 0 || o.Slowest < 0 || o.Min < 0 || o.From < 0 || o.To < 0:
		return optionErrorf("-top, -depth, -slowest, -min, -from and -to cannot be negative")
	case o.To != 0 && o.To < o.From:
		return optionErrorf("-to %v is before -from %v", o.To, o.From)
	case o.Pooled && !o.Stable:
		return optionErrorf("-pooled needs -stable or -golden")
	}
	if len(o.Views) == 0 {
		o.Views = []string{"calls", "functions"}
		if o.Slowest > 0 {
			o.Views = []string{"transactions"}
		}
	}
	if o.shows("transactions") && len(o.Roots) == 0 {
		return optionErrorf("the transactions view needs -root NAME: the function whose calls are the transactions")
	}
	if o.Stable {
		return o.normalizeStable()
	}
	if o.Sort == "" {
		o.Sort = "total"
	}
	return nil
}

func (o *Options) normalizeStable() error {
	o.All = true
	if o.Sort == "" {
		o.Sort = "name"
	}
	if o.Min != 0 || o.From != 0 || o.To != 0 || len(o.Goroutines) > 0 || o.Sort != "name" && o.Sort != "calls" {
		return optionErrorf("-stable cannot choose or sort by time or goroutine id, which differ from run to run")
	}
	for _, v := range o.views() {
		if !v.stable {
			return optionErrorf("-stable cannot show the %s view, which differs from run to run", v.name)
		}
	}
	return nil
}

func (o *Options) shows(view string) bool { return slices.Contains(o.Views, view) }

// checkLogs refuses options that these logs cannot honour.
func (a *Analysis) checkLogs() error {
	for _, root := range a.options.Roots {
		if problem := a.checkRoot(root); problem != "" && a.options.shows("transactions") && a.Traced() {
			return errors.New(problem)
		}
	}
	for _, p := range a.processes {
		if flag := a.options.needsEvents(); flag != "" && p.Mode != modeTrace {
			return fmt.Errorf("%s: %s needs time stamps, and this log was recorded in %s mode; record with -mode trace", p.Log, flag, p.Mode)
		}
		if a.options.Min != 0 && p.Mode == modeCount {
			return fmt.Errorf("%s: -min needs durations, and this log was recorded in count mode; record with -mode time", p.Log)
		}
		if a.options.Stable && (p.Truncated || p.Damaged || p.LostCalls > 0) {
			return fmt.Errorf("%s: the log lost events, so it has no stable report; record again, with a higher -limit if it was full", p.Log)
		}
	}
	return nil
}
