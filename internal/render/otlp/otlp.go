// Package otlp writes each transaction as an OpenTelemetry trace, in OTLP/JSON with one
// TracesData a line, which is what a collector's file receiver reads.
package otlp

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/rows"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/render/internal/require"
	"github.com/instrument/instrument/internal/spill/spool"
	"github.com/instrument/instrument/internal/table"
)

// maxRows bounds a trace, which is held in memory. Backends take far fewer.
const maxRows = 200_000

// Write writes the transactions of the analysis's roots, on whatever goroutines they ran, in about
// the order in which they began. With Options.Band or Options.Slowest it writes only the slow ones.
func Write(ctx context.Context, w io.Writer, a *engine.Analysis) error {
	if err := check(a); err != nil {
		return err
	}
	// The rows of transactions interleave, so they are sorted first.
	var sorted spool.Spool
	defer sorted.Close()
	var record []byte
	var sizes sizeGuard
	err := rows.FollowTrees(ctx, a, func(row *rows.Row) (err error) {
		if err := sizes.count(row.Order); err != nil {
			return err
		}
		if record, err = binary.Append(record[:0], binary.NativeEndian, &row.Facts); err != nil {
			return err
		}
		record = append(record, row.Text...)
		return sorted.Add(row.Order, record)
	})
	if err != nil {
		return err
	}

	out := bufio.NewWriterSize(w, 1<<16)
	lines := lineWriter{a.Selection().Input, out}
	var trace []rows.Row
	err = sorted.Drain(ctx, func(order int64, record []byte) error {
		if len(trace) > 0 && trace[0].Order != order {
			if err := lines.write(trace); err != nil {
				return err
			}
			trace = trace[:0]
		}
		var row rows.Row
		size, err := binary.Decode(record, binary.NativeEndian, &row.Facts)
		row.Text = string(record[size:])
		if trace = append(trace, row); len(trace) > maxRows {
			return tooLarge()
		}
		return err
	})
	if err == nil && len(trace) > 0 {
		err = lines.write(trace)
	}
	if err != nil {
		return err
	}
	return out.Flush()
}

func check(a *engine.Analysis) error {
	if len(a.Options().Roots) == 0 && !a.Selection().HasRequests() {
		return &views.OptionError{Reason: "the otlp format needs -root NAME, since the logs hold no request: each call of that function becomes a trace"}
	}
	for _, p := range a.Processes() {
		if p.Start.IsZero() {
			return fmt.Errorf("%s: the otlp format needs times of day, and this log does not say when it began", p.Log)
		}
	}
	if err := require.Stamps(a, "otlp"); err != nil {
		return err
	}
	return a.Selection().CheckRoots()
}

func tooLarge() error {
	return fmt.Errorf("a transaction has more than %s calls and messages, which is the most that the otlp format puts in one trace; choose a -root further in, or thin it with -min or -depth",
		table.FormatCount(maxRows))
}

// A sizeGuard refuses most transactions that are too large before they have filled the spool.
// It counts the rows of recent ones only, so that its own size is fixed.
type sizeGuard [1 << 10]struct{ order, rows int64 }

func (g *sizeGuard) count(order int64) error {
	slot := &g[order%int64(len(g))]
	if slot.order != order {
		slot.order, slot.rows = order, 0
	}
	if slot.rows++; slot.rows > maxRows {
		return tooLarge()
	}
	return nil
}
