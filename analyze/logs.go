package analyze

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/instrument/instrument/analyze/internal/trace"
)

// Logs are the logs of any number of processes, read as one.
type Logs struct {
	logs     []trace.Log // earliest first
	warnings []string
}

// Open opens logs, binary or RTL text, and folders of them. A folder stands
// for the logs directly in it. A log that is named twice is read once.
func Open(paths ...string) (*Logs, error) {
	o := opener{seen: map[int64][]os.FileInfo{}}
	for _, path := range paths {
		if err := o.open(path); err != nil {
			Join(o.logs...).Close()
			return nil, err
		}
	}
	if len(o.logs) == 0 {
		return nil, errors.New("no logs to read")
	}
	logs := Join(o.logs...)
	logs.warnings = o.warnings
	return logs, nil
}

// Join reads logs that are already open as one. It serves the packages below
// this one, which alone can make a trace.Log.
func Join(logs ...trace.Log) *Logs {
	logs = slices.Clone(logs)
	slices.SortStableFunc(logs, func(a, b trace.Log) int { return a.Process().Start.Compare(b.Process().Start) })
	return &Logs{logs: logs}
}

// Close closes every log, for the results of Runs and Each too.
func (l *Logs) Close() error {
	var errs []error
	for _, log := range l.logs {
		errs = append(errs, log.Close())
	}
	return errors.Join(errs...)
}

// Paths returns the file of each log.
func (l *Logs) Paths() []string {
	var paths []string
	for _, log := range l.logs {
		paths = append(paths, log.Process().Path)
	}
	return paths
}

// Warnings returns a sentence for each file in a folder that was passed over
// although its name says that it is a log.
func (l *Logs) Warnings() []string { return l.warnings }

// Runs splits the logs into runs, earliest first. Processes that share a run
// id are one run, and a log without one is a run of its own.
func (l *Logs) Runs() []*Logs {
	var runs []*Logs
	byID := map[string]*Logs{}
	for _, log := range l.logs {
		id := log.Process().Run
		run := byID[id]
		if run == nil || id == "" {
			run = &Logs{}
			byID[id], runs = run, append(runs, run)
		}
		run.logs = append(run.logs, log)
	}
	return runs
}

// Each returns every log by itself, earliest first.
func (l *Logs) Each() []*Logs {
	var each []*Logs
	for _, log := range l.logs {
		each = append(each, Join(log))
	}
	return each
}

type opener struct {
	logs     []trace.Log
	warnings []string
	seen     map[int64][]os.FileInfo // by time of change, to keep the search short
}

func (o *opener) open(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	case info.IsDir():
		return o.openFolder(path)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s: a log is read more than once, so it must be a file; save it to one first", path)
	}
	return o.openFile(path, info)
}

func (o *opener) openFile(path string, info os.FileInfo) error {
	key := info.ModTime().UnixNano()
	if slices.ContainsFunc(o.seen[key], func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
		return nil
	}
	logs, err := openLog(path)
	if err != nil {
		return err
	}
	o.logs, o.seen[key] = append(o.logs, logs...), append(o.seen[key], info)
	return nil
}

func (o *opener) openFolder(folder string) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	found, skipped := false, error(nil)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		info, err := os.Stat(path)
		// An export to RTL text beside its log would count every call twice.
		if err != nil || !info.Mode().IsRegular() || strings.HasPrefix(entry.Name(), ".") || filepath.Ext(path) == ".rtl" {
			continue
		}
		if err := o.openFile(path, info); err == nil {
			found = true
		} else if filepath.Ext(path) == ".log" || !errors.Is(err, errForeign) {
			skipped = err
			o.warnings = append(o.warnings, fmt.Sprintf("Left out %v.", err))
		}
	}
	switch {
	case found:
		return nil
	case skipped != nil:
		return skipped
	}
	return fmt.Errorf("%s: the folder holds no logs; record some with \"instrument run -log %s\"", folder, filepath.Join(folder, "run"))
}
