package selectors_test

import (
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/selectors"
)

func TestKeywordsStillNameFunctions(t *testing.T) {
	p := pkg{Path: "example.com/app", Name: "app", Yours: true}
	for _, name := range []string{"implements", "reachable", "file", "changed", "depth"} {
		for _, tail := range []string{"", " # a comment", "#touching", " (inline)", "(0x1, 0x2)", "*", "\n    args"} {
			s := parse(t, name+tail)
			if s.Rules[0].Meaning != nil || !s.Bind([]pkg{p}).Decide(p, function{Name: name}).Selected {
				t.Errorf("%q does not select the function %s", name+tail, name)
			}
		}
	}
}

func TestMeanings(t *testing.T) {
	for text, want := range map[string]string{
		"implements\tshape.Set[int].Has # why": "shape.Set.Has",
		"! reachable (*Axis).Scale":            "(*Axis).Scale",
		"reachable /a b#/":                     "/a b#/",
		`file .\chart\axis.go`:                 "chart/axis.go",
		`file "my chart/*.go" # why`:           "my chart/*.go",
		`changed "fix#12"`:                     "fix#12",
		"changed HEAD@{1}^#why":                "HEAD@{1}^",
	} {
		rule := parse(t, text).Rules[0]
		if rule.Meaning.Argument != want || strings.Contains(rule.Text, "why") || !strings.HasPrefix(text, rule.Text) {
			t.Errorf("%q is the rule %q with the argument %q, want %q", text, rule.Text, rule.Meaning.Argument, want)
		}
	}
	for text, want := range map[string]string{
		"implements io.*":             "1:12: implements takes no wildcard",
		"implements io.Reader io.T":   "1:22: a rule is one name",
		"Implements io.Reader":        `1:1: unknown rule "Implements": write implements`,
		"changed: main":               `1:1: unknown rule "changed:": write changed`,
		"changed main HEAD":           `1:14: unexpected "HEAD"`,
		`changed ""`:                  "1:9: changed needs a commit",
		"file “a.go”":                 "1:6: “ is a curly quote",
		"file /src/a.go":              "1:6: the path starts at the module root",
		"f\n  depth 2":                "2:3: depth is an option of reachable alone",
		"reachable f\n  depth -1":     "2:9: depth takes a number",
		"reachable f\n  depth 1 2":    "2:9: depth takes a number",
		"reachable f\ndepth 1":        "2:1: depth is an option: put it below a rule",
		"!changed main\n  enter \"\"": "2:3: enter has no effect below an exclusion",
	} {
		if _, err := selectors.Parse(selectors.Source{Name: "a.sel", Text: text}); err == nil || !strings.HasPrefix(err.Error(), "a.sel:"+want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}

func TestFilePaths(t *testing.T) {
	paths := []string{"a.go", "aXgo", "chart/a.go", "chart/x/a.go"}
	for pattern, want := range map[string]string{
		"a.go": "a.go", "*.go": "a.go", "chart/*": "chart/a.go", "*/a.go": "chart/a.go",
		"chart/**": "chart/a.go chart/x/a.go", "**/a.go": "a.go chart/a.go chart/x/a.go",
	} {
		var got []string
		for _, path := range paths {
			if parse(t, "file "+pattern).Rules[0].Meaning.MatchFile(path) {
				got = append(got, path)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("file %s takes %v, want %s", pattern, got, want)
		}
	}
}

func TestWhatMeaningsPassOver(t *testing.T) {
	p := pkg{Path: "example.com/app", Name: "app", Yours: true}
	functions := []function{{Name: "f"}, {Name: "f", Literal: ".func1"}, {Name: "gen", Generated: true}, {Name: "test", Test: true}}
	for text, want := range map[string]string{
		"changed main":                       "f f.func1",
		"changed main\n tests\n generated":   "f f.func1 gen test",
		"reachable f":                        "f f.func1 gen",
		"file a.go":                          "f gen test",
		"file *.go":                          "f",
		"file *.go\n closures":               "f f.func1",
		"*\n closures\n tests\n!file *.go":   "",
		"*\n closures\n tests\n!reachable f": "",
	} {
		s := parse(t, text)
		m := s.Bind([]pkg{p})
		var got []string
		for _, f := range functions {
			if m.Found(s.Rules[len(s.Rules)-1], p, f, selectors.Evidence{}); m.Decide(p, f).Selected {
				got = append(got, f.Name+f.Literal)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q takes %v, want %s", text, got, want)
		}
	}
}
