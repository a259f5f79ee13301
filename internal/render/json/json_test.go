package json

import (
	"bytes"
	"encoding/json"
	"testing"

	"pgregory.net/rapid"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/tracetest"
)

func TestOnlyWhiteSpaceDiffersFromTheStandardEncoding(t *testing.T) {
	ctx := t.Context()
	rapid.Check(t, func(t *rapid.T) {
		analysis, err := engine.New(logs.Join(tracetest.Random(t, tracetest.Shape{Cost: true, Losses: true})...), views.Options{})
		if err != nil {
			t.Fatal(err)
		}
		report, err := analysis.Report(ctx, model.Goroutines|model.Edges)
		if err != nil {
			t.Fatal(err)
		}
		var lines, got bytes.Buffer
		if err := write(&lines, report, streamOf(report.Goroutines)); err != nil {
			t.Fatal(err)
		}
		want, _ := json.Marshal(report)
		if err := json.Compact(&got, lines.Bytes()); err != nil || got.String() != string(want) {
			t.Fatalf("%v: got\n%s\nwant\n%s", err, &got, want)
		}
	})
}
