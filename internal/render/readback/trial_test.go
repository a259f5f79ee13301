package readback_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/instrument/instrument/internal/analysis/filtertest"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
	"github.com/instrument/instrument/internal/render/readback"
)

func TestMain(m *testing.M) {
	// The same cases on every run, unless -rapid.seed says otherwise.
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// A trial is random logs under random filters, beside the naive model of them.
type trial struct {
	*rapid.T
	logs    []trace.Log
	options views.Options
	root    string // the full name that options.Roots stands for
	nodes   []*tracetest.Node
	rows    map[string]*tracetest.Total // the functions that have one, with their lost calls
	lost    map[string]int64
}

func forRandomLogs(t *testing.T, rounds int, tick int64, test func(*trial)) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		for range rounds {
			test(newTrial(t, tick))
		}
	})
}

func newTrial(r *rapid.T, tick int64) *trial {
	t := &trial{T: r, lost: map[string]int64{}}
	t.logs = tracetest.Random(r, tracetest.Shape{Processes: 3, Cost: true, Losses: true, Hooks: true, Tick: tick})
	options, filter := filtertest.Random(r, tick)
	if rapid.IntRange(0, 4).Draw(r, "-top") == 4 {
		options.Top = rapid.IntRange(1, 4).Draw(r, "top")
	}
	options.Sort = rapid.SampledFrom([]string{"total", "self", "calls", "name"}).Draw(r, "-sort")
	t.options, t.root, t.nodes = options, filter.Root, tracetest.Model(t.logs, filter)
	t.rows = tracetest.Totals(t.nodes)
	if len(filter.Goroutines) == 0 && filter.Root == "" && filter.From == 0 && filter.To == 0 {
		t.addLostCalls(filter)
	}
	maps.DeleteFunc(t.rows, func(_ string, total *tracetest.Total) bool { return !total.Shown })
	if options.Top > 0 {
		for _, name := range t.ranked(t.rows)[min(options.Top, len(t.rows)):] {
			delete(t.rows, name)
		}
		for _, n := range t.nodes {
			n.Kept = n.Kept && t.rows[n.Site.Name] != nil
		}
	}
	return t
}

func (t *trial) addLostCalls(filter tracetest.Filter) {
	for _, log := range t.logs {
		for i, totals := range log.Process().Totals {
			site := log.Process().Sites[i]
			if totals.Lost == 0 {
				continue
			}
			row := cmp.Or(t.rows[site.Name], &tracetest.Total{})
			row.Calls += totals.Lost
			row.Shown = row.Shown || filter.Min == 0 && filter.Depth == 0 && filter.Keep(site, site.Project+" ("+site.Author+") "+site.Name)
			t.rows[site.Name], t.lost[site.Name] = row, t.lost[site.Name]+totals.Lost
		}
	}
}

func (t *trial) ranked(rows map[string]*tracetest.Total) []string {
	key := func(name string) []int64 {
		row := rows[name]
		return map[string][]int64{"total": {row.Total, row.Self, row.Calls}, "self": {row.Self, row.Calls}, "calls": {row.Calls, row.Self}}[t.options.Sort]
	}
	return slices.SortedFunc(maps.Keys(rows), func(a, b string) int { return cmp.Or(slices.Compare(key(b), key(a)), strings.Compare(a, b)) })
}

func (t *trial) export(write readback.Writer) []byte {
	return readback.Export(t, write, t.options, t.logs...)
}

// kept returns the calls and messages that are shown.
func (t *trial) kept() []*tracetest.Node {
	return slices.DeleteFunc(slices.Clone(t.nodes), func(n *tracetest.Node) bool { return !n.Kept || n.Kind.IsNote() && n.Kind != trace.Message })
}

// callers returns the shown calls around n, outermost first.
func callers(n *tracetest.Node) []string {
	if n.Parent == nil {
		return nil
	}
	if !n.Parent.Kept {
		return callers(n.Parent)
	}
	return append(callers(n.Parent), n.Parent.Site.Name)
}

func (t *trial) check(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// lines is one side of a comparison.
type lines []string

func (l *lines) add(values ...any) { *l = append(*l, strings.TrimSpace(fmt.Sprintln(values...))) }

func (t *trial) same(got, want lines) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("under %v -top %d -sort %s, raw %t:\ngot\n%s\nwant\n%s",
			t.options.Flags(), t.options.Top, t.options.Sort, t.options.Raw, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func (t *trial) sameInAnyOrder(got, want lines) {
	t.Helper()
	slices.Sort(got)
	slices.Sort(want)
	t.same(got, want)
}
