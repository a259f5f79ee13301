package parquet_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/need"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/tracetest"
	"github.com/instrument/instrument/internal/render/parquet"
	"github.com/instrument/instrument/internal/render/readback"
)

func analysisOf(t *testing.T, options views.Options, log *tracetest.Log) *engine.Analysis {
	t.Helper()
	analysis, err := engine.New(logs.Join(log), options)
	if err != nil {
		t.Fatal(err)
	}
	return analysis
}

func export(t *testing.T, folder string, log *tracetest.Log) (path string) {
	t.Helper()
	relative := parquet.PartitionPath(analysisOf(t, views.Options{}, log))
	if !filepath.IsLocal(relative) || strings.Count(filepath.ToSlash(relative), "/") != 2 {
		t.Fatalf("the path is %s", relative)
	}
	path = filepath.Join(folder, relative)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, readback.Export(t, parquet.Write, views.Options{}, log), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func logWith(calls int64) *tracetest.Log {
	log := tracetest.NewLog(1)
	g := log.Go(1, 0)
	for i := range calls {
		g.Call(i, i+1, "app.work")
	}
	return log
}

func query(t *testing.T, folder, sql string) string {
	t.Helper()
	need.Program(t, "duckdb")
	command := exec.Command("duckdb", "-list", "-noheader", "-c", "CREATE VIEW calls AS FROM '*/*/*.parquet'; "+sql)
	command.Dir = folder
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return strings.TrimSpace(string(out))
}

// The processes have one id and one start, as in containers, and differ in what their logs can say.
func TestAFolderOfUnlikeLogsIsOneTable(t *testing.T) {
	folder := t.TempDir()
	for i, host := range []string{"web1", "../a b+c/%41=é*", "", "timeless"} {
		log := logWith(2)
		if log.Info.Host, log.Info.Hooked = host, i == 0; host == "timeless" {
			log.Info.Start = time.Time{}
		}
		export(t, folder, log)
	}
	got := query(t, folder, `SELECT count(DISTINCT call_id) FROM calls;
		SELECT coalesce(host, '(none)'), day, count(wall_start), sum(running_ns) FROM calls GROUP BY ALL ORDER BY 1`)
	if want := "8\n(none)|2023-11-14|2|NULL\n../a b+c/%41=é*|2023-11-14|2|NULL\ntimeless|NULL|0|NULL\nweb1|2023-11-14|2|2"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

// This much text fills several row groups, and outgrows the dictionary in each.
func TestMessagesThatNeverRepeat(t *testing.T) {
	const calls = 40_000
	log, padding := tracetest.NewLog(1), strings.Repeat("x", 1000)
	g := log.Go(1, 0)
	for i := range int64(calls) {
		g.Enter(i, "app.work").Message(i, fmt.Sprint(i, padding)).Exit(i + 1)
	}
	folder := t.TempDir()
	export(t, folder, log)
	got := query(t, folder, `SELECT count(*) FROM calls WHERE message = start_ns || repeat('x', 1000);
		SELECT count(DISTINCT row_group_id) > 1 FROM parquet_metadata('*/*/*.parquet')`)
	if got != fmt.Sprint(2*calls, "\ntrue") {
		t.Errorf("got %s", got)
	}
}

func TestIsExported(t *testing.T) {
	running := func(calls int64) *tracetest.Log {
		log := logWith(calls)
		log.Info.Ended, log.Info.Live = false, true
		return log
	}
	for name, test := range map[string]struct {
		before, now *tracetest.Log
		options     views.Options
		want        bool
	}{
		"the same":              {logWith(2), logWith(2), views.Options{}, true},
		"an earlier snapshot":   {logWith(2), running(1), views.Options{}, true},
		"grown":                 {running(1), logWith(2), views.Options{}, false},
		"ended, with no more":   {running(2), logWith(2), views.Options{}, false},
		"its calls have run on": {running(2), running(2), views.Options{}, false},
		"a filter":              {logWith(2), logWith(2), views.Options{Filter: calls.Filter{Depth: 1}}, false},
		"-raw":                  {logWith(2), logWith(2), views.Options{Raw: true}, false},
	} {
		path := export(t, t.TempDir(), test.before)
		now := analysisOf(t, test.options, test.now)
		if got := parquet.IsExported(now, path); got != test.want || !strings.HasSuffix(path, parquet.PartitionPath(now)) {
			t.Errorf("%s: got %t for %s", name, got, path)
		}
		if err := os.Truncate(path, 100); err != nil || parquet.IsExported(now, path) {
			t.Errorf("%s: a part of the file counts as all; %v", name, err)
		}
	}
}
