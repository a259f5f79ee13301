package main

import (
	"context"
	"io"
	"path/filepath"
	"strings"

	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/cmd/instrument/internal/reading"
	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/render/bench"
	"github.com/instrument/instrument/internal/render/folded"
	"github.com/instrument/instrument/internal/render/json"
	"github.com/instrument/instrument/internal/render/otlp"
	"github.com/instrument/instrument/internal/render/parquet"
	"github.com/instrument/instrument/internal/render/perfetto"
	"github.com/instrument/instrument/internal/render/pprof"
	"github.com/instrument/instrument/internal/render/records"
	"github.com/instrument/instrument/internal/render/rtl"
	"github.com/instrument/instrument/internal/render/sheet"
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
	write      func(context.Context, io.Writer, *engine.Analysis) error
}

// formats lists every format; the first is the default.
func formats() []format {
	workbook := views.InSheets()
	return []format{
		{name: "text", extensions: []string{".txt", ".golden"}, stable: true, annotated: true, write: reading.WriteText},
		{name: "json", extensions: []string{".json"}, stable: true, annotated: true, write: json.Write},
		{name: "html", extensions: []string{".html", ".htm"}, annotated: true},
		{name: "jsonl", extensions: []string{".jsonl", ".ndjson"}, numbered: true, write: records.WriteJSONL},
		{name: "csv", extensions: []string{".csv"}, numbered: true, write: records.WriteCSV},
		{name: "parquet", extensions: []string{".parquet"}, binary: true, numbered: true, ranked: true, write: parquet.Write},
		{name: "otlp", extensions: []string{".otlp", ".otlp.json", ".otlp.jsonl"}, numbered: true, ranked: true, write: otlp.Write},
		{name: "xlsx", extensions: []string{".xlsx"}, binary: true, views: workbook, write: sheet.WriteXLSX},
		{name: "ods", extensions: []string{".ods"}, binary: true, views: workbook, write: sheet.WriteODS},
		{name: "perfetto", extensions: []string{".perfetto", ".pftrace", ".perfetto-trace"}, binary: true, measured: true, write: perfetto.Options{}.Write},
		{name: "pprof", extensions: []string{".pprof", ".prof", ".pb.gz"}, binary: true, write: pprof.Write},
		{name: "folded", extensions: []string{".folded", ".collapsed"}, write: folded.Write},
		{name: "bench", extensions: []string{".bench"}, write: bench.Write},
		{name: "rtl", extensions: []string{".rtl"}, measured: true, write: rtl.Write},
	}
}

func formatNames() []string {
	var names []string
	for _, f := range formats() {
		names = append(names, f.name)
	}
	return names
}

// chooseFormat goes by name, or else by the extension of the output file.
func chooseFormat(name, output string) (format, error) {
	output = strings.ToLower(filepath.Base(output))
	implied, longest := formats()[0], 0
	for _, f := range formats() {
		if f.name == name {
			return f, nil
		}
		for _, extension := range f.extensions {
			if len(extension) > longest && strings.HasSuffix(output, extension) {
				implied, longest = f, len(extension)
			}
		}
	}
	if name != "" {
		return format{}, cli.Unknown("format", name, formatNames())
	}
	return implied, nil
}
