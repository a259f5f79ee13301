package selectors_test

import (
	"errors"
	"testing"

	"github.com/instrument/instrument/selectors"
)

func TestMistakesHavePlaces(t *testing.T) {
	_, err := selectors.Parse(selectors.Source{Name: "a.sel", Text: "Render\n  colr red\n"}, selectors.Source{Name: "b.sel", Text: "[]\n"})
	mistakes, _ := errors.AsType[selectors.Diagnostics](err)
	if len(mistakes) != 2 || mistakes[0].Pos != (selectors.Position{File: "a.sel", Line: 2, Column: 3}) || mistakes[1].Pos.File != "b.sel" {
		t.Errorf("got %#v, want a mistake in each file", err)
	}
}

// No calls are shown to this matcher, so it cannot know that an option finds none.
func TestNoWarningAboutCalls(t *testing.T) {
	selector, err := selectors.Parse(selectors.Source{Name: "a.sel", Text: "Render\n  before draw \"x\"\n"})
	if err != nil {
		t.Fatal(err)
	}
	chart := selectors.Package{Path: "chart", Name: "chart", Yours: true}
	matcher := selector.Bind([]selectors.Package{chart})
	if decision := matcher.Decide(chart, selectors.Function{Name: "Render"}); !decision.Selected || len(matcher.Warnings()) > 0 {
		t.Errorf("got %+v, with the warnings %v", decision, matcher.Warnings())
	}
}
