package parquet_test

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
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
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
	"github.com/instrument/instrument/internal/render/parquet"
)

func analysisOf(t *testing.T, options views.Options, log trace.Log) *engine.Analysis {
	t.Helper()
	analysis, err := engine.New(logs.Join(log), options)
	if err != nil {
		t.Fatal(err)
	}
	return analysis
}

func folderAt(path string) parquet.Folder {
	return parquet.Folder{Path: path, Create: func(path string, write func(io.Writer) error) error {
		var data bytes.Buffer
		if err := write(&data); err != nil {
			return err
		}
		return os.WriteFile(path, data.Bytes(), 0o600)
	}}
}

func export(t *testing.T, folder string, options views.Options, log trace.Log) parquet.Result {
	t.Helper()
	result, err := folderAt(folder).Export(t.Context(), analysisOf(t, options, log))
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func filesIn(folder string) []string {
	paths, _ := filepath.Glob(filepath.Join(folder, "day=*", "host=*", "*.parquet"))
	return paths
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
		export(t, folder, views.Options{}, log)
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
	export(t, folder, views.Options{}, log)
	got := query(t, folder, `SELECT count(*) FROM calls WHERE message = start_ns || repeat('x', 1000);
		SELECT count(DISTINCT row_group_id) > 1 FROM parquet_metadata('*/*/*.parquet')`)
	if got != fmt.Sprint(2*calls, "\ntrue") {
		t.Errorf("got %s", got)
	}
}

func TestWhatIsExportedAgain(t *testing.T) {
	running := func(calls int64) *tracetest.Log {
		log := logWith(calls)
		log.Info.Ended, log.Info.Live = false, true
		return log
	}
	for name, test := range map[string]struct {
		before, now *tracetest.Log
		options     views.Options
		skipped     bool
	}{
		"the same":              {logWith(2), logWith(2), views.Options{}, true},
		"an earlier snapshot":   {logWith(2), running(1), views.Options{}, true},
		"grown":                 {running(1), logWith(2), views.Options{}, false},
		"ended, with no more":   {running(2), logWith(2), views.Options{}, false},
		"its calls have run on": {running(2), running(2), views.Options{}, false},
		"a filter":              {logWith(2), logWith(2), views.Options{Filter: calls.Filter{Depth: 1}}, false},
		"-raw":                  {logWith(2), logWith(2), views.Options{Raw: true}, false},
	} {
		folder := t.TempDir()
		export(t, folder, views.Options{}, test.before)
		got, files := export(t, folder, test.options, test.now), filesIn(folder)
		if got.Written == test.skipped || got.Replaced != got.Written || len(files) != 1 {
			t.Fatalf("%s: got %+v, and %v", name, got, files)
		}
		if err := os.Truncate(files[0], 100); err != nil {
			t.Fatal(err)
		}
		if _, err := folderAt(folder).Export(t.Context(), analysisOf(t, test.options, test.now)); err == nil {
			t.Errorf("%s: a part of a file is overwritten, or counts as all", name)
		}
	}
}

// testdata/released is what release f342eef made of the stored snapshot.log.
func TestPyArrowOpensAFolderBesideReleasedFiles(t *testing.T) {
	python := cmp.Or(os.Getenv("PYARROW_PYTHON"), "python3")
	if err := exec.Command(python, "-c", "import pyarrow").Run(); err != nil {
		need.Missing(t, fmt.Errorf("python3 with pyarrow: %w", err))
	}
	const script = `
import sys, pyarrow.dataset, pyarrow.parquet
for table in pyarrow.parquet.read_table(sys.argv[1]), pyarrow.dataset.dataset(sys.argv[1], partitioning="hive").to_table():
    hosts = table["host"].to_pylist()
    print(*(f"{host}:{hosts.count(host)}" for host in sorted(set(hosts))), len(table["running_ns"].drop_null()) < len(hosts))`
	for _, withReleased := range []bool{false, true} {
		folder, want := t.TempDir(), "web1:2 web2:2 True\n"
		if withReleased {
			if err := os.CopyFS(folder, os.DirFS(filepath.Join("testdata", "released"))); err != nil {
				t.Fatal(err)
			}
			want = "vm:" + query(t, folder, "SELECT count(*) FROM calls") + " " + want
		}
		for i, host := range []string{"web1", "web2"} {
			log := logWith(2)
			log.Info.Host, log.Info.Hooked, log.Info.Start = host, i == 0, time.Date(2040, 1, 1, 0, 0, 0, 0, time.UTC)
			export(t, folder, views.Options{}, log)
		}
		if err := folderAt(folder).Migrate(); err != nil {
			t.Fatal(err)
		}
		if got, err := exec.Command(python, "-c", script, folder).CombinedOutput(); err != nil || string(got) != want+want {
			t.Errorf("got %v and\n%s\nwant twice %s", err, got, want)
		}
		if got := query(t, folder, "SELECT count(*) FROM calls WHERE host LIKE 'web%'"); got != "4" {
			t.Errorf("DuckDB finds %s rows", got)
		}
	}
}

// Hosts that are upgraded one by one leave files of both kinds, in any order.
func TestEveryColumnOpensWhenANewFileSortsBeforeAReleasedOne(t *testing.T) {
	folder, log := t.TempDir(), logWith(2)
	if err := os.CopyFS(folder, os.DirFS(filepath.Join("testdata", "released"))); err != nil {
		t.Fatal(err)
	}
	want := query(t, folder, "SELECT count(*) + 2 FROM calls")
	log.Info.Host, log.Info.Start = "web1", time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	export(t, folder, views.Options{}, log)
	for range 2 {
		if err := folderAt(folder).Migrate(); err != nil {
			t.Fatal(err)
		}
		if got := query(t, folder, "SELECT count(DISTINCT calls) FROM calls"); got != want {
			t.Errorf("DuckDB finds %s rows, want %s", got, want)
		}
	}
}

// A window can begin with a call's exit, so that its piece of the call has no length.
func TestAWholeCallTakesThePlaceOfItsPiece(t *testing.T) {
	earlier, later, folder := tracetest.NewLog(1), tracetest.NewLog(1), t.TempDir()
	earlier.Go(1, 0).Call(100, 200, "app.work").Call(300, 400, "app.work").Call(500, 600, "app.work")
	later.Go(1, 0).Open(400, trace.Resume, later.Site("app.work")).Exit(400).Call(500, 600, "app.work").Call(700, 800, "app.work")
	later.Info.Unkept, later.Info.Totals[1].Calls = []trace.Interval{{To: 390}}, 4
	export(t, folder, views.Options{}, later)
	export(t, folder, views.Options{}, earlier)
	if got := query(t, folder, "SELECT list(start_ns ORDER BY start_ns), bool_or(partial) FROM calls"); got != "[100, 300, 500, 700]|false" {
		t.Errorf("got %s", got)
	}
}

func TestASlowCallAcrossTwoExportsIsKept(t *testing.T) {
	for name, options := range map[string]views.Options{
		"-min":     {Filter: calls.Filter{Min: 90}},
		"-slowest": {Filter: calls.Filter{Roots: []string{"serve"}}, Slowest: 5},
	} {
		earlier, later, folder := tracetest.NewLog(1), tracetest.NewLog(1), t.TempDir()
		earlier.Go(1, 0).Call(10, 110, "app.serve").Call(300, 400, "app.serve")
		earlier.Go(2, 0).Enter(350, "app.serve").Call(360, 370, "app.step").Close(400, trace.Cut)
		later.Go(1, 0).Call(300, 400, "app.serve")
		later.Go(2, 0).Enter(350, "app.serve").Call(360, 370, "app.step").Exit(900)
		later.Info.Unkept, later.Info.Totals[1].Calls = []trace.Interval{{To: 200}}, 9
		export(t, folder, options, earlier)
		export(t, folder, options, later)
		want := map[string]string{"-min": "[10, 300, 350]", "-slowest": "[10, 300, 350, 360]"}[name]
		if got := query(t, folder, "SELECT list(start_ns ORDER BY start_ns) FROM calls"); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestALaterWindowGoesBesideAReleasedFile(t *testing.T) {
	folder, whole, stored := t.TempDir(), t.TempDir(), filepath.Join("..", "..", "..", "testdata", "logs", "format2")
	if err := os.CopyFS(folder, os.DirFS(filepath.Join("testdata", "released"))); err != nil {
		t.Fatal(err)
	}
	first, later := filepath.Join(stored, "snapshot.log"), filepath.Join(stored, "snapshot-later.log")
	for to, paths := range map[string][]string{folder: {later}, whole: {first, later}} {
		set, err := logs.Open(paths...)
		if err != nil {
			t.Fatal(err)
		}
		export(t, to, views.Options{}, set.All()[0])
		set.Close()
	}
	const sql = "SELECT name, count(*), count(DISTINCT call_id) FROM calls GROUP BY name ORDER BY name"
	if got, want := query(t, folder, sql), query(t, whole, sql); got != want || len(filesIn(folder)) != 2 {
		t.Errorf("%v have\n%s\nand the two snapshots, read together,\n%s", filesIn(folder), got, want)
	}
}
