package selectors_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/selectors"
)

func TestNamesFromOptimisedBuilds(t *testing.T) {
	app, lib := pkg{Path: "example.com/app", Name: "main", Yours: true}, pkg{Path: "example.com/app/lib", Name: "lib", Yours: true}
	functions := map[pkg][]function{
		app: {
			{Name: "main"}, {Name: "main", Literal: ".func1"}, {Name: "table", Variable: true}, {Name: "init", Literal: ".func1"},
			{Name: "init.0"}, {Name: "init.0", Literal: ".func1"}, {Name: "init.0", Literal: ".func1.1"},
			{Name: "meter"}, {Name: "meter", Literal: ".func1"}, {Name: "meter", Literal: ".func1.1"},
			{Receiver: "Gate", Pointer: true, Name: "Wrap"}, {Receiver: "Gate", Pointer: true, Name: "Wrap", Literal: ".func1"},
		},
		lib: {{Name: "Map"}, {Name: "Map", Literal: ".func1"}, {Name: "Map", Literal: ".func2"}},
	}
	for rule, want := range map[string]string{
		"main.main.meter.func2":                     "main.meter.func1",
		"main.main.meter.func2.1":                   "main.meter.func1.1",
		"main.main.func1.meter.1":                   "main.meter.func1",
		"main.main.main.meter.func2.func3":          "main.meter.func1.1",
		"main.meter.meter.func1.func2":              "main.meter.func1.1",
		"main.main.(*Gate).Wrap.func3(0x1)":         "main.(*Gate).Wrap.func1",
		"main.(*Gate).Wrap.meter.func2":             "main.meter.func1",
		"main.init.meter.func2":                     "main.meter.func1",
		"main.init.0.init.0.func1.func2":            "main.init.0.func1.1",
		"main.main.meter.Map[...].func4-range1":     "lib.Map.func1 lib.Map.func2",
		"main.main.main-range1.meter.func2":         "main.meter.func1",
		"main.main.meter-range1":                    "main.meter",
		"main.glob..func1":                          "main.init.func1",
		"main.main.meter.func2\n\tclosures":         "main.meter.func1 main.meter.func1.1",
		"meter\n\tclosures\n!main.main.meter.func2": "main.meter main.meter.func1.1",
		"main.meter.func9":                          "",
		"main.mian.meter.func1":                     "",
		"main.main.meter":                           "",
	} {
		selector, err := selectors.Parse(selectors.Source{Name: "a.sel", Text: rule})
		if err != nil {
			t.Fatal(err)
		}
		decide := func(m *selectors.Matcher) (names []string) {
			for p, list := range functions {
				for _, f := range list {
					if m.Reaches(p) && m.Decide(p, f).Selected {
						names = append(names, shortName(p, f))
					}
				}
			}
			slices.Sort(names)
			return names
		}
		m := selector.Bind([]pkg{app, lib})
		got := decide(m)
		for again := m.Rebind(); again != nil; again = m.Rebind() {
			m, got = again, decide(again)
		}
		if strings.Join(got, " ") != want || (len(m.Warnings()) > 0) != (want == "") {
			t.Errorf("%q took %v, with the warnings %v; want %s", rule, got, m.Warnings(), want)
		}
	}
}
