package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/need"
)

// A queryEngine runs SQL in a folder, and returns rows of fields with tabs between them.
type queryEngine func(dir, sql string) []string

func duckDB(t *testing.T) queryEngine {
	need.Program(t, "duckdb")
	return func(dir, sql string) []string {
		command := exec.Command("duckdb", "-bail", "-list", "-noheader", "-separator", "\t", "-c", sql)
		command.Dir = dir
		return strings.Split(strings.TrimSpace(string(outputOf(t, command))), "\n")
	}
}

func TestTheManualsQueriesOnDuckDB(t *testing.T) {
	t.Parallel()
	engine, logs, shop := duckDB(t), t.TempDir(), buildSample(t, "pool", "-select", "pool.sel")
	for range 2 {
		outputOf(t, recorded(logs, shop))
	}
	checkQueries(t, engine, "CREATE VIEW", logs)
}

// checkQueries runs the SQL of the manual as it stands, and compares each answer with report's.
func checkQueries(t *testing.T, engine queryEngine, setUp, logs string) {
	page, err := os.ReadFile(filepath.Join("..", "..", "docs", "fleets.md"))
	must(t, err)
	dir, view := t.TempDir(), regexp.MustCompile("(?m)^"+setUp+" .*").Find(page)
	outputOf(t, exec.Command("instrument", "report", logs, "-format", "parquet", "-o", filepath.Join(dir, "lake")+"/"))
	var answers [][]string
	for _, query := range regexp.MustCompile("(?ms)^```sql\n(.*?)^```").FindAllSubmatch(page, -1) {
		answers = append(answers, engine(dir, fmt.Sprintf("%s\n%s", view, query[1])))
	}
	if len(answers) != 3 {
		t.Fatalf("the manual has %d queries, and this test knows three", len(answers))
	}
	report := func(flags ...string) *model.Report { return jsonReport(t, append(flags, logs)...) }
	row := func(fields ...any) string {
		return strings.ReplaceAll(strings.TrimSpace(fmt.Sprintln(fields...)), " ", "\t")
	}
	same := func(what string, got, want []string) {
		if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Errorf("%s: the query gives\n%s\nand report\n%s", what, strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	}
	whole, hosts := report(), map[string]bool{}

	var latencies []string
	for _, p := range whole.Processes {
		if hosts[p.Host] {
			continue
		}
		hosts[p.Host] = true
		// Of up to 200 calls, the fastest in this band is the 99th percentile by nearest rank.
		for _, group := range report("-host", p.Host, "-view", "transactions", "-root", "ServeHTTP", "-by", "message", "-band", "p98.5").Transactions.Groups {
			latencies = append(latencies, row(group.Message, p.Host, group.Count, group.Bands[len(group.Bands)-1].Min))
		}
	}
	same("p99", answers[0], latencies)

	var allocations []string
	for _, f := range whole.Functions {
		allocations = append(allocations, row(f.Name, f.Calls.Value, f.Self.Value, f.SelfAllocs.Value, f.SelfBytes.Value))
		// Every sales report is a slow request, so all of its time is in the second answer.
		if s := f.States.Time; strings.HasSuffix(f.Name, "sumUpSales") {
			waits := row(f.Name, s[model.Running], s[model.Runnable], s[model.Channel], s[model.Lock], s[model.Sync],
				s[model.Sleep], s[model.Network], s[model.Syscall], s[model.GC])
			same("waits", slices.DeleteFunc(slices.Clone(answers[1]), func(line string) bool { return !strings.HasPrefix(line, f.Name) }), []string{waits})
		}
	}
	same("allocations", answers[2], allocations)
	if len(answers[1]) < 2 || len(allocations) != 3 {
		t.Errorf("the waits are %q, and the allocations %q", answers[1], allocations)
	}

	counts := engine(dir, fmt.Sprintf("%s\nSELECT count(*) - count(DISTINCT call_id), count(DISTINCT host), count(DISTINCT day) > 0, "+
		"bool_and(floor(extract(second FROM wall_start)) = floor(unix_ns %% 60000000000 / 1e9)) FROM calls;", view))
	same("repeated ids, hosts, days, and whether the clocks agree", counts, []string{row(0, len(hosts), true, true)})
}
