//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/views"
)

// A round of an incident takes 48 bytes, and this log has room for about 1.4 MB of events.
var keepSlow = []string{"INSTRUMENT_KEEP=slow", "INSTRUMENT_LIMIT=2MB", "GOMAXPROCS=2"}

// recordIncidents returns the least that each request took.
func recordIncidents(t *testing.T, program string, incidents ...string) (r *recording, least []int64) {
	t.Helper()
	r = prepareRecording(t, slices.Concat(keepSlow, []string{program, "incidents"}, incidents)...)
	if err := r.Run(); (err != nil) != slices.Contains(incidents, "kill") || r.stderr.Len() > 0 || r.logSize() > 2e6 {
		t.Fatalf("%v: %v, %d bytes\n%s", incidents, err, r.logSize(), &r.stderr)
	}
	for word := range strings.FieldsSeq(r.stdout.String()) {
		nanos, _ := strconv.ParseInt(word, 10, 64)
		least = append(least, nanos)
	}
	return r, least
}

// wholeRequests returns those in the log, slowest first, each with the calls of leaf that were made meanwhile.
func (r *recording) wholeRequests() (requests []model.Transaction, leaves []int64) {
	r.t.Helper()
	report := r.report(views.Options{Raw: true, Slowest: 20, Filter: calls.Filter{Roots: []string{"request"}}})
	if report.Processes[0].Damaged {
		r.t.Errorf("the log is called damaged: %q", report.Warnings)
	}
	for _, request := range report.Transactions.Slowest {
		during := calls.Filter{From: time.Duration(request.Start), To: time.Duration(request.End)}
		leaves = append(leaves, r.report(views.Options{Filter: during}).function("leaf").Calls.Value)
	}
	return report.Transactions.Slowest, leaves
}

func testSlowCallsKept(t *testing.T, program string) {
	for _, ending := range []string{"end", "kill"} {
		r, _ := recordIncidents(t, program, "1000,30", "1000,25", "1000,40", ending)
		report := r.report(views.Options{})
		report.wantCalls(map[string]int64{"request": 3, "compact": 3, "leaf": 4 * (4*50_000 + 3*1000)})
		report.wantWarning("It has every slow call whole (3).")
		if _, leaves := r.wholeRequests(); !slices.Equal(leaves, []int64{4000, 4000, 4000}) {
			t.Errorf("%s: the requests are kept with %d calls of leaf, want 4000 each", ending, leaves)
		}
		if f := report.function("main"); f.Partial != 4 || f.Min.Measured {
			t.Errorf("%s: main is cut at every edge, but has %+v", ending, f)
		}
		// A sleep starts just after its timer is set, and ends when that is due. Any delay is another wait.
		if f := report.function("compact"); f.States.Time[model.Sleep] < 80e6 || f.States.Time[model.Sleep] > 96e6 || f.Self.Value < 95e6 {
			t.Errorf("%s: compact has %+v", ending, f)
		}
	}

	r, finish := startRecording(t, slices.Concat(keepSlow, []string{program, "incidents", "1000,30", "end", "wait"})...)
	for range 3 {
		report := r.report(views.Options{})
		if f := report.function("request"); report.Processes[0].Damaged || f.Lost+f.Partial > 0 || f.Max.Value < 30e6 {
			t.Errorf("in a live log request has %+v, %q", f, report.Warnings)
		}
	}
	finish()

	report := record(t, slices.Concat(keepSlow, []string{program, "work", "2", "50000"})...).report(views.Options{})
	report.wantWarning("No function that was called has the selector option slow")
}

func testLeastSlowGoesFirst(t *testing.T, program string) {
	r, least := recordIncidents(t, program, "8000,30", "8000,200", "8000,20", "8000,100", "8000,40", "end")
	slices.Sort(least)
	requests, leaves := r.wholeRequests()
	if !slices.Equal(leaves, []int64{32_000, 32_000}) || requests[0].Duration < least[4]*99/100 || requests[1].Duration < least[3]*99/100 {
		t.Errorf("of requests that took %d ns the log has %+v, with %d calls of leaf", least, requests, leaves)
	}
	r.report(views.Options{}).wantWarning("Of 5 slow calls it has at least 2 whole. 3 gave way to slower ones")
}

func testCallsThatOutlastTheRing(t *testing.T, program string) {
	// The first two leave a ring that is too short for the third.
	r, _ := recordIncidents(t, program, "7000,20", "7000,20", "15000,400", "end")
	if _, leaves := r.wholeRequests(); !slices.Contains(leaves, 60_000) {
		t.Errorf("the requests are kept with %d calls of leaf", leaves)
	}

	r, _ = recordIncidents(t, program, "1000,30", "200000,20", "end")
	if _, leaves := r.wholeRequests(); !slices.Equal(leaves, []int64{4000}) {
		t.Errorf("beside a request that is too long, the log has requests with %d calls of leaf", leaves)
	}
	report := r.report(views.Options{})
	report.wantWarning("1 outlasted the room in the log")
	if f := report.function("request"); f.Calls.Value != 2 || f.Partial == 0 {
		t.Errorf("request has %+v", f)
	}
}

func testDamageAmongIslands(t *testing.T, program string) {
	r, _ := recordIncidents(t, program, "1000,30", "end")
	log, _ := os.ReadFile(r.logs()[0])
	clear(log[len(log)-100e3:])
	if err := os.WriteFile(r.logs()[0], log, 0o600); err != nil {
		t.Fatal(err)
	}
	r.report(views.Options{}).wantWarning("The log is damaged")
}

var everyWayToRecord = []string{
	"INSTRUMENT_MODE=trace", "INSTRUMENT_MODE=time", "INSTRUMENT_MODE=count", "INSTRUMENT_MODE=baseline",
	"INSTRUMENT_KEEP=slow", "INSTRUMENT_SAMPLE=1000",
}

func testTruncatedLog(t *testing.T, program string) {
	for _, setting := range everyWayToRecord {
		for _, size := range []int64{0, 4096} {
			r, finish := startRecording(t, setting, "INSTRUMENT_LIMIT=4MB", program, "everything")
			if err := os.Truncate(r.logs()[0], size); err != nil {
				t.Fatal(err)
			}
			finish()
			if said := r.stderr.String(); strings.Count(said, "\n") != 1 || !strings.Contains(said, "was truncated") {
				t.Errorf("%s, cut to %d: the program said %q", setting, size, said)
			}
			if size == 0 && r.logSize() != 0 {
				t.Errorf("%s: the log has grown again, to %d bytes", setting, r.logSize())
			}
		}
	}

	// The other logs of a run must not pass for all of it.
	r, finish := startRecording(t, "INSTRUMENT_RUN=one", program, "everything")
	if err := os.Truncate(r.logs()[0], 0); err != nil {
		t.Fatal(err)
	}
	finish()
	wantCommand(t, 1, "the log was truncated", "diff", r.folder, r.folder, "-max-calls", "+0%")
}

// A hole reads as zeros with no fault, so the recorder goes on with whatever it then finds.
func testPagesTurnToZeros(t *testing.T, program string) {
	const pageSize, keepSize, punchHole = 4096, 1, 2
	random := rand.New(rand.NewPCG(1, 2))
	for _, setting := range everyWayToRecord {
		r, finish := startRecording(t, setting, "INSTRUMENT_LIMIT=1MB", program, "everything")
		log, err := os.OpenFile(r.logs()[0], os.O_RDWR, 0)
		if err != nil {
			t.Fatal(err)
		}
		for range 100 {
			from := pageSize * (1 + random.Int64N(r.logSize()/pageSize/4+1))
			if err = syscall.Fallocate(int(log.Fd()), keepSize|punchHole, from, pageSize<<random.IntN(8)); err != nil {
				break
			}
			time.Sleep(200 * time.Microsecond)
		}
		_ = log.Close()
		if finish(); err != nil {
			t.Skipf("this file system makes no holes: %v", err)
		}
	}
}

func testOldLogsDeleted(t *testing.T, program string) {
	live, finish := startRecording(t, program, "hang", "1")
	defer finish()
	prefix := "INSTRUMENT_LOG=" + filepath.Join(live.folder, "p")
	log, _ := os.ReadFile(record(t, program, "arguments").logs()[0])
	for name, content := range map[string][]byte{
		"p_1.log": []byte("the user's own"), "p_2.log": nil, "p_3.log.1": log, "p_x.log": log, "p_4_5.log": log, "pp_6.log": log, "q_7.log": log,
		"p_20260301.log": log,
	} {
		if err := os.WriteFile(filepath.Join(live.folder, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink("q_7.log", filepath.Join(live.folder, "p_8.log")); err != nil {
		t.Fatal(err)
	}
	// A snapshot is spared under the log's own name too, and so is a log whose lock is another file's.
	other, finishOther := startRecording(t, program, "hang", "1")
	wantCommand(t, 0, "", "ctl", other.logs()[0], "snapshot", "-o", filepath.Join(live.folder, filepath.Base(other.logs()[0])))
	finishOther()
	other, finishOther = startRecording(t, program, "hang", "1")
	defer finishOther()
	log, _ = os.ReadFile(other.logs()[0])
	if err := os.WriteFile(filepath.Join(live.folder, filepath.Base(other.logs()[0])), log, 0o600); err != nil {
		t.Fatal(err)
	}
	spared := live.logs()
	var crashed []string
	for i := range 5 {
		r := prepareRecording(t, prefix, "INSTRUMENT_LOGS=3", program, "incidents", "kill")
		_ = r.Run()
		crashed = append(crashed, filepath.Join(live.folder, fmt.Sprintf("p_%d.log", r.Process.Pid)))
		if want := slices.Sorted(slices.Values(slices.Concat(spared, crashed[max(i-2, 0):]))); !slices.Equal(live.logs(), want) || r.stderr.Len() > 0 {
			t.Fatalf("after %d crashes the folder holds\n%q, want\n%q\n%s", i+1, live.logs(), want, &r.stderr)
		}
	}

	fixed := t.TempDir()
	record(t, "INSTRUMENT_LOG="+filepath.Join(fixed, "run.1.nopid"), program, "arguments") // another prefix
	for range 4 {
		record(t, "INSTRUMENT_LOG="+filepath.Join(fixed, "run.nopid"), "INSTRUMENT_LOGS=2", program, "arguments")
	}
	if left, _ := os.ReadDir(fixed); len(left) != 1+2 {
		t.Errorf("logs with no process id: %v are left", left)
	}
	if run := record(t, "INSTRUMENT_RUN=one", "INSTRUMENT_LOGS=1", program, "child"); len(run.logs()) != 2 {
		t.Errorf("of one run's two logs, %q are left", run.logs())
	}
}
