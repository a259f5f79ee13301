package advise

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
)

const second = int64(1e9)

// threeLogs become the datasets 0 (baseline, 9s), 1 (two calls of f, 4s) and 2 (one, 2s).
func threeLogs() *logs.Set {
	short, long, baseline := tracetest.NewLog(1), tracetest.NewLog(2), tracetest.NewLog(3)
	short.Go(1, 0).Enter(0, "main.main").Call(0, second, "main.f").Exit(2 * second)
	long.Go(1, 0).Enter(0, "main.main").Call(0, second, "main.f").Call(second, 3*second, "main.f").Exit(4 * second)
	baseline.Info.Mode, baseline.Info.Elapsed = "baseline", 9*second
	return logs.Join(short, long, baseline)
}

func run(t *testing.T, logs *logs.Set, text string) *Result {
	t.Helper()
	result, err := Run(t.Context(), logs, Options{Sources: []Source{{"r.star", text}}, CommandLine: true})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestAccessors(t *testing.T) {
	for expression, want := range map[string]string{
		`run.dataset_count, run.dataset_count()`:                                         "(3, 3)",
		`run.get_metrics("CALLS", "n")`:                                                  "(3, 1)",
		`run.get_metrics("n")`:                                                           "(0,)",
		`run.get_metrics("CALLS", "SAMPLES")`:                                            "None",
		`[run.get_metrics_nth("CALLS", "n", n) for n in (-1, -2, -3)]`:                   "[(3, 1), (2, 2), None]",
		`[run.get_metrics_nth("CALLS", n) for n in (0, 1, 2, 3)]`:                        "[None, (3,), (2,), None]",
		`run.get_run_info("REAL_TIME", "MODE")`:                                          `(9.0, "baseline")`,
		`run.get_run_info("THREAD_COUNT", "PID")`:                                        "(1, 2)",
		`run.get_run_info_nth("REAL_TIME", run.get_metrics_nth("CALLS", "n", -2)[1])`:    "(2.0,)",
		`run.get_histogram("SELF_TIME", "n")`:                                            `([("main.f", 3.0), ("main.main", 1.0)], 1)`,
		`run.get_histogram_nth("TOTAL_TIME", -2)`:                                        `([("main.main", 2.0), ("main.f", 1.0)],)`,
		`[(f.name, f.calls, f.max, f.samples) for f in run.get_metrics("FUNCTIONS")[0]]`: `[("main.main", 1, 4.0, None), ("main.f", 2, 2.0, None)]`,
		`[(e.caller, e.calls, e.total) for e in run.get_metrics("CALLERS")[0]]`:          `[(None, 1, 4.0), ("main.main", 2, 3.0)]`,
		`run.get_metrics("GOROUTINES")[0][:1]`:                                           `[goroutine(allocs = None, bytes = None, cpu = None, end = 4.0, functions = [("main.main", 1, 4.0, 1.0), ("main.f", 2, 3.0, 3.0)], id = 1, origin = None, parent = 0, start = 0.0, system_time = None, traced = 4.0, wait = None)]`,
		`[(g[0] == g[0], g[0] == f[0], f[0] == g[0], type(g[0]), hasattr(g[0], "x")) for g, f in run.each("GOROUTINES", "FUNCTIONS")][0]`: `(True, False, False, "struct", False)`,
		`[(g.id, g.traced, g.functions[1]) for g in run.get_metrics("GOROUTINES")[0]]`:                                                    `[(1, 4.0, ("main.f", 2, 3.0, 3.0))]`,
		`[((f[0] + f[1]).name, f[0] + f[0] == f[0], g[0] + g[0] == g[0]) for f, g in run.each("FUNCTIONS", "GOROUTINES")]`:                `[("main.f", True, True)]`,
		`len({e: 1 for e in run.get_metrics("CALLERS")[0]})`:                                                                              "2",
		`run.get_metrics("LOCK_TIME"), run.get_histogram("BYTES"), run.get_metrics("FUNCTIONS")[0][0].states`:                             "(None, None, None)",
		`run.each("CALLS", "REAL_TIME")`:                        "[(3, 4.0)]",
		`duration(0.0015), count(1234.4, "call"), percent(0.5)`: `("1.50ms", "1,234 calls", "50%")`,
		`command("report", "-root", "a.(*T).f", "it's", 3)`:     `"instrument report -root 'a.(*T).f' 'it'\\''s' 3"`,
	} {
		r := run(t, threeLogs(), fmt.Sprintf("def rule_a(run):\n  advice(1, 'cpu', repr((%s)))", expression))
		if len(r.Advice) != 1 || r.Advice[0].Description != want {
			t.Errorf("%s\n got: %v %v\nwant: %s", expression, r.Advice, r.Errors, want)
		}
	}
}

func TestUnknownMetric(t *testing.T) {
	r := run(t, threeLogs(), "def rule_a(run):\n  for _ in range(3):\n    advice(1, 'io', str(run.get_metrics('calls')))")
	want := `r.star:3:40: unknown metric "calls" (the letter case differs from CALLS) gives None; the known ones are ACTIVE_TIME, ALLOCS, APPLICATION_TIME, BYTES, CALLERS, CALLS, `
	if len(r.Warnings) != 1 || !strings.HasPrefix(r.Warnings[0], want) || r.Advice[0].Description != "None" || len(r.Errors) > 0 {
		t.Errorf("got %+v", r)
	}
}

func TestAFaultyRuleStopsOnlyItself(t *testing.T) {
	for _, c := range []struct{ body, want string }{
		{"  advice(1, 'io', 'early')\n  1 // 0", "r.star:5:5: rule_b: floored division by zero"},
		{"  while True:\n    pass", "r.star:3:1: rule_b: stopped after 20008000 operations"},
		{"  while True:\n    advice(1, 'io', 'again')", "r.star:5:11: rule_b: stopped after 1000 pieces of advice"},
		{"  list(range(1 << 40))", "r.star:4:13: rule_b: range: 1099511627776 numbers"},
		{"  rule_b(run)", "r.star:4:3: rule_b: function rule_b called recursively"},
		{"  if run\n    pass", "r.star:4:9: got newline, want ':'"},
		{"  advice(1, 'io',\n", "r.star:4:18: got outdent"},
		{"  advice(1, “io”)", "r.star:4:13: unexpected input character '“'; the line has a curly quote"},
		{"  open('out.txt', 'w')", "r.star:4:3: undefined: open"},
		{"  run.get_metric('CALLS')", "r.star:4:6: rule_b: module has no .get_metric field or method (did you mean .get_metrics?)"},
		{"  run.get_metrics_nth('CALLS')", "r.star:4:22: rule_b: get_metrics_nth: the last argument must be a whole number"},
		{"  run.get_metrics('FUNCTIONS')[0].clear()", "r.star:4:40: rule_b: clear: cannot clear frozen list"},
		{"  advice(101, 'io', 'x')", "r.star:4:9: rule_b: advice: the index is 101"},
		{"  advice(1, 'disk', 'x')", `r.star:4:9: rule_b: advice: unknown class "disk"`},
	} {
		r := run(t, threeLogs(), "def rule_a(run):\n  advice(1, 'io', 'a')\ndef rule_b(run):\n"+c.body+"\ndef rule_c(run):\n  advice(2, 'io', 'c', measurement = None)\n")
		if len(r.Errors) != 1 || !strings.HasPrefix(r.Errors[0], c.want) {
			t.Errorf("%s\n got: %q\nwant: %s", c.body, r.Errors, c.want)
		}
		if want := []Advice{{Index: 2, Class: "io", Description: "c", Rule: "c"}, {Index: 1, Class: "io", Description: "a", Rule: "a"}}; !reflect.DeepEqual(r.Advice, want) {
			t.Errorf("%s: the other rules gave %v", c.body, r.Advice)
		}
	}
}

func TestRulesCannotLoadFiles(t *testing.T) {
	r := run(t, threeLogs(), `load("advise.go", "x")`)
	if len(r.Errors) != 1 || !strings.HasPrefix(r.Errors[0], "r.star:1:") || !strings.HasSuffix(r.Errors[0], "rules cannot read other files") {
		t.Errorf("got %q", r.Errors)
	}
}

func TestNULDoesNotEndTheFile(t *testing.T) {
	r := run(t, threeLogs(), "def rule_a(run): pass\n\x00\ndef rule_b(run): pass")
	if len(r.Errors) != 1 || !strings.HasPrefix(r.Errors[0], "r.star:2:1: a NUL") {
		t.Errorf("got %q", r.Errors)
	}
}

func TestHideArguments(t *testing.T) {
	for typed, want := range map[string]string{
		"run . secret":                   ". FLAGS...",
		"run a.go b.go -hooks=false":     "a.go b.go -hooks=false",
		"run -ldflags=-X=secret -race .": "guessed -race FLAGS...",
		"test ./a ./b":                   "./a ./b",
		"test ./a ./b -dsn secret -race": "./a ./b -race FLAGS...",
	} {
		words := strings.Fields(typed)
		l := Launch{Verb: words[0], Build: words[1:]}
		if l.hideArguments([]string{"guessed"}); strings.Join(l.Build, " ") != want {
			t.Errorf("%s: got %q, want %s", typed, l.Build, want)
		}
	}
}

func TestRerun(t *testing.T) {
	for want, args := range map[string][]string{
		"instrument run example.com/cmd/plot -select a.sel -mode time -- -o 'a b'":  {"/tmp/plot", "-o", "a b"},
		"instrument test example.com/store -select a.sel -mode time -- -test.run=X": {"/tmp/store.test", "-test.paniconexit0", "-test.timeout=10m0s", "-test.run=X"},
	} {
		log := tracetest.NewLog(1)
		log.Info.Args, log.Info.Build.Selectors = args, []string{"a.sel"}
		g := log.Go(1, 0)
		g.Open(0, trace.Enter, log.Describe(trace.Site{Name: "main.f", Package: "main", File: "example.com/cmd/plot/f.go"}))
		g.Open(0, trace.Enter, log.Describe(trace.Site{Name: "example.com/store.g", File: "example.com/store/g.go"})).Exit(1).Exit(2)
		r := run(t, logs.Join(log), "def rule_a(run): advice(1, 'io', run.rerun(0, '-mode', 'time'))")
		if got := r.Advice[0].Description; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzRules(f *testing.F) {
	f.Add("def rule_a(run):\n  advice(1, 'io', str(run.dataset_count()))\nX = (\ndef rule_b(run):\n\tif y\n")
	f.Add("\"\"\"\ndef f():\r  x\r")
	f.Fuzz(func(t *testing.T, text string) {
		program, mistakes := compile(Source{"r.star", text}, new(interpreter).predeclared())
		if program == nil && len(mistakes) == 0 {
			t.Error("no program, and no reason")
		}
	})
}

func TestRunawayRecursionIsNotCalledAWait(t *testing.T) {
	log := tracetest.NewLog(1)
	log.Go(1, 0).Call(0, second, "main.f")
	frames := slices.Repeat([]trace.Frame{{Site: log.Site("main.f")}}, 100_000)
	log.Info.Ended, log.Open = false, []trace.Stack{{Goroutine: trace.Goroutine{ID: 1}, Frames: frames}}
	result, err := Run(t.Context(), logs.Join(log), Options{Sources: BuiltIn()})
	if err != nil || len(result.Advice) == 0 || !strings.HasPrefix(result.Advice[0].Description, "main.f is 100,000 calls deep") {
		t.Errorf("got %+v, %v", result, err)
	}
}
