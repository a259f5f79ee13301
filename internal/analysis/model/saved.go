package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
)

// ReadReport reads a report that was saved as JSON. It has no Paths, and no Samples.Stacks.
func ReadReport(r io.Reader) (*Report, error) {
	var report Report
	decoder := json.NewDecoder(r)
	if err := decoder.Decode(&report); err != nil {
		return nil, fmt.Errorf("not a whole JSON report: %w", err)
	}
	if _, err := decoder.Token(); err != io.EOF {
		return nil, errors.New("not a JSON report: something follows its end")
	}
	switch {
	case report.Schema > Schema:
		return nil, fmt.Errorf("the report has schema %d, and this version reads only %d; install a newer one", report.Schema, Schema)
	case report.Schema < 1 || len(report.Processes) == 0 || report.Functions == nil:
		return nil, errors.New(`not a report: it lacks "schema", "processes" or "functions"; save one with "instrument report -format json"`)
	}
	for i := range report.Processes {
		report.Processes[i].Index = i
		report.Runs = max(report.Runs, report.Processes[i].Run+1)
	}
	if err := report.linkSites(); err != nil {
		return nil, err
	}
	report.migrate()
	return &report, nil
}

// migrate brings up to date a report that was saved before Process.Executable. Such a report
// always holds the arguments: what is needed of them is taken, and they are dropped.
func (r *Report) migrate() {
	programs := map[string]bool{}
	for i := range r.Processes {
		if p := &r.Processes[i]; p.Executable == "" && len(p.Args) > 0 {
			p.Executable, p.Bench, p.Args = filepath.Base(p.Args[0]), BenchFlags(p.Args), WithoutArguments(p.Args)
			programs[p.Executable] = true
		}
	}
	r.MergedPrograms = len(programs) > 1 && !slices.ContainsFunc(r.Functions, func(f Function) bool { return f.Program != "" })
}

// linkSites gives all rows of a function one Site, as in a report made from logs.
func (r *Report) linkSites() error {
	var sites []*Site
	known := map[SiteKey]*Site{}
	nameless := false
	link := func(site **Site) {
		if *site == nil {
			nameless = true
			return
		}
		key := KeyOf(*site)
		if known[key] == nil {
			(*site).Index = len(sites)
			known[key], sites = *site, append(sites, *site)
		}
		*site = known[key]
	}
	for i := range r.Functions {
		link(&r.Functions[i].Site)
	}
	for _, g := range r.Goroutines {
		for i := range g.Functions {
			link(&g.Functions[i].Site)
		}
	}
	for _, stack := range r.Open {
		for i := range stack.Calls {
			link(&stack.Calls[i].Site)
		}
	}
	if r.Transactions != nil {
		for i := range r.Transactions.Excess {
			link(&r.Transactions.Excess[i].Site)
		}
	}
	if nameless {
		return errors.New("not a report: a function has no name")
	}
	Shorten(sites)
	return nil
}
