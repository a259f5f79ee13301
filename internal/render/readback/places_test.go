package readback_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
	"github.com/instrument/instrument/internal/render/otlp"
	"github.com/instrument/instrument/internal/render/parquet"
	"github.com/instrument/instrument/internal/render/perfetto"
	"github.com/instrument/instrument/internal/render/readback"
	"github.com/instrument/instrument/internal/render/records"
)

const waitedAt, wokenAt = "dep.Take (dep.go:16)", "dep.Give (dep.go:30)"

// placedLogs are one whose call has three waits, and one as format 2 has it.
func placedLogs() []trace.Log {
	log, older := tracetest.NewLog(7), tracetest.NewLog(8)
	at := func(function string, line int) trace.BacktraceID {
		return log.Backtrace(trace.Location{Function: "sync.(*Mutex).Lock", File: "sync/mutex.go", Line: 1}, trace.Location{Function: function, File: "x/dep/dep.go", Line: line})
	}
	log.Info.HasPlaces = true
	log.Go(1, 0).Enter(0, "app.serve").
		Wait(90, trace.Pause{State: trace.Lock, Blocked: 30, Runnable: 10, Waker: 2, Cause: trace.Cause{Backtrace: at("x/dep.Take", 16)}, WakerBacktrace: at("x/dep.Give", 30)}).
		Wait(100, trace.Pause{State: trace.Sleep, Blocked: 5, Cause: trace.Cause{Backtrace: at("x/dep.Nap", 40)}}).
		Block(100, 200, trace.Descheduled).Exit(210)
	log.Go(2, 1).Call(60, 85, "app.work")
	older.Go(1, 0).Enter(0, "app.older").Block(5, 25, trace.Lock).Exit(30)
	return []trace.Log{log, older}
}

func TestRowsGiveTheLongestWaitsPlacesAndOnlyWhatWasMeasured(t *testing.T) {
	added := []string{"descheduled_ns", "longest_wait_ns", "waited_at", "woken_at"}
	want := map[string]string{"app.serve": "100|40|" + waitedAt + "|" + wokenAt, "app.work": "0|0||", "app.older": "|||"}
	table, err := csv.NewReader(bytes.NewReader(readback.Export(t, records.WriteCSV, views.Options{}, placedLogs()...))).ReadAll()
	if err != nil || len(table) != 4 {
		t.Fatal(table, err)
	}
	// Scripts read the columns up to bytes by position.
	const released = 34
	if got := table[0][released-6:]; !slices.Equal(got, append([]string{"gc_ns", "other_ns", "self_allocs", "self_bytes", "allocs", "bytes"}, added...)) {
		t.Errorf("the last columns are %v", got)
	}
	for _, row := range table[1:] {
		if got := strings.Join(row[released:], "|"); got != want[row[8]] {
			t.Errorf("in CSV %s has %s", row[8], got)
		}
	}
	for _, row := range readback.Parquet(t, readback.Export(t, parquet.Write, views.Options{}, placedLogs()...)) {
		got := fmt.Sprint(row[added[0]], "|", row[added[1]], "|", row[added[2]], "|", row[added[3]])
		if strings.ReplaceAll(got, "<nil>", "") != want[fmt.Sprint(row["name"])] {
			t.Errorf("in Parquet %s has %s", row["name"], got)
		}
	}
}

func TestTracesGiveThePlacesOfWaits(t *testing.T) {
	var placed []string
	for _, s := range readback.Perfetto(t, readback.Export(t, perfetto.Options{WakeUps: true}.Write, views.Options{}, placedLogs()...)) {
		if s.Args["waited_at"] == waitedAt && s.Args["woken_at"] == wokenAt {
			placed = append(placed, s.Name)
		}
	}
	if slices.Sort(placed); !slices.Equal(placed, []string{"app.serve", "wakes goroutine 1", "woken by goroutine 2"}) {
		t.Errorf("in Perfetto the places are on %q", placed)
	}
	spans := string(readback.Export(t, otlp.Write, views.Options{Filter: calls.Filter{Roots: []string{"serve"}}}, placedLogs()...))
	for key, value := range map[string]string{"waited_at": `"stringValue":"` + waitedAt, "woken_at": `"stringValue":"` + wokenAt, "descheduled_ns": `"intValue":"100`} {
		if !strings.Contains(spans, `"instrument.`+key+`","value":{`+value+`"`) {
			t.Errorf("OTLP lacks %s: %s", key, spans)
		}
	}
}
