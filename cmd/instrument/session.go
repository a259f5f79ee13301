package main

import (
	"context"
	"slices"

	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/cmd/instrument/internal/session"
	"github.com/instrument/instrument/rewrite"
)

// newSession builds for verb. The caller sets the session's command, and closes its builder.
func newSession(ctx context.Context, call *cli.Call, verb rewrite.Verb, building *buildFlags, recording *session.Flags) (*session.Session, error) {
	if err := recording.Check(); err != nil {
		return nil, err
	}
	typedIn := session.ProjectFolder()
	program, builder, err := building.open(ctx, call, verb)
	if err != nil {
		return nil, err
	}
	projects := slices.Compact([]string{typedIn, session.ProjectFolder(), program.Root()})
	return &session.Session{Flags: recording, Call: call, Tests: verb == rewrite.Test, Builder: builder, Projects: projects, Budget: building.budget.text}, nil
}
