package readback_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
	"github.com/instrument/instrument/internal/render/parquet"
	"github.com/instrument/instrument/internal/render/readback"
	"github.com/instrument/instrument/internal/render/records"
)

func (t *trial) jsonl(options views.Options, logs ...trace.Log) (all []map[string]any) {
	for line := range bytes.Lines(readback.Export(t, records.WriteJSONL, options, logs...)) {
		decoder, record := json.NewDecoder(bytes.NewReader(line)), map[string]any{}
		decoder.UseNumber()
		t.check(decoder.Decode(&record))
		all = append(all, record)
	}
	return all
}

// Other tests hold JSONL to the model, and the rows of transactions to theirs.
func TestParquetHasTheRecordsOfJSONL(t *testing.T) {
	forRandomLogs(t, 1, 1, func(t *trial) {
		t.options.Roots = nil
		want, got := t.jsonl(t.options, t.logs...), readback.Parquet(t, t.export(parquet.Write))
		if len(got) != len(want) {
			t.Fatalf("%d rows, and %d records", len(got), len(want))
		}
		firstMessages := map[any]any{}
		for i, record := range want {
			if _, ok := firstMessages[record["parent_id"]]; record["kind"] == "message" && !ok {
				firstMessages[record["parent_id"]] = record["message"]
			} else if first, ok := firstMessages[record["call_id"]]; ok {
				record["message"] = first
			}
			wall, err := time.Parse(time.RFC3339, record["wall_start"].(string))
			t.check(err)
			record["wall_start"] = wall.UnixMicro()
			for column, value := range got[i] {
				if fmt.Sprint(value) != fmt.Sprint(record[column]) {
					t.Fatalf("%s is %v in the row for %v", column, value, record)
				}
				delete(record, column)
			}
			if len(record) > 0 {
				t.Fatalf("no columns for %v", record)
			}
		}
	})
}

func TestIDsTieCallsTogetherWhateverIsExported(t *testing.T) {
	forRandomLogs(t, 2, 1, func(t *trial) {
		// Each log by itself and unfiltered gives the ids, which count up on each goroutine.
		var records []map[string]any
		for _, log := range t.logs {
			own := t.jsonl(views.Options{}, log)
			slices.SortFunc(own, func(a, b map[string]any) int {
				return bytes.Compare(fmt.Append(nil, a["goroutine"], a["call_id"]), fmt.Append(nil, b["goroutine"], b["call_id"]))
			})
			records = append(records, own...)
		}
		ids, taken := map[*tracetest.Node]any{}, map[any]bool{}
		for _, n := range t.nodes {
			if n.IsCall() || n.Kind == trace.Message {
				ids[n], taken[records[0]["call_id"]], records = records[0]["call_id"], true, records[1:]
			}
		}
		if len(taken) != len(ids) {
			t.Fatalf("%d ids for %d rows", len(taken), len(ids))
		}

		var got, want lines
		for _, record := range t.jsonl(t.options, t.logs...) {
			got.add(record["call_id"], record["name"], record["start_ns"], record["parent_id"], record["transaction_id"])
		}
		for _, n := range t.kept() {
			var outermost *tracetest.Node
			for call := n; call != nil; call = call.Parent {
				if call.IsCall() && (len(t.options.Roots) == 0 || call.Site.Name == t.root) {
					outermost = call
				}
			}
			want.add(ids[n], n.Site.Name, n.Start, ids[n.Parent], ids[outermost])
		}
		t.sameInAnyOrder(got, want)
	})
}

func TestParquetHoldsOnlyValidText(t *testing.T) {
	log := tracetest.NewLog(7)
	log.Info.Host = "web\xff"
	log.Go(1, 0).Enter(1, "app.\xfework").Message(2, readback.Hostile).Exit(3)
	call := readback.Parquet(t, readback.Export(t, parquet.Write, views.Options{}, log))[1]
	if want := string(bytes.ToValidUTF8([]byte(readback.Hostile), []byte("\ufffd"))); call["message"] != want || call["host"] != "web\ufffd" || call["name"] != "app.\ufffdwork" {
		t.Errorf("got %q", call)
	}
}
