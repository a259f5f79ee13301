// Package rewrite builds a Go program with probes, leaving its files as they are.
//
// [Load] lists the program's packages, and [Program.Plan] applies a selector to them. [Plan.Open]
// writes the copies with probes, which [Builder.Executable] compiles. The program has no budget and
// no hooks in the Go runtime, so its log has calls and their times, but no states or allocations.
package rewrite

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/instrument/instrument/internal/rewrite"
	rules "github.com/instrument/instrument/internal/selectors"
	"github.com/instrument/instrument/selectors"
)

// A Verb is the go verb that a program is loaded for.
type Verb string

// Run loads one main package, as go run does.
const Run Verb = "run"

// A Config says what to load.
type Config struct {
	Dir  string // the go command's working directory; empty for this process's
	Verb Verb
	Args []string // the verb's flags and package, in any order; by default the package in Dir
}

// A Program is the packages of one build.
type Program struct{ loaded *rewrite.Program }

// Load asks the go command for the packages that config names.
func Load(ctx context.Context, config Config) (*Program, error) {
	if config.Verb != Run {
		return nil, fmt.Errorf("the verb is %q, and must be %q", config.Verb, Run)
	}
	loaded, err := rewrite.Load(ctx, rewrite.Config{Dir: config.Dir, Verb: rewrite.Run, Args: config.Args})
	if err != nil {
		return nil, err
	}
	return &Program{loaded}, nil
}

// A Selection says which functions get probes.
type Selection struct {
	// Sources are named by their paths. With none, your functions outside tests and generated files are selected.
	Sources []selectors.Source
}

// A Function is one that some rule names.
type Function struct {
	Name string
	// Skipped is why the function has no probe. If it is empty, Project and Author are set.
	Skipped         string
	Project, Author string
}

// A Plan is the edits that a selection needs.
type Plan struct {
	// Functions is in the order of packages, files and lines.
	Functions []Function
	// Warnings is the rules that found nothing, and what else the user should know.
	Warnings selectors.Diagnostics

	planned *rewrite.Plan
}

// Plan applies a selection. The error is a [selectors.Diagnostics] if that has mistakes.
func (p *Program) Plan(ctx context.Context, selection Selection) (*Plan, error) {
	var sources []rules.Source
	for _, source := range selection.Sources {
		sources = append(sources, rules.Source{Name: source.Name, Text: source.Text})
	}
	planned, err := p.loaded.Plan(ctx, rewrite.Selection{Sources: sources})
	if err != nil {
		return nil, err
	}
	plan := &Plan{Warnings: slices.Concat(planned.Unmatched, planned.Warnings), planned: planned}
	for _, f := range planned.Functions {
		plan.Functions = append(plan.Functions, Function{Name: f.Name, Skipped: f.Skipped, Project: f.Project, Author: f.Author})
	}
	return plan, nil
}

// A Builder runs the go command on a shadow tree. Close it when that is done.
type Builder struct{ opened *rewrite.Builder }

// Open brings the shadow tree up to date. It lies in dir, or if that is empty
// in the module, or if that cannot be written to in the user's cache.
func (p *Plan) Open(ctx context.Context, dir string) (*Builder, error) {
	opened, err := p.planned.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	return &Builder{opened}, nil
}

// Close lets the tree go, and removes the files that it no longer needs.
func (b *Builder) Close() error { return b.opened.Close() }

// An Executable is a program with probes. Close removes it.
type Executable struct {
	// Command is the program and its arguments, after the value of -exec if that was given.
	Command []string

	built *rewrite.Executable
}

// Executable builds the program. The go command's complaints go to stderr.
func (b *Builder) Executable(ctx context.Context, stderr io.Writer) (*Executable, error) {
	built, err := b.opened.Executable(ctx, stderr)
	if err != nil {
		return nil, err
	}
	return &Executable{built.Command, built}, nil
}

// Close removes the executable.
func (e *Executable) Close() error { return e.built.Close() }
