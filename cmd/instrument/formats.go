package main

import (
	"context"
	"io"

	"github.com/instrument/instrument/analyze"
	"github.com/instrument/instrument/analyze/bench"
	"github.com/instrument/instrument/analyze/folded"
	"github.com/instrument/instrument/analyze/json"
	"github.com/instrument/instrument/analyze/otlp"
	"github.com/instrument/instrument/analyze/parquet"
	"github.com/instrument/instrument/analyze/perfetto"
	"github.com/instrument/instrument/analyze/pprof"
	"github.com/instrument/instrument/analyze/records"
	"github.com/instrument/instrument/analyze/rtl"
	"github.com/instrument/instrument/analyze/sheet"
	"github.com/instrument/instrument/cmd/instrument/internal/reading"
)

// A format is one way to write a report.
type format struct {
	name       string
	extensions []string // of an -o file that imply it
	binary     bool     // not for a terminal
	stable     bool     // it can leave out all that differs between runs
	annotated  bool     // it holds the warnings and notes, which otherwise go to standard error
	measured   bool     // it is made of time stamps, from which the probes' cost cannot be taken
	numbered   bool     // its calls have ids, for which whole logs are read
	ranked     bool     // -band and -slowest choose what it holds
	views      []string // its default, if not the usual one
	write      func(context.Context, io.Writer, *analyze.Analysis) error
}

// formats lists every format; the first is the default.
func formats() []format {
	workbook := analyze.SheetViews()
	return []format{
		{name: "text", extensions: []string{".txt", ".golden"}, stable: true, annotated: true, write: reading.WriteText},
		{name: "json", extensions: []string{".json"}, stable: true, annotated: true, write: json.Write},
		{name: "html", extensions: []string{".html", ".htm"}, annotated: true, write: writeHTML},
		{name: "jsonl", extensions: []string{".jsonl", ".ndjson"}, numbered: true, write: records.WriteJSONL},
		{name: "csv", extensions: []string{".csv"}, numbered: true, write: records.WriteCSV},
		{name: "parquet", extensions: []string{".parquet"}, binary: true, numbered: true, ranked: true, write: parquet.Write},
		{name: "otlp", extensions: []string{".otlp", ".otlp.json", ".otlp.jsonl"}, numbered: true, ranked: true, write: otlp.Write},
		{name: "xlsx", extensions: []string{".xlsx"}, binary: true, views: workbook, write: sheet.WriteXLSX},
		{name: "ods", extensions: []string{".ods"}, binary: true, views: workbook, write: sheet.WriteODS},
		{name: "perfetto", extensions: []string{".perfetto", ".pftrace", ".perfetto-trace"}, binary: true, measured: true, write: perfetto.Write},
		{name: "pprof", extensions: []string{".pprof", ".prof", ".pb.gz"}, binary: true, write: pprof.Write},
		{name: "folded", extensions: []string{".folded", ".collapsed"}, write: folded.Write},
		{name: "bench", extensions: []string{".bench"}, write: bench.Write},
		{name: "rtl", extensions: []string{".rtl"}, measured: true, write: rtl.Write},
	}
}
