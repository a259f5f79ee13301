package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/cmd/instrument/internal/session"
	"github.com/instrument/instrument/internal/rewrite"
)

// newSession builds for verb. The caller sets the session's command, and closes its builder.
func newSession(ctx context.Context, call *cli.Call, verb rewrite.Verb, building *buildFlags, recording *session.Flags) (*session.Session, error) {
	if err := recording.Check(); err != nil {
		return nil, err
	}
	rules := &ruleFlags{files: recording.Rules}
	if err := rules.load(call); err != nil {
		return nil, err
	}
	building.budget.needsExactCounts = building.budget.needsExactCounts || recording.OnlyCounts()
	typedIn := session.ProjectFolder()
	program, builder, err := building.open(ctx, call, verb)
	if err != nil {
		return nil, err
	}
	projects := slices.Compact([]string{typedIn, session.ProjectFolder(), program.Root()})
	return &session.Session{
		Flags: recording, Call: call, Tests: verb == rewrite.Test, Builder: builder, Projects: projects, Budget: building.budget.text,
		Recipe: building.recipe(call, verb, program), Adviser: rules.adviser(true),
	}, nil
}

// recipe must be called after -C has taken effect.
func (f *buildFlags) recipe(call *cli.Call, verb rewrite.Verb, program *rewrite.Program) session.Recipe {
	r := session.Recipe{Verb: "run", Build: slices.Clone(call.Args), System: f.system, Args: call.Rest}
	if verb == rewrite.Test {
		r.Verb = "test"
		// It takes all the words after it, so no flag could be added there.
		if i := slices.IndexFunc(r.Build, func(word string) bool { return word == "-args" || word == "--args" }); i >= 0 {
			r.Build, r.Args = r.Build[:i], slices.Concat(r.Build[i+1:], r.Args)
		}
	}
	if f.hooks != rewrite.UsualHooks {
		r.Build = append(r.Build, fmt.Sprint("-hooks=", f.hooks == rewrite.AlwaysHooks))
	}
	if f.budget.text == "off" {
		r.Build = append(r.Build, "-budget=off")
	}
	r.Dir, _ = os.Getwd() // the build would have failed without one
	files := []string(f.files)
	if len(files) == 0 {
		files = findSelector(program)
	}
	for _, path := range files {
		if !filepath.IsAbs(path) {
			path = filepath.Join(r.Dir, path)
		}
		r.Selectors = append(r.Selectors, path)
	}
	return r
}
