package readback_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
	"github.com/instrument/instrument/internal/render/perfetto"
	"github.com/instrument/instrument/internal/render/readback"
	"github.com/instrument/instrument/internal/render/records"
	"github.com/instrument/instrument/internal/render/rtl"
)

func outcome(n *tracetest.Node) string {
	return map[trace.Kind]string{trace.Return: "returned", trace.Panic: "panic", trace.Goexit: "goexit", trace.Unfinished: "unfinished", trace.Cut: "cut"}[n.Kind]
}

func (t *trial) wantedRecords() (want lines) {
	for _, n := range t.kept() {
		kind := cmp.Or(map[trace.Class]string{trace.System: "system", trace.Scope: "scope"}[n.Site.Class], "call")
		if !n.IsCall() {
			kind = "message"
		}
		want.add(kind, n.PID, n.Goroutine, n.Depth, n.Start, n.Duration, n.Site.Project, n.Site.Author, n.Site.Name, n.Text,
			n.Self, outcome(n), n.Partial(), t.logs[0].Process().Start.UnixNano()+n.Start)
	}
	return want
}

func (l *lines) addRecord(field func(key string) any) {
	var values []any
	for key := range strings.FieldsSeq("kind pid goroutine depth start_ns duration_ns project author name message self_ns outcome partial unix_ns") {
		values = append(values, field(key))
	}
	l.add(values...)
}

func TestJSONL(t *testing.T) {
	forRandomLogs(t, 3, 1, func(t *trial) {
		var got lines
		for line := range bytes.Lines(t.export(records.WriteJSONL)) {
			var record map[string]any
			decoder := json.NewDecoder(bytes.NewReader(line))
			decoder.UseNumber()
			t.check(decoder.Decode(&record))
			got.addRecord(func(key string) any { return record[key] })
		}
		t.sameInAnyOrder(got, t.wantedRecords())
	})
}

func TestCSV(t *testing.T) {
	forRandomLogs(t, 3, 1, func(t *trial) {
		rows, err := csv.NewReader(bytes.NewReader(t.export(records.WriteCSV))).ReadAll()
		t.check(err)
		var got lines
		for _, row := range rows[1:] {
			record := map[string]string{}
			for i, key := range rows[0] {
				record[key] = strings.TrimPrefix(row[i], "'")
			}
			got.addRecord(func(key string) any { return record[key] })
		}
		t.sameInAnyOrder(got, t.wantedRecords())
	})
}

func TestPerfetto(t *testing.T) {
	forRandomLogs(t, 3, 1, func(t *trial) {
		var got, want lines
		for _, s := range readback.Perfetto(t, t.export(perfetto.Options{}.Write)) {
			if !s.Instant {
				got.add(s.PID, s.TID, s.Depth, s.Start, s.End, s.Name, s.Categories[0],
					cmp.Or(s.Args["duration_ns"], strconv.FormatInt(s.End-s.Start, 10)), cmp.Or(s.Args["outcome"], "returned"))
			} else if s.Categories[0] == "message" || s.Categories[0] == "arrow" {
				got.add(s.PID, s.TID, s.Depth, s.Start, s.Name)
			}
		}
		for _, n := range t.nodes {
			if n.Kept && n.IsCall() {
				want.add(n.PID, n.Goroutine, len(callers(n)), n.Start, n.End, n.Site.Name, n.Site.Project+" ("+n.Site.Author+")", n.Duration, outcome(n))
			} else if n.Kept {
				want.add(n.PID, n.Goroutine, len(callers(n)), n.Start, map[trace.Kind]string{trace.Send: "send ", trace.Receive: "receive "}[n.Kind]+n.Text)
			}
		}
		t.sameInAnyOrder(got, want)
	})
}

// TestRTL reads the text back as a log.
func TestRTL(t *testing.T) {
	path := filepath.Join(t.TempDir(), "trial.rtl")
	forRandomLogs(t, 3, int64(time.Millisecond), func(t *trial) {
		t.logs[0].Process().Ended = len(t.nodes)%2 == 0
		text := t.export(rtl.Write)
		var previous int
		for line := range strings.Lines(string(text)) {
			var now int
			if _, _ = fmt.Sscanf(line, "%d", &now); now < previous && line[0] <= '9' {
				t.Fatalf("%q is out of order", line)
			}
			previous = now
		}
		t.check(os.WriteFile(path, text, 0o600))
		logs, err := logs.Open(path)
		t.check(err)
		analysis, err := engine.New(logs, views.Options{})
		t.check(err)

		var got, want lines
		for i, p := range analysis.Processes() {
			got.add(p.PID, p.Start.UnixNano(), p.Ended, p.Truncated)
			original := t.logs[i].Process()
			want.add(original.PID, original.Start.UnixNano(), original.Ended, original.Truncated)
		}
		t.check(analysis.Walk(context.Background(), func(s *model.Stamp) error {
			switch s.Kind {
			case model.Exit:
				got.add(s.Process.PID, s.Goroutine.ID, s.Depth, s.Start, s.Time, s.Site.Project, s.Site.Author, s.Site.Name, s.Outcome == model.Unfinished)
			case model.Message:
				got.add(s.Process.PID, s.Goroutine.ID, s.Depth, s.Time, s.Site.Project, s.Site.Author, s.Site.Name, s.Text)
			}
			return nil
		}))
		for _, n := range t.kept() {
			if n.IsCall() {
				want.add(n.PID, n.Goroutine, len(callers(n)), n.Start, n.End, n.Site.Project, n.Site.Author, n.Site.Name, n.Kind == trace.Unfinished)
			} else {
				want.add(n.PID, n.Goroutine, len(callers(n)), n.Start, n.Site.Project, n.Site.Author, n.Site.Name, n.Text)
			}
		}
		t.sameInAnyOrder(got, want)
	})
}
