// Package parquet writes one row for each call or message as Apache Parquet, for
// query engines such as DuckDB and Spark. Memory does not grow with the logs.
package parquet

import (
	"context"
	"encoding/json"
	"io"
	"runtime"
	"strings"
	"sync/atomic"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/sync/errgroup"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/rows"
	"github.com/instrument/instrument/internal/render/internal/require"
)

// A row group is held in memory, compressed, until it has so many rows or so much text.
const (
	groupRows = 1 << 20
	groupText = 32 << 20
)

// Write writes the rows that the filters keep. With roots those are whole transactions, on whatever
// goroutines they ran; with Options.Band or Options.Slowest, only the slow ones.
func Write(ctx context.Context, w io.Writer, a *engine.Analysis) error {
	if err := require.Stamps(a, "parquet"); err != nil {
		return err
	}
	file, err := writeRows(ctx, w, a, newLayout(a.Processes()), func(*rows.Row) bool { return true })
	if err != nil {
		return err
	}
	return closeWith(file, originOf(a))
}

func closeWith(file *parquet.GenericWriter[any], o origin) error {
	text, _ := json.Marshal(o) // it holds nothing that cannot be marshalled
	file.SetKeyValueMetadata(originKey, string(text))
	return file.Close()
}

// writeRows writes the rows that keep accepts, and may have changed. It leaves the file open.
func writeRows(ctx context.Context, w io.Writer, a *engine.Analysis, l layout, keep func(*rows.Row) bool) (*parquet.GenericWriter[any], error) {
	in := a.Selection().Input
	file := newWriter(w, l.schema(), validText(strings.Join(a.Warnings(), "\n")))

	// One batch is filled while the other is encoded.
	free, full := make(chan *batch, 2), make(chan *batch, 2)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(full)
		shared := newSharedText(in, l)
		filling := &batch{sharedText: shared}
		free <- &batch{sharedText: shared}
		err := rows.Follow(ctx, a, func(row *rows.Row) error {
			if !keep(row) {
				return nil
			}
			if filling.add(row); !filling.isFull() {
				return nil
			}
			full <- filling
			select {
			case filling = <-free:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
		if err == nil {
			full <- filling
		}
		return err
	})
	group.Go(func() error {
		e := newEncoder(file)
		for b := range full {
			if err := e.encode(b); err != nil {
				return err
			}
			b.count, b.textSize = 0, 0
			free <- b
		}
		return nil
	})
	return file, group.Wait()
}

// An encoder shares a batch's columns out among the cores.
type encoder struct {
	file            *parquet.GenericWriter[any]
	scratch         [][]parquet.Value // for each core
	count, textSize int               // in the row group
}

func newEncoder(file *parquet.GenericWriter[any]) *encoder {
	const mostCores = 8
	e := &encoder{file: file}
	for range min(runtime.GOMAXPROCS(0), mostCores) {
		e.scratch = append(e.scratch, make([]parquet.Value, valuesAtOnce))
	}
	return e
}

// valuesAtOnce keeps a core's scratch space in its first-level cache.
const valuesAtOnce = 512

func (e *encoder) encode(b *batch) error {
	var group errgroup.Group
	var taken atomic.Int32
	writers := e.file.ColumnWriters()
	for _, scratch := range e.scratch {
		group.Go(func() error {
			for at := int(taken.Add(1)) - 1; at < len(writers); at = int(taken.Add(1)) - 1 {
				if err := b.write(writers[at], b.columns[at], scratch); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if e.count, e.textSize = e.count+b.count, e.textSize+b.textSize; e.count < groupRows && e.textSize < groupText {
		return nil
	}
	e.count, e.textSize = 0, 0
	return e.file.Flush()
}
