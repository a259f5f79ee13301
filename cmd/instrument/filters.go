package main

import (
	"errors"
	"flag"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/textfile"
)

const maxFilterFile = 16 << 20

// filterFlags are the flags that choose what to read from logs, for every verb that does.
type filterFlags struct {
	filter                        calls.Filter
	include, exclude, match, hide cli.List
	projects, authors, goroutines cli.List
	hosts, pids                   cli.List
}

func defineFilterFlags(flags *flag.FlagSet) *filterFlags {
	f := &filterFlags{}
	flags.Var(&f.include, "i", "keep only what matches a regular expression in this `file`")
	flags.Var(&f.exclude, "e", "hide what matches a regular expression in this `file`")
	flags.Var(&f.match, "match", "keep only what matches this `regexp`, over \"project (author) name : message\"")
	flags.Var(&f.hide, "hide", "hide what matches this `regexp`")
	flags.Var(&f.projects, "project", "keep only these projects (a `list`)")
	flags.Var(&f.authors, "author", "keep only these authors (a `list`)")
	flags.Var(&f.hosts, "host", "read only the processes on these hosts (a `list`)")
	flags.Var(&f.pids, "pid", "read only these processes (a `list` of ids)")
	flags.Var(&f.goroutines, "goroutine", "read only these goroutines (a `list` of ids)")
	flags.Var((*cli.List)(&f.filter.Roots), "root", "read only what runs inside calls of this `function`, or inside requests of this name")
	flags.IntVar(&f.filter.Depth, "depth", 0, "keep only `n` levels of calls")
	flags.Func("min", "keep only calls that take this `long`, such as 1ms", setDuration(&f.filter.Min))
	flags.Func("from", "read only calls that end at this `time` or later: 1.5s, -30s (before the end), 15:32:00 or RFC 3339", setTime(&f.filter.From, &f.filter.FromMoment))
	flags.Func("to", "read only calls that start by this `time`", setTime(&f.filter.To, &f.filter.ToMoment))
	return f
}

func setTime(sinceStart *time.Duration, moment *logs.Moment) func(string) error {
	return func(value string) (err error) {
		if d, err := time.ParseDuration(value); err == nil && d >= 0 {
			*sinceStart, *moment = d, logs.Moment{}
			return nil
		}
		*sinceStart = 0
		*moment, err = logs.ParseMoment(value, time.Local)
		return err
	}
}

func setDuration(d *time.Duration) func(string) error {
	return func(value string) (err error) {
		if *d, err = time.ParseDuration(value); err != nil {
			return errors.New("want a number with a unit, such as 250us, 1.5ms or 2s")
		}
		return nil
	}
}

func setPercentile(percentile *float64) func(string) error {
	return func(value string) (err error) {
		*percentile, err = strconv.ParseFloat(strings.TrimLeft(strings.TrimSuffix(value, "%"), "pP"), 64)
		if err != nil || *percentile <= 0 || *percentile >= 100 {
			return errors.New("want a percentile above 0 and below 100, such as p99 or p99.9")
		}
		return nil
	}
}

// load reads the filter files, once the flags are parsed.
func (f *filterFlags) load() (calls.Filter, error) {
	filter := f.filter
	filter.Projects, filter.Authors = splitList(f.projects), splitList(f.authors)
	filter.Hosts = splitList(f.hosts)
	for _, word := range splitList(f.pids) {
		pid, err := strconv.Atoi(strings.TrimPrefix(word, "p"))
		if err != nil || pid < 0 {
			return filter, cli.Usagef("-pid %q: want process ids, such as 4711,4712", word)
		}
		filter.PIDs = append(filter.PIDs, pid)
	}
	for _, word := range splitList(f.goroutines) {
		id, err := strconv.ParseUint(strings.TrimPrefix(word, "g"), 10, 64)
		if err != nil {
			return filter, cli.Usagef("-goroutine %q: want ids, such as 1,18", word)
		}
		filter.Goroutines = append(filter.Goroutines, id)
	}
	var includeErr, excludeErr error
	filter.Include, includeErr = readPatterns(f.include)
	filter.Exclude, excludeErr = readPatterns(f.exclude)
	if err := errors.Join(includeErr, excludeErr); err != nil {
		return filter, &cli.Exit{Status: cli.Failure, Err: err}
	}
	var err error
	if filter.Include, err = appendPatterns(filter.Include, "-match", f.match); err != nil {
		return filter, err
	}
	filter.Exclude, err = appendPatterns(filter.Exclude, "-hide", f.hide)
	return filter, err
}

func readPatterns(paths []string) ([]calls.Pattern, error) {
	var all []calls.Pattern
	var errs []error
	for _, path := range paths {
		text, err := textfile.Read(path, maxFilterFile)
		if err != nil {
			errs = append(errs, fmt.Errorf("instrument: %w", err))
		}
		patterns, err := calls.ParsePatterns(path, text)
		all, errs = append(all, patterns...), append(errs, err)
	}
	return all, errors.Join(errs...)
}

func appendPatterns(patterns []calls.Pattern, flagName string, exprs []string) ([]calls.Pattern, error) {
	for _, expr := range exprs {
		pattern, err := calls.CompilePattern(expr)
		if err != nil {
			return nil, cli.Usagef("%s %#.80q: %v", flagName, expr, err)
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

// splitList returns the items of a flag that may repeat, and hold commas.
func splitList(values []string) []string {
	var items []string
	for item := range strings.SplitSeq(strings.Join(values, ","), ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
