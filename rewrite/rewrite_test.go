package rewrite_test

import (
	"errors"
	"testing"

	"github.com/instrument/instrument/rewrite"
	"github.com/instrument/instrument/selectors"
)

func TestMistakesAndWarningsHaveTheirPositions(t *testing.T) {
	if _, err := rewrite.Load(t.Context(), rewrite.Config{Dir: "../testdata/chart", Verb: "test"}); err == nil {
		t.Error("a verb other than Run was taken")
	}
	program, err := rewrite.Load(t.Context(), rewrite.Config{Dir: "../testdata/chart", Verb: rewrite.Run})
	if err != nil {
		t.Fatal(err)
	}
	plan := func(text string) (*rewrite.Plan, error) {
		return program.Plan(t.Context(), rewrite.Selection{Sources: []selectors.Source{{Name: "a.sel", Text: text}}})
	}
	_, err = plan("BuildChart\n/(/\n")
	if mistakes, _ := errors.AsType[selectors.Diagnostics](err); len(mistakes) != 1 || mistakes[0].Pos.Line != 2 {
		t.Errorf("a bad expression gave %#v", err)
	}
	if made, err := plan("BuildChart\nMissing\n"); err != nil || len(made.Warnings) != 1 || made.Warnings[0].Pos.Line != 2 {
		t.Errorf("an unmatched rule gave %+v, %v", made, err)
	}
}
