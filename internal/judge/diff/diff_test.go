package diff

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
	"github.com/instrument/instrument/internal/render/json"
	"github.com/instrument/instrument/internal/table"
)

const millisecond = int64(1e6)

// A version is a program in which main calls app.Handle, which calls the others.
type version struct {
	runs                    int
	handle, query, validate int64 // milliseconds of self time; with 0, validate is not called
	queries                 int
	spoil                   func(run int, log *tracetest.Log)
}

var base = version{runs: 8, handle: 20, query: 10, queries: 10}

func (v version) with(change func(*version)) version {
	change(&v)
	return v
}

func (v version) logs() *logs.Set {
	var traces []trace.Log
	for run := range v.runs {
		log := tracetest.NewLog(run + 1)
		log.Info.Ended = true
		unit := millisecond + int64(run*37%11)*millisecond/500
		now := v.handle * unit
		g := log.Go(1, 0).Enter(0, "main.main").Enter(0, "app.Handle")
		call := func(name string, length int64) {
			g.Call(now, now+length*unit, name)
			now += length * unit
		}
		for range v.queries {
			call("store.Query", v.query)
		}
		if v.validate > 0 {
			call("app.validate", v.validate)
		}
		g.Exit(now).Exit(now + unit)
		if v.spoil != nil {
			v.spoil(run, log)
		}
		traces = append(traces, log)
	}
	return logs.Join(traces...)
}

func (v version) side(t *testing.T, name string, filter calls.Filter) *Side {
	side, err := FromLogs(t.Context(), name, v.logs(), views.Options{Filter: filter})
	if err != nil {
		t.Fatal(err)
	}
	return side
}

func (v version) saved(t *testing.T, options views.Options) []*model.Report {
	analysis, err := engine.New(v.logs(), options)
	var file bytes.Buffer
	if err != nil || json.Write(t.Context(), &file, analysis) != nil {
		t.Fatal(err)
	}
	report, err := model.ReadReport(&file)
	if err != nil {
		t.Fatal(err)
	}
	return []*model.Report{report}
}

var (
	timeGate  = Gates{MaxTime: new(Bound(0.1))}
	callsGate = Gates{MaxCalls: new(Bound(0.1))}
)

func spoiled(spoil func(*trace.Process)) version {
	return base.with(func(v *version) {
		v.spoil = func(run int, log *tracetest.Log) {
			if run == 3 {
				spoil(&log.Info)
			}
		}
	})
}

func TestGates(t *testing.T) {
	for name, c := range map[string]struct {
		after version
		gates Gates
		want  string
	}{
		"same":          {base, timeGate, "PASS -max-time +10%"},
		"faster":        {base.with(func(v *version) { v.query = 5 }), timeGate, "PASS"},
		"within bound":  {base.with(func(v *version) { v.handle = 21 }), timeGate, "PASS"},
		"callee slower": {base.with(func(v *version) { v.query = 15 }), timeGate, "FAIL store (ann) store.Query: self time 101ms -> 151ms (+50.0%, limit +10%)"},
		"caller slower": {base.with(func(v *version) { v.handle = 30 }), timeGate, "FAIL app (ann) app.Handle: self time"},
		"code moved":    {base.with(func(v *version) { v.handle, v.validate = 1, 19 }), timeGate, "PASS"},
		"code added": {base.with(func(v *version) { v.validate = 60 }), timeGate,
			"FAIL app (ann) app.validate: newly called, with self time 60.5ms, while the total of app.Handle went 121ms -> 182ms"},

		"calls at the bound": {base.with(func(v *version) { v.queries = 11 }), callsGate, "PASS"},
		"more calls": {base.with(func(v *version) { v.runs, v.queries = 1, 12 }), callsGate,
			"FAIL store (ann) store.Query: calls 10 -> 12 (+20.0%, limit +10%); see its caller app.Handle"},
		"new function": {base.with(func(v *version) { v.validate = 1 }), callsGate, "FAIL app (ann) app.validate: newly called"},

		"few runs":        {base.with(func(v *version) { v.runs = 3 }), timeGate, "-max-time cannot be judged. Too few runs to judge time: old has 8 and new has 3"},
		"damaged":         {spoiled(func(p *trace.Process) { p.Damaged = true }), callsGate, "-max-calls cannot be judged. Process 4 of new has a damaged log"},
		"killed":          {spoiled(func(p *trace.Process) { p.Ended = false }), callsGate, "-max-calls cannot be judged. Process 4 of new was killed"},
		"full, for time":  {spoiled(func(p *trace.Process) { p.Truncated = true }), timeGate, "-max-time cannot be judged. Process 4 of new lost events"},
		"full, for calls": {spoiled(func(p *trace.Process) { p.Truncated = true }), callsGate, "PASS"},
	} {
		saved, err := FromReports("old", base.saved(t, views.Options{}), calls.Filter{})
		if err != nil {
			t.Fatal(err)
		}
		for _, before := range []*Side{base.side(t, "old", calls.Filter{}), saved} {
			got := Compare(before, c.after.side(t, "new", calls.Filter{}), c.gates).Verdict()
			if len(got) != 1 || !strings.HasPrefix(got[0], c.want) {
				t.Errorf("%s\n got: %q\nwant: %s", name, got, c.want)
			}
		}
	}
}

func TestAnEmptyOrForeignSideNeverPasses(t *testing.T) {
	empty, foreign := tracetest.NewLog(1), tracetest.NewLog(1)
	empty.Info.Ended, foreign.Info.Ended = true, true
	foreign.Go(1, 0).Call(0, 1, "other.f")
	for want, log := range map[string]trace.Log{"holds no calls": empty, "no function in common": foreign} {
		side, err := FromLogs(t.Context(), "new", logs.Join(log), views.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got := Compare(base.side(t, "old", calls.Filter{}), side, callsGate).Undecided; len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}

func TestABaselineSideNeverPasses(t *testing.T) {
	log := tracetest.NewLog(1)
	log.Info.Ended, log.Info.Mode = true, "baseline"
	baseline, err := FromLogs(t.Context(), "bare", logs.Join(log), views.Options{})
	if err != nil {
		t.Fatal(err)
	}
	traced := base.side(t, "traced", calls.Filter{})
	for _, sides := range [][2]*Side{{traced, baseline}, {baseline, traced}, {baseline, baseline}} {
		for _, gates := range []Gates{callsGate, timeGate} {
			c := Compare(sides[0], sides[1], gates)
			if c.Document(Layout{}); len(c.Undecided) == 0 || !strings.Contains(c.Undecided[0], "baseline mode") {
				t.Errorf("got %q", c.Verdict())
			}
		}
	}
}

func TestLostEventsShortenCountsUnderARoot(t *testing.T) {
	filter := calls.Filter{Roots: []string{"app.Handle"}}
	full := spoiled(func(p *trace.Process) { p.Truncated = true })
	got := Compare(base.side(t, "old", filter), full.side(t, "new", filter), callsGate).Verdict()
	if !strings.HasPrefix(got[0], "-max-calls cannot be judged. Process 4 of new lost events, so its figures under -root app.Handle") {
		t.Errorf("got %q", got)
	}
}

func TestCallsTooNoisyToJudgeAreMentioned(t *testing.T) {
	noisy := base.with(func(v *version) {
		v.runs = 3
		v.spoil = func(run int, log *tracetest.Log) {
			for i := range int64(50 * min(run, 1)) {
				log.Go(uint64(2+i), 1).Call(0, 1, "store.Query")
			}
		}
	})
	c := Compare(base.side(t, "old", calls.Filter{}), noisy.side(t, "new", calls.Filter{}), callsGate)
	if got := strings.Join(c.Warnings, "\n"); !strings.Contains(got, "The number of calls of store.Query rose by more than +10%") {
		t.Errorf("got %q and %q", got, c.Verdict())
	}
}

func TestAFigureThatWasNotMeasuredIsAbsent(t *testing.T) {
	reports := base.with(func(v *version) { v.runs = 1 }).saved(t, views.Options{})
	for i := range reports[0].Owners {
		reports[0].Owners[i].Total = model.Figure{}
	}
	side, err := FromReports("side", reports, calls.Filter{})
	if err != nil {
		t.Fatal(err)
	}
	if owner := Compare(side, side, Gates{}).Owners[0]; owner.Total != nil || owner.Self == nil {
		t.Errorf("got total %v and self %v, want only a self time", owner.Total, owner.Self)
	}
}

func TestFilters(t *testing.T) {
	// In only some runs does a query take this long, yet all count.
	filter := calls.Filter{Min: 10100 * time.Microsecond, Projects: []string{"store"}}
	c := Compare(base.side(t, "old", filter), base.side(t, "new", filter), callsGate)
	if len(c.Functions) != 1 || slices.Min(c.Functions[0].Calls.after) != 10 || len(c.Owners) != 1 {
		t.Errorf("got %+v", c.Functions)
	}
	if _, err := FromReports("old", base.saved(t, views.Options{}), filter); err == nil {
		t.Error("-min was applied to a saved report")
	}
	for _, options := range []views.Options{{Top: 1}, {Filter: calls.Filter{Projects: []string{"store"}}}} {
		cut, err := FromReports("new", base.saved(t, options), calls.Filter{})
		if err != nil {
			t.Fatal(err)
		}
		if got := Compare(base.side(t, "old", calls.Filter{}), cut, callsGate).Undecided; len(got) == 0 {
			t.Errorf("a report saved with %+v passes", options)
		}
	}
}

func TestCountsThatVary(t *testing.T) {
	for _, c := range []struct {
		before, after []float64
		want          bool
	}{
		{[]float64{5}, []float64{6}, true},
		{[]float64{5, 7, 6, 5}, []float64{6, 7, 6, 7}, false},
		{[]float64{5, 7, 6, 5}, []float64{9, 8, 9, 9}, true},
		{[]float64{5, 5, 5, 5, 5, 5, 5, 6}, []float64{6, 7, 7, 7, 7, 7, 7, 7}, true},
	} {
		change := newChange(c.before, c.after)
		if change.judgeCount(10); change.Significant != c.want {
			t.Errorf("%v, then %v: got %v", c.before, c.after, change.Significant)
		}
	}
}

func TestANewOwnerMakesNoNewFunction(t *testing.T) {
	after := base.with(func(v *version) {
		v.spoil = func(_ int, log *tracetest.Log) { log.Info.Sites[log.Site("store.Query")].Author = "bob" }
	})
	if got := Compare(base.side(t, "old", calls.Filter{}), after.side(t, "new", calls.Filter{}), callsGate).Verdict(); got[0] != "PASS -max-calls +10%" {
		t.Errorf("got %q", got)
	}
}

func TestMarkdownKeepsNamesAsText(t *testing.T) {
	odd := base.with(func(v *version) {
		v.spoil = func(_ int, log *tracetest.Log) { log.Info.Sites[log.Site("store.Query")].Name = "`a`|<b>\n" }
	})
	var out strings.Builder
	if err := Compare(odd.side(t, "<old>", calls.Filter{}), odd.side(t, "new", calls.Filter{}), Gates{}).WriteMarkdown(&out, Layout{All: true}); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`Comparison of \<old> and`, "| `` `a`\\|<b>\\n `` |"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %s in:\n%s", want, &out)
		}
	}
}

func TestMarkdownFitsACommentAndMentionsNoOne(t *testing.T) {
	filter := calls.Filter{Authors: []string{"@org/backend", "@nobody"}}
	side := func(name string, calls int) *Side {
		log := tracetest.NewLog(1)
		log.Info.Ended = true
		g, now := log.Go(1, 0), int64(0)
		for i := range 600 {
			function := fmt.Sprint("api.handleRequestOfKind", i, strings.Repeat("é", 40_000*max(0, 1-i)))
			for range calls {
				g.Call(now, now+1, function)
				now++
			}
			log.Info.Sites[log.Site(function)].Author = "@org/backend"
		}
		s, err := FromLogs(t.Context(), name, logs.Join(log), views.Options{Filter: filter})
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
	c := Compare(side("@ann", 1), side("pull#12", 2), Gates{MaxCalls: new(Bound(0)), MaxTime: new(Bound(0))})
	var out strings.Builder
	if err := c.WriteMarkdown(&out, Layout{All: true}); err != nil {
		t.Fatal(err)
	}
	got := out.String()
	if prose := regexp.MustCompile("`[^`]*`|(?m)^#+ ").ReplaceAllString(got, ""); strings.ContainsAny(prose, "@#") {
		t.Errorf("a mention outside code:\n%.1000s", prose)
	}
	if len(got) > 65_536 || len(got) < 50_000 {
		t.Errorf("the comment has %d bytes", len(got))
	}
	shown := strings.Count(got, "`FAIL ")
	for _, want := range []string{fmt.Sprint(600-shown, " more failures did not fit"), "-max-time cannot be judged", "#### Owners"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q beside %d failures", want, shown)
		}
	}
}

func TestARiseTooSmallForTheRunFailsNoGate(t *testing.T) {
	// Each of the small functions takes so many microseconds, in a run of 683 ms.
	side := func(small int, length int64) *Side {
		var traces []trace.Log
		for run := range 8 {
			log := tracetest.NewLog(run + 1)
			log.Info.Ended = true
			g := log.Go(1, 0).Enter(0, "main.main")
			for i := range int64(small) {
				g.Call(i*millisecond, i*millisecond+length*1000+int64(run)*50, fmt.Sprint("app.small", i))
			}
			g.Exit(683 * millisecond)
			traces = append(traces, log)
		}
		s, err := FromLogs(t.Context(), "side", logs.Join(traces...), views.Options{})
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
	for _, c := range []struct {
		small      int
		negligible *Bound
		failures   int
	}{{1, nil, 0}, {1, new(Bound(0)), 1}, {30, nil, 12}} { // 18 rises of 37 µs fit in 683 µs
		got := Compare(side(c.small, 45), side(c.small, 82), Gates{MaxTime: new(Bound(0.1)), Negligible: c.negligible})
		if len(got.Failures) != c.failures || len(got.Notes) != min(1, c.small-c.failures) {
			t.Errorf("%+v: got %q and %q", c, got.Verdict(), got.Notes)
		}
	}
}

func TestOnlyWhatChangedHasARow(t *testing.T) {
	for _, c := range []struct {
		runs int
		want string
	}{{8, "2 other functions with no change beyond noise"}, {1, "2 other functions with the same calls, and too few runs"}} {
		before := base.with(func(v *version) { v.runs = c.runs })
		after := before.with(func(v *version) { v.query = 15 })
		functions := Compare(before.side(t, "old", calls.Filter{}), after.side(t, "new", calls.Filter{}), Gates{}).Document(Layout{}).Sections[0].Tables[0]
		if functions.Len() != 1 || !strings.HasPrefix(functions.Notes[0], c.want) || functions.Row(0).Cells[len(functions.Columns)-1].Text != "store.Query" {
			t.Errorf("%d runs: %d rows, and %q", c.runs, functions.Len(), functions.Notes)
		}
	}
}

func TestHeadline(t *testing.T) {
	once := base.with(func(v *version) { v.runs = 1 })
	for _, c := range []struct {
		before, after version
		want          string
	}{
		{base, base, "Nothing changed beyond noise."},
		{once, once, "Nothing changed beyond noise. With fewer than 4 runs a side, only"},
		{once, once.with(func(v *version) { v.query = 15 }), "Nothing changed beyond noise."},
		{once, once.with(func(v *version) { v.query = 60 }), "store.Query got slower"},
		{once.with(func(v *version) { v.query = 60 }), once, "Nothing got slower. store.Query got faster"},
		{base, base.with(func(v *version) { v.query, v.validate = 15, 1 }), "store.Query got slower: its self time went from 101ms to 151ms. Its owner is store (ann)."},
	} {
		document := Compare(c.before.side(t, "old", calls.Filter{}), c.after.side(t, "new", calls.Filter{}), Gates{}).Document(Layout{})
		if got := document.Sections[0].Tables[0].Answer; !strings.HasPrefix(got, c.want) {
			t.Errorf("the headline is %q, want %q", got, c.want)
		}
	}
}

func TestOneRunASideColoursOnlyWhatDoubled(t *testing.T) {
	once := base.with(func(v *version) { v.runs = 1 })
	c := Compare(once.side(t, "old", calls.Filter{}), once.with(func(v *version) { v.query = 60 }).side(t, "new", calls.Filter{}), Gates{})
	for _, row := range c.Functions {
		rose := row.Name == "store.Query"
		if cell := ratioCell(row.Self); (cell.Valid && !cell.Noise) != rose || (verdictCell(row).Text == "likely slower") != rose || row.Status != Same {
			t.Errorf("%s has %+v, and is %s", row.Name, cell, verdictCell(row).Text)
		}
	}
}

func TestAMissingAuthorIsNotPrinted(t *testing.T) {
	if got := (Failure{Name: "main.f", Project: "app", Reason: "slower"}).verdict().String(); got != "FAIL app main.f: slower" {
		t.Errorf("got %q", got)
	}
}

func TestProcessesSideBySideElapseOnce(t *testing.T) {
	together := version{runs: 3, handle: 20, spoil: func(_ int, log *tracetest.Log) {
		log.Info.Run, log.Info.Start, log.Info.Elapsed = "one", time.Unix(1, 0), 1000*millisecond
	}}
	doc := Compare(together.side(t, "old", calls.Filter{}), together.side(t, "new", calls.Filter{}), Gates{}).Document(Layout{})
	if want := (table.Fact{Label: "elapsed", Kind: table.Text, Value: table.String("1.00s -> 1.00s")}); !slices.Contains(doc.Facts, want) {
		t.Errorf("got %+v", doc.Facts)
	}
}
