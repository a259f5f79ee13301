package readback_test

import (
	"bytes"
	"cmp"
	"encoding/csv"
	stdjson "encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
	"github.com/instrument/instrument/internal/render/json"
	"github.com/instrument/instrument/internal/render/perfetto"
	"github.com/instrument/instrument/internal/render/pprof"
	"github.com/instrument/instrument/internal/render/readback"
	"github.com/instrument/instrument/internal/render/records"
)

func usageOf(u model.Usage) tracetest.Usage {
	return tracetest.Usage{
		Blind: !u.States.Measured, States: u.States.Time,
		Self:  trace.Allocations{Objects: u.SelfAllocs.Value, Bytes: u.SelfBytes.Value},
		Total: trace.Allocations{Objects: u.Allocs.Value, Bytes: u.Bytes.Value},
	}
}

// usageIn reads the fields of a record, or the arguments of a slice. What is no number is 0.
func usageIn(field func(key string) string) (u tracetest.Usage) {
	number := func(key string) int64 {
		n, _ := strconv.ParseInt(field(key), 10, 64)
		return n
	}
	for state := range model.StateCount {
		u.States[state] = number(state.String() + "_ns")
	}
	u.Self = trace.Allocations{Objects: number("self_allocs"), Bytes: number("self_bytes")}
	u.Total = trace.Allocations{Objects: number("allocs"), Bytes: number("bytes")}
	return u
}

func (t *trial) keptCalls() []*tracetest.Node {
	return slices.DeleteFunc(t.kept(), func(n *tracetest.Node) bool { return !n.IsCall() })
}

func TestUsageInJSON(t *testing.T) {
	forRandomLogs(t, 3, 1, func(t *trial) {
		saved := t.export(json.Write)
		report, err := model.ReadReport(bytes.NewReader(saved))
		t.check(err)
		again, err := stdjson.Marshal(report)
		t.check(err)
		var compact bytes.Buffer
		if t.check(stdjson.Compact(&compact, saved)); !bytes.Equal(compact.Bytes(), again) {
			t.Fatalf("saved again, the report is\n%s\nand not\n%s", again, &compact)
		}
		var got, want lines
		add := func(what string, u model.Usage, model *tracetest.Total) {
			got.add(what, usageOf(u))
			want.add(what, cmp.Or(model, &tracetest.Total{Usage: tracetest.Usage{Blind: true}}).Usage)
		}
		functions := tracetest.Totals(t.nodes)
		for _, f := range report.Functions {
			add(f.Name, f.Usage, functions[f.Name])
		}
		packages := tracetest.TotalsBy(t.nodes, func(s trace.Site) string { return cmp.Or(s.Package, "(scopes)") })
		for _, g := range report.Packages {
			add(g.Package, g.Usage, packages[g.Package])
		}
		owners := tracetest.TotalsBy(t.nodes, func(s trace.Site) string { return s.Project + "/" + s.Author })
		for _, g := range report.Owners {
			add(g.Project+"/"+g.Author, g.Usage, owners[g.Project+"/"+g.Author])
		}
		for _, g := range report.Goroutines {
			own := tracetest.Totals(slices.DeleteFunc(slices.Clone(t.nodes), func(n *tracetest.Node) bool { return n.PID != g.PID || n.Goroutine != g.ID }))
			for _, f := range g.Functions {
				add(fmt.Sprint(g.PID, g.ID, f.Name), f.Usage, own[f.Name])
			}
		}
		for _, e := range report.Edges {
			var edge tracetest.Total
			for _, n := range t.nodes {
				if n.IsCall() && n.Counts && n.Site.Name == e.Callee && cmp.Or(n.Parent, &tracetest.Node{}).Site.Name == e.Caller {
					edge.Usage.Add(n, n.Outermost)
				}
			}
			add(e.Caller+">"+e.Callee, e.Usage, &edge)
		}
		t.same(got, want)
	})
}

func TestUsageInRecords(t *testing.T) {
	forRandomLogs(t, 2, 1, func(t *trial) {
		var want, jsonl, table lines
		for _, n := range t.keptCalls() {
			want.add(n.PID, n.Goroutine, n.Start, n.Usage)
		}
		add := func(to *lines, field func(string) string) {
			u := usageIn(field)
			if u.Blind = field("allocs") == "" || field("allocs") == "null"; !strings.Contains(field("kind"), "message") {
				to.add(field("pid"), field("goroutine"), field("start_ns"), u)
			}
		}
		for line := range bytes.Lines(t.export(records.WriteJSONL)) {
			var record map[string]stdjson.RawMessage
			t.check(stdjson.Unmarshal(line, &record))
			add(&jsonl, func(key string) string { return string(record[key]) })
		}
		rows, err := csv.NewReader(bytes.NewReader(t.export(records.WriteCSV))).ReadAll()
		t.check(err)
		for _, row := range rows[1:] {
			add(&table, func(key string) string {
				if i := slices.Index(rows[0], key); i >= 0 {
					return row[i]
				}
				return ""
			})
		}
		t.sameInAnyOrder(jsonl, want)
		t.sameInAnyOrder(table, want)
	})
}

func TestUsageInPerfetto(t *testing.T) {
	forRandomLogs(t, 2, 1, func(t *trial) {
		var got, want lines
		for _, s := range readback.Perfetto(t, t.export(perfetto.Options{}.Write)) {
			if !s.Instant {
				got.add(s.PID, s.TID, s.Start, usageIn(func(key string) string { return s.Args[key] }))
			}
		}
		for _, n := range t.keptCalls() {
			u := n.Usage
			if u.Blind = false; u.States[trace.Running] == n.Self { // a call that only ran has no arguments for states
				u.States[trace.Running] = 0
			}
			want.add(n.PID, n.Goroutine, n.Start, u)
		}
		t.sameInAnyOrder(got, want)
	})
}

func TestUsageInPprof(t *testing.T) {
	forRandomLogs(t, 3, 1, func(t *trial) {
		p, err := profile.ParseData(t.export(pprof.Write))
		t.check(err)
		counted := slices.DeleteFunc(slices.Clone(t.nodes), func(n *tracetest.Node) bool { return !n.IsCall() || !n.Counts })
		known := len(counted) > 0 && !slices.ContainsFunc(counted, func(n *tracetest.Node) bool { return n.Usage.Blind })
		if (len(p.SampleType) > 2) != known || p.DefaultSampleType != "wall" || p.SampleType[1].Type != "wall" {
			t.Fatalf("got the types %v, with %s as the default", p.SampleType, p.DefaultSampleType)
		} else if !known {
			return
		}
		got, want := map[string]int64{}, map[string]int64{}
		for _, s := range p.Sample {
			for i, kind := range p.SampleType[2:] {
				if leaf := s.Location[0].Line[0].Function.Name; leaf != "(hidden)" && s.Value[2+i] != 0 {
					got[leaf+" "+kind.Type] += s.Value[2+i]
				}
				if kind.Type == "alloc_space" {
					got["all bytes"] += s.Value[2+i]
				}
			}
		}
		add := func(key string, n int64) {
			if n != 0 {
				want[key] += n
			}
		}
		for _, n := range t.keptCalls() {
			for state, time := range n.Usage.States {
				add(n.Site.Name+" "+trace.State(state).String(), time)
			}
			add(n.Site.Name+" wait", n.Self-n.Usage.States[trace.Running])
			add(n.Site.Name+" alloc_objects", n.Usage.Self.Objects)
			add(n.Site.Name+" alloc_space", n.Usage.Self.Bytes)
			if len(callers(n)) == 0 {
				add("all bytes", n.Usage.Total.Bytes)
			}
		}
		if got["all bytes"] == 0 {
			delete(got, "all bytes")
		}
		t.same(lines{fmt.Sprint(got)}, lines{fmt.Sprint(want)})
	})
}
