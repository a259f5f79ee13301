package analyze

import (
	"github.com/instrument/instrument/analyze/internal/calls"
	"github.com/instrument/instrument/analyze/internal/logs"
	"github.com/instrument/instrument/analyze/internal/trace"
)

// Logs are the logs of any number of processes, read as one.
type Logs logs.Set

func (l *Logs) set() *logs.Set { return (*logs.Set)(l) }

// Open opens logs, binary or RTL text, and folders of them. A folder stands
// for the logs directly in it. A log that is named twice is read once, and of
// several copies or snapshots of one process only the fullest.
func Open(paths ...string) (*Logs, error) {
	set, err := logs.Open(paths...)
	return (*Logs)(set), err
}

// OpenFor is Open for analyses with this filter. With From or To it opens large
// logs much faster, because it checks only the events that the filter needs.
// Damage elsewhere goes unsaid, and fails an analysis that reads there.
func OpenFor(filter Filter, paths ...string) (*Logs, error) {
	// A transaction reaches into other goroutines, at any time.
	if filter.From == 0 && filter.To == 0 && filter.FromMoment.IsZero() && filter.ToMoment.IsZero() || len(filter.Roots) > 0 {
		return Open(paths...)
	}
	set, err := logs.OpenWindow(calls.ChoiceOf(&filter), paths...)
	return (*Logs)(set), err
}

// Join reads logs that are already open as one. It serves the packages below
// this one, which alone can make a trace.Log.
//
// Deprecated: Join was exported by accident, and no other module can call it with a log. Use [Open].
func Join(open ...trace.Log) *Logs { return (*Logs)(logs.Join(open...)) }

// IsRecording reports whether the file is a log that a program recorded, and
// so could not be made again. RTL text may be a mere export, and does not count.
func IsRecording(path string) bool { return logs.IsRecording(path) }

// Close closes every log, for the results of Runs and Each too.
func (l *Logs) Close() error { return l.set().Close() }

// Paths returns the file of each log.
func (l *Logs) Paths() []string { return l.set().Paths() }

// Warnings returns a sentence for each file that was passed over although it
// seems to be a log.
func (l *Logs) Warnings() []string { return l.set().Warnings() }

// Notes returns a sentence for each file that was passed over at no loss, such as a copy.
func (l *Logs) Notes() []string { return l.set().Notes() }

// Runs splits the logs into runs, earliest first. Processes that share a run
// id are one run, and a log without one is a run of its own.
func (l *Logs) Runs() []*Logs { return asLogs(l.set().Runs()) }

// Each returns every log by itself, earliest first.
func (l *Logs) Each() []*Logs { return asLogs(l.set().Each()) }

func asLogs(sets []*logs.Set) []*Logs {
	var all []*Logs
	for _, set := range sets {
		all = append(all, (*Logs)(set))
	}
	return all
}
