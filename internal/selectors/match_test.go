package selectors_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/selectors"
)

type (
	function = selectors.Function
	pkg      = selectors.Package
)

var build = []struct {
	pkg
	functions []function
}{
	{pkg{Path: "example.com/app", Name: "main", Yours: true}, []function{
		{Name: "main"}, {Name: "init.0"}, {Name: "init", Literal: ".func1"}, {Name: "table", Variable: true},
	}},
	{pkg{Path: "example.com/app/chart", Name: "chart", Yours: true}, []function{
		{Name: "Render", Author: "@ui"}, {Name: "Render", Literal: ".func1"}, {Name: "Render", Literal: ".func1.1"},
		{Receiver: "Axis", Pointer: true, Name: "Scale"}, {Receiver: "Axis", Name: "String"},
		{Name: "RenderPB", Generated: true}, {Name: "TestRender", Test: true},
	}},
	{pkg{Path: "example.com/app/chart/log", Name: "log", Yours: true}, []function{{Name: "Print"}}},
	{pkg{Path: "example.com/app/yaml.v3", Name: "yaml", Yours: true}, []function{{Name: "Load"}}},
	{pkg{Path: "github.com/redis/go-redis/v9", Name: "redis"}, []function{
		{Receiver: "Client", Pointer: true, Name: "Process"}, {Receiver: "Client", Name: "String"},
	}},
	{pkg{Path: "log", Name: "log", Standard: true}, []function{{Name: "Print"}}},
	{pkg{Path: "net/http", Name: "http", Standard: true}, []function{{Name: "Get"}, {Receiver: "Client", Pointer: true, Name: "Get"}}},
}

// decideAll returns the decisions by name, which lacks the start of long paths.
// It also checks that no package with a selected function goes unreached.
func decideAll(t testing.TB, s *selectors.Selector) (map[string]selectors.Decision, *selectors.Matcher) {
	var packages []pkg
	for _, p := range build {
		packages = append(packages, p.pkg)
	}
	m, decisions := s.Bind(packages), map[string]selectors.Decision{}
	for _, p := range build {
		for _, f := range p.functions {
			if m.Reaches(p.pkg) {
				decisions[shortName(p.pkg, f)] = m.Decide(p.pkg, f)
			} else if s.Bind(packages).Decide(p.pkg, f).Selected {
				t.Errorf("%s is selected, but its package is not reached", f.FullName(p.pkg))
			}
		}
	}
	return decisions, m
}

func shortName(p pkg, f function) string {
	return strings.NewReplacer("example.com/app/", "", "github.com/redis/go-redis/", "").Replace(f.FullName(p))
}

func selected(t *testing.T, s *selectors.Selector) string {
	decisions, _ := decideAll(t, s)
	var names []string
	for _, p := range build {
		for _, f := range p.functions {
			if name := shortName(p.pkg, f); decisions[name].Selected {
				names = append(names, name)
			}
		}
	}
	return strings.Join(names, " ")
}

func TestSelection(t *testing.T) {
	const scale, chart = "chart.(*Axis).Scale", "chart.Render chart.(*Axis).Scale chart.Axis.String"
	for text, want := range map[string]string{
		"Scale": scale, "Axis.Scale": scale, "chart.Axis.Scale": scale, "(*Axis).Scale": scale,
		"app/chart.(Axis).Scale": scale, "chart.(*).Scale": scale, "chart.Scale": "", "Scal": "", "pp/chart.Render": "",
		`/\(\*Axis\)\./ # why`: scale, "/app/chart.*[^#]Sca/": scale, "/(?i)SCALE$/#why": scale,

		// Pasted names.
		"example.com/app/chart.(*Axis[go.shape.struct { X []int }]).Scale":    scale,
		"example.com/app/chart.(*Axis[...]).Scale(0xc000012345, {0x1?, 0x2})": scale,
		"chart.(*Axis).Scale (inline)":                                        scale, "chart.(*Axis).Scale-fm": scale, "Scale()": scale,
		"example.com/app/yaml%2ev3.Load(...)": "yaml.v3.Load", "yaml.Load": "yaml.v3.Load",
		"chart.Render.func1": "chart.Render.func1", "chart.Render-range1": "chart.Render", "main.init.0": "main.init.0",

		"chart.*": chart, "example.com/app/chart/...": chart + " chart/log.Print", "log/...": "chart/log.Print",
		"*":                    "main.main main.init.0 " + chart + " chart/log.Print yaml.v3.Load",
		"example.com/app.main": "main.main",

		"init": "main.init.0 main.table", "*.init": "main.init.0 main.table", "main.table": "main.table",
		"init\n!table": "main.init.0", "main.init\n closures": "main.init.0 main.init.func1 main.table",

		// What wildcards pass over.
		"Render*": "chart.Render", "RenderPB": "chart.RenderPB", "TestRender": "chart.TestRender",
		"Render*\n generated": "chart.Render chart.RenderPB", "*Render\n tests": "chart.Render chart.TestRender",
		"Render\n closures":       "chart.Render chart.Render.func1 chart.Render.func1.1",
		"Render.func1\n closures": "chart.Render.func1 chart.Render.func1.1",

		// The last matching rule decides.
		"chart.*\n!*.String": "chart.Render " + scale, "!*.String\nchart.*": chart,
		"chart.*\n!Axis.*\nScale":                "chart.Render " + scale,
		"Render\n closures\n!Render":             "chart.Render.func1 chart.Render.func1.1",
		"Render\n closures\n!Render\n closures":  "",
		"RenderPB\nRender\n closures\n!chart.R*": "",

		// Dependencies need their import path.
		"Process": "", "redis.*": "", "http.Get": "", "*/http.Get": "", "/Process/": "",
		"net/http.Get": "net/http.Get", "net/...": "net/http.Get net/http.(*Client).Get", `/^net\/http\.Get/`: "net/http.Get",
		"github.com/redis/go-redis/v9.*\n!*.String": "v9.(*Client).Process",
		"log.*": "chart/log.Print", "std/log.*": "log.Print",
	} {
		if got := selected(t, parse(t, text)); got != want {
			t.Errorf("%q\n got: %s\nwant: %s", text, got, want)
		}
	}
}

func TestBuiltInSource(t *testing.T) {
	builtIn := selectors.Source{Name: "system", Text: "log.Print\nnet/http.Get\nos.Missing\n", BuiltIn: true}
	for text, want := range map[string]string{
		"!*\nmain":            "main.main log.Print net/http.Get",
		"main\n!net/http.Get": "main.main log.Print",
	} {
		s, err := selectors.Parse(builtIn, selectors.Source{Name: "a.sel", Text: text})
		if err != nil {
			t.Fatal(err)
		}
		if _, m := decideAll(t, s); selected(t, s) != want || len(m.Warnings()) > 0 {
			t.Errorf("%q: got %s with warnings %q, want %s", text, selected(t, s), m.Warnings(), want)
		}
	}
}

func TestReaches(t *testing.T) {
	for text, want := range map[string]string{
		"example.com/app/chart.Render\nnet/http.Get": "example.com/app/chart net/http ",
		"chart/log/...": "example.com/app/chart/log ",
	} {
		_, m := decideAll(t, parse(t, text))
		got := ""
		for _, p := range build {
			if m.Reaches(p.pkg) {
				got += p.Path + " "
			}
		}
		if got != want {
			t.Errorf("%q reaches %s, want %s", text, got, want)
		}
	}
}

func TestDecisions(t *testing.T) {
	decisions, _ := decideAll(t, parse(t, `Render
    closures
    enter "a"
    before draw "b"
[plot af1]
    colour #F80
    chart.Axis.*
        args
    !String
[io]
    chart/log.*
        color blue # why
    chart.*PB
    Test*
`, `Scale
    system
    exit "c"
`))
	for name, want := range map[string]string{
		"chart.Render":        "a.sel:1:1 chart (@ui)  false false a b",
		"chart.Render.func1":  "a.sel:1:1 chart ()  false false b",
		"chart.(*Axis).Scale": "b.sel:1:1 plot (af1) #ff8800 true true c",
		"chart/log.Print":     "a.sel:11:5 io () #0000ff false false",
		"chart.Axis.String":   "a.sel:9:5 excluded",
		"chart.RenderPB":      "a.sel:13:5 in a generated file",
		"chart.TestRender":    "a.sel:14:5 in a test file",
	} {
		d := decisions[name]
		got := fmt.Sprint(d.Rule.Pos, " ", d.Reason)
		if d.Selected {
			got += fmt.Sprintf("%s (%s) %s %v %v", d.Project, d.Author, d.Color, d.Args, d.System)
		}
		for _, m := range d.Messages {
			got += " " + m.Format
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestWarnings(t *testing.T) {
	for text, want := range map[string]string{
		"Render\n!String": "",
		"Rendr":           "1:1: Rendr matches nothing; did you mean chart.Render?",
		"chart.Rendr*":    "1:1: chart.Rendr* matches nothing; did you mean chart.Render or chart.RenderPB?",
		"chart.render":    "1:1: chart.render matches nothing; the letter case differs: did you mean chart.Render?",
		"/scale$/":        "1:1: /scale$/ matches nothing; the letter case differs: did you mean example.com/app/chart.(*Axis).Scale?",
		"chart.Scale":     "1:1: chart.Scale matches nothing; did you mean chart.(*Axis).Scale?",
		"Zzzzzzzz":        "1:1: Zzzzzzzz matches nothing",
		"!Strng":          "1:1: !Strng matches nothing; did you mean chart.Axis.String?",
		"chart":           "1:1: chart matches nothing, as it names a package; did you mean example.com/app/chart.*?",
		"app/chrat/...":   "1:1: app/chrat/... matches nothing; did you mean example.com/app/chart/...?",
		"http.Get":        "1:1: http.Get matches nothing, as a package that is not yours needs its whole import path; did you mean net/http.Get?",
		"net/http.Gett":   "1:1: net/http.Gett matches nothing; did you mean net/http.Get?",
		"database/sql.*":  "1:1: database/sql.* matches nothing; the build has no package database/sql",
		"log.Fatalln":     "1:1: log.Fatalln matches nothing; log means your package, and the standard one is std/log.Fatalln",
		"Render\nargs":    "2:1: args matches nothing; if it is meant as an option, indent it further than its rule",
		"Test*":           "1:1: Test* matches nothing but what wildcards pass over (in a test file): add the option tests below it",

		"Scale\n enter \"%d%% of %*d\", n": "2:8: the format takes 3 values but is given 1 (a percent sign is written %%)",
	} {
		_, m := decideAll(t, parse(t, text))
		if got := strings.TrimPrefix(m.Warnings().Error(), "a.sel:"); got != want {
			t.Errorf("%q\n got: %s\nwant: %s", text, got, want)
		}
	}
}

func TestMatchCall(t *testing.T) {
	decisions, m := decideAll(t, parse(t, "Scale\n before conn.Query \"a\"\n after retyr \"b\"\n after Qu* \"c\"\n"))
	got := ""
	for _, message := range decisions["chart.(*Axis).Scale"].Messages {
		for _, callee := range []string{"s.conn.Query", "myconn.Query", "retry"} {
			if m.MatchCall(message, callee) {
				got += message.Format + ":" + callee + " "
			}
		}
	}
	got += m.Warnings().Error()
	if want := "a:s.conn.Query c:s.conn.Query c:myconn.Query a.sel:3:8: after retyr matches no call in Scale; did you mean retry?"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
