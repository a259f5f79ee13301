package views

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/totals"
)

// Options say what to analyze and show. The zero value is the default report.
type Options struct {
	calls.Filter
	Raw bool // leave the probes' cost in durations

	Views   []string // as -view names them; none means calls, functions and, unless Stable, summary
	Sort    string   // a key of -sort; empty means total, or what the view is about
	Top     int      // keep only so many rows of each table of totals; 0 means all
	All     bool     // lift every display cap: fold nothing and group nothing
	Exits   bool     // give exits rows of their own in the calls view
	Slowest int      // how many of the slowest transactions to show, as trees or as paths

	// Band is a percentile, such as 99. The path and transactions views then set the calls at or
	// above it against the median. If By is "message", they do so for each first message of the root.
	Band float64
	By   string

	// Stable leaves out all that differs between runs of a deterministic
	// program. It implies All.
	Stable bool
	// Pooled, with Stable, shows the goroutines of one go statement as one, with
	// their outermost calls sorted, since it is chance which worker takes which job.
	Pooled bool

	// CommandLine keeps each program's arguments, which may hold a password. Without it, only the program is named.
	CommandLine bool

	// Progress, if set, is told now and then what share of a pass over the logs
	// is done. Calls do not overlap.
	Progress func(share float64)

	defaultSort string // what Normalize filled in
}

// choseSort reports whether the order of rows is the user's, and not left to the views.
func (o *Options) choseSort() bool { return o.Sort != o.defaultSort }

// An OptionError says that options contradict each other, or name something unknown.
type OptionError struct{ Reason string }

func (e *OptionError) Error() string { return e.Reason }

func optionErrorf(format string, args ...any) error {
	return &OptionError{fmt.Sprintf(format, args...)}
}

// Normalize fills in the defaults, and refuses options that contradict each other.
func Normalize(o *Options) error {
	for _, name := range o.Views {
		if !slices.Contains(Names(), name) {
			return optionErrorf("unknown view %q; choose from: %s", name, strings.Join(Names(), ", "))
		}
	}
	if o.Sort != "" && !slices.Contains(totals.SortKeys(), o.Sort) {
		return optionErrorf("unknown sort key %q; choose from: %s", o.Sort, strings.Join(totals.SortKeys(), ", "))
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
		o.Views = namesOf(func(v view) bool { return v.implied != nil && v.implied(o) })
	}
	if len(o.Views) == 0 {
		o.Views = namesOf(func(v view) bool { return v.byDefault && (v.stable || !o.Stable) })
	}
	if err := checkComparison(o); err != nil {
		return err
	}
	for _, v := range named(o.Views) {
		if v.check != nil {
			if err := v.check(o); err != nil {
				return err
			}
		}
	}
	if o.Stable {
		return o.normalizeStable()
	}
	if o.Sort == "" {
		o.Sort = cmp.Or(named(o.Views)[0].sort, "total")
		o.defaultSort = o.Sort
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
	for _, v := range named(o.Views) {
		if !v.stable {
			return optionErrorf("-stable cannot show the %s view, which differs from run to run", v.name)
		}
	}
	return nil
}

// CheckLogs refuses normalized options that the selected logs cannot honour.
func CheckLogs(o *Options, sel *calls.Selection) error {
	for _, v := range named(o.Views) {
		if v.checkLogs != nil {
			if err := v.checkLogs(sel); err != nil {
				return err
			}
		}
	}
	for _, p := range sel.Processes {
		if flag := sel.NeedsEvents(); flag != "" && p.Mode != model.ModeTrace {
			return fmt.Errorf("%s: %s needs time stamps, and this log was recorded in %s mode; record with -mode trace", p.Log, flag, p.Mode)
		}
		if sel.Min != 0 && p.Mode == model.ModeCount {
			return fmt.Errorf("%s: -min needs durations, and this log was recorded in count mode; record with -mode time", p.Log)
		}
		if o.Stable && p.Shortfall != "" {
			return fmt.Errorf("%s: the process %s, so it has no stable report", p.Log, p.Shortfall)
		}
		if o.Stable && (p.Truncated || p.Damaged || p.LostCalls > 0) {
			return fmt.Errorf("%s: the log lost events, so it has no stable report; record again, with a higher -limit if it was full", p.Log)
		}
	}
	return nil
}
