package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/instrument/instrument/cmd/instrument/internal/branch"
	"github.com/instrument/instrument/cmd/instrument/internal/child"
	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/cmd/instrument/internal/session"
	"github.com/instrument/instrument/internal/judge/diff"
	"github.com/instrument/instrument/internal/rewrite"
)

// A branchCheck is what "diff -base" does: it records the tests of a branch and of its base.
type branchCheck struct {
	call    *cli.Call
	scratch string
	base    *branch.Base
	goArgs  []string // packages, and flags for the go command
	skip    string   // the user's own -skip
	edited  []string // tests that do other work in the base
	failing []string // tests that fail in the base
}

// compareWithBase traces the functions that the branch changed, on both sides.
func (f *diffFlags) compareWithBase(ctx context.Context, call *cli.Call) (*diff.Comparison, error) {
	// Git names files without symbolic links, and the go command must name them alike.
	dir, err := os.Getwd()
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "instrument-diff")
	if err := errors.Join(err, os.Setenv("PWD", dir)); err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	c := &branchCheck{call: call, scratch: scratch}
	if c.base, err = branch.Open(ctx, dir, f.base, scratch); err != nil {
		return nil, fmt.Errorf("-base: %w", err)
	}
	c.takeArgs(call.Args)
	changed, err := c.selectChanged(ctx)
	if err != nil {
		return nil, err
	} else if len(changed) == 0 {
		return diff.Nothing("old", "new", "This branch changes no function that its base has."), nil
	}
	c.edited = c.base.EditedTests()
	if err := c.record(ctx, f.runsOfEach()); err != nil {
		return nil, err
	}
	comparison, _, err := f.compare(ctx, call, []string{"old", "new"}, scratch)
	if err != nil {
		return nil, err
	}
	comparison.Notes = append(comparison.Notes, fmt.Sprintf("The old side is commit %.12s, where this branch left %s.", c.base.Commit, f.base))
	say := func(into *[]string, what string, names []string) {
		if len(names) > 0 {
			*into = append(*into, what+": "+strings.Join(names, ", ")+".")
		}
	}
	say(&comparison.Notes, "Left out on both sides, since the branch changes what they do", c.edited)
	say(&comparison.Warnings, "Left out on both sides, since they fail in the base", c.failing)
	if len(comparison.Filters) == 0 && f.per == "" {
		say(&comparison.Warnings, "Changed, but not judged, since no test that ran calls them", slices.DeleteFunc(changed, func(name string) bool {
			return slices.ContainsFunc(comparison.Functions, func(r *diff.Row) bool { return r.Name == name })
		}))
	}
	return comparison, nil
}

func (f *diffFlags) runsOfEach() int {
	switch g := f.gates; {
	case f.runs > 0:
		return f.runs
	case g.MaxTime != nil || g.MaxCPU != nil || g.MaxP99 != nil:
		return 2 * diff.MinRuns
	}
	return diff.MinRuns
}

// takeArgs sets -skip aside, since the go command heeds only one, and names all packages if the user names none.
func (c *branchCheck) takeArgs(words []string) {
	packages := []string{"./..."}
	for ; len(words) > 0; words = words[1:] {
		name, value, joined := strings.Cut(strings.TrimLeft(words[0], "-"), "=")
		if !strings.HasPrefix(words[0], "-") {
			packages = nil
		} else if !joined && rewrite.TakesValue(name) && len(words) > 1 {
			value, words = words[1], words[1:]
			words[0] = "-" + name + "=" + value
		}
		if name == "skip" && strings.HasPrefix(words[0], "-") {
			c.skip = value
		} else {
			c.goArgs = append(c.goArgs, words[0])
		}
	}
	c.goArgs = append(packages, c.goArgs...)
}

// selectChanged writes the selector for both sides, which goes by names, since nothing has
// changed in the base. It returns the changed functions that the base has too.
func (c *branchCheck) selectChanged(ctx context.Context) (shared []string, _ error) {
	selector := filepath.Join(c.scratch, "changed.sel")
	plan := func(rules []byte, flags ...string) (*rewrite.Plan, error) {
		if err := os.WriteFile(selector, rules, 0o600); err != nil {
			return nil, err
		}
		selection := defineSelectionFlags(flag.NewFlagSet("diff", flag.ContinueOnError))
		selection.files = cli.List{selector}
		_, plan, err := selection.plan(ctx, rewrite.Test, slices.Concat(c.goArgs, flags))
		return plan, err
	}
	now, err := plan([]byte("changed " + c.base.Commit + "\n"))
	if err != nil {
		return nil, err
	}
	var names bytes.Buffer
	if _ = writeNames(&names, now.Functions); names.Len() == 0 { // a Buffer cannot fail
		return nil, nil
	}
	old, err := plan(names.Bytes(), "-overlay="+c.base.Overlay)
	if err != nil {
		return nil, fmt.Errorf("in the base: %w", err)
	}
	for _, f := range old.Functions {
		if f.Skipped == "" && !literalEnding.MatchString(f.Name) {
			shared = append(shared, f.Name)
		}
	}
	return shared, nil
}

// failedTest matches what "go test" prints for a top-level test that fails.
var failedTest = regexp.MustCompile(`(?m)^--- FAIL: ([\pL\pN_]+)`)

// record has the sides take turns, so that a change in the machine's speed hits both. A test that
// fails in the base, as one does whose testdata the branch has changed, is left out, and all begins again.
func (c *branchCheck) record(ctx context.Context, runs int) error {
	defer session.KeepLastRun()() // these logs are about to be removed
	for run := 0; run < runs; run++ {
		c.call.Warnf("recording the base and the branch, run %d of %d", run+1, runs)
		side := "the base"
		output, err := c.test(ctx, "old", "-overlay="+c.base.Overlay)
		known := len(c.failing)
		for _, match := range failedTest.FindAllSubmatch(output, -1) {
			if name := string(match[1]); err != nil && !slices.Contains(c.failing, name) {
				c.failing = append(c.failing, name)
			}
		}
		if len(c.failing) > known {
			run, err = -1, errors.Join(os.RemoveAll(filepath.Join(c.scratch, "old")), os.RemoveAll(filepath.Join(c.scratch, "new")))
		} else if err == nil {
			side = "the branch"
			output, err = c.test(ctx, "new")
		}
		if err != nil {
			_, _ = c.call.Stderr.Write(output)
			return fmt.Errorf("the tests of %s did not pass, so there is nothing to compare: %v", side, err)
		}
	}
	return nil
}

// test records one run of one side.
func (c *branchCheck) test(ctx context.Context, side string, flags ...string) ([]byte, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	skip := "^(" + strings.Join(slices.Concat(c.edited, c.failing), "|") + ")$"
	if c.skip != "" {
		skip += "|" + c.skip
	}
	// The user's flags come later, and so win. A fixed number of iterations makes counts exact.
	cmd := exec.CommandContext(ctx, self, slices.Concat([]string{
		"test", "-select", filepath.Join(c.scratch, "changed.sel"), "-log", filepath.Join(c.scratch, side, "run"),
		"-shadow", filepath.Join(c.scratch, "shadow-"+side),
		"-mode=time", "-runs=1", "-quiet", "-vet=off", "-bench=.", "-benchtime=20x", "-skip=" + skip,
	}, flags, c.goArgs, []string{"--"}, c.call.Rest)...)
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	err = child.Run(cmd)
	return output.Bytes(), err
}
