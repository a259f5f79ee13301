package parquet

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/rows"
	"github.com/instrument/instrument/internal/read/trace"
)

// An origin says, in a file's metadata, what the file was made from.
type origin struct {
	Options []string `json:"options"`
	Calls   int64    `json:"calls"`
	Lost    int64    `json:"lost,omitempty"`
	Ended   bool     `json:"ended"`
	Live    bool     `json:"live"`
	Damaged bool     `json:"damaged"`
	Extent  *extent  `json:"extent,omitempty"` // in a folder; earlier releases left it out
}

func originOf(a *engine.Analysis) origin {
	options := a.Options()
	o := origin{Options: options.Flags(), Ended: true}
	for _, pattern := range slices.Concat(options.Include, options.Exclude) {
		o.Options = append(o.Options, pattern.String()) // Flags has only the name of a file of them
	}
	o.Options = append(o.Options, fmt.Sprintf("-raw=%t -top=%d -sort=%s -slowest=%d -band=%g -by=%s",
		options.Raw, options.Top, options.Sort, options.Slowest, options.Band, options.By))
	for _, p := range a.Processes() {
		o.Calls, o.Lost = o.Calls+p.Calls, o.Lost+p.LostCalls
		o.Ended, o.Live, o.Damaged = o.Ended && p.Ended, o.Live || p.Live, o.Damaged || p.Damaged
	}
	return o
}

// isAsGoodAs reports whether the file was made with the same options, from a log that had as much.
func (o origin) isAsGoodAs(now origin) bool {
	return slices.Equal(o.Options, now.Options) && o.Calls == now.Calls && o.Lost == now.Lost &&
		(o.Ended || !now.Ended && !o.Live && !now.Live) && (!o.Damaged || now.Damaged)
}

// A part is one of the files of a process in a folder.
type part struct {
	origin
	path      string
	isEarlier bool    // it has the columns of an earlier release
	held      *extent // in the times of the log that is being exported
}

// partsOf returns the files whose paths begin with stem, each loaded for the log.
func partsOf(stem string, log *calls.Source) (parts []*part, err error) {
	folder, prefix := filepath.Split(stem)
	entries, _ := os.ReadDir(folder) // writing to the folder will say what is wrong with it
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, prefix) && strings.HasSuffix(name, ".parquet") {
			p, err := openPart(filepath.Join(folder, name))
			if err == nil {
				err = p.load(log)
			}
			if err != nil {
				return nil, fmt.Errorf("%s is an earlier export of this process, but cannot be read (%w); move it out of the folder", filepath.Join(folder, name), err)
			}
			parts = append(parts, p)
		}
	}
	return parts, nil
}

func openPart(path string) (*part, error) {
	p := &part{path: path}
	return p, p.read(func(file *parquet.File) error {
		_, hasPlaces := file.Schema().Lookup(rows.WaitedAt.String())
		p.isEarlier = !hasPlaces
		text, _ := file.Lookup(originKey)
		return json.Unmarshal([]byte(text), &p.origin)
	})
}

func (p *part) read(use func(*parquet.File) error) error {
	file, err := os.Open(p.path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	opened, err := parquet.OpenFile(file, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return err
	}
	return use(opened)
}

// eachRow visits the file's rows, which have the columns of the schema.
func eachRow(file *parquet.File, schema *parquet.Schema, visit func(parquet.Row) error) error {
	reader := parquet.NewReader(file, schema)
	defer reader.Close()
	for some := make([]parquet.Row, valuesAtOnce); ; {
		n, err := reader.ReadRows(some)
		for _, row := range some[:n] {
			if err := visit(row); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// load sets p.held. The file of an earlier release has no extent, so its rows are read. Their times
// are taken for the log's, from which they differ by the error of a reading of the clock.
func (p *part) load(log *calls.Source) error {
	if _, toTime := conversions(log); p.Extent != nil {
		p.held = p.Extent.converted(toTime)
		return nil
	}
	found := &extent{Spans: []span{{isRough: true}}}
	wanted := layout{columns: []rows.Column{rows.CallID, rows.Goroutine, rows.Depth, rows.Name, rows.Start, rows.Duration, rows.Partial, rows.Outcome}}
	err := p.read(func(file *parquet.File) error {
		return eachRow(file, wanted.schema(), func(values parquet.Row) error {
			row := rows.Row{Facts: rows.Facts{Goroutine: values[1].Uint64(), Start: values[4].Int64(), Partial: values[6].Boolean()}}
			row.End = row.Start + values[5].Int64()
			for _, outcome := range []model.Outcome{model.Cut, model.Unfinished} {
				if values[7].String() == outcome.String() {
					row.Outcome = outcome
				}
			}
			if found.addEvents(&row, nil); isPiece(&row) {
				found.Pieces = append(found.Pieces, call{place{row.Goroutine, int32(values[2].Int64()), values[3].String()}, values[0].Int64(), row.Start, row.End})
			}
			return nil
		})
	})
	p.held = found.converted(func(time int64) int64 { return time })
	return err
}

// isWithin reports whether the log has every call that the part has.
func (p *part) isWithin(log *calls.Source, now origin) bool {
	switch {
	case now.Calls < p.Calls || now.Damaged && !p.Damaged:
		return false
	case !slices.ContainsFunc(log.Unkept, func(gap trace.Interval) bool { return gap.To < log.Elapsed }):
		return true // the process has overwritten nothing
	case p.Extent == nil && p.Ended && now.Ended:
		return true // the same log, whose gaps an earlier release did not note
	}
	return !slices.ContainsFunc(p.held.Spans, func(s span) bool { return !isKept(log, s.First.Time, s.Last.Time) })
}

// copyWithout writes the part again, less the rows with those ids.
func (p *part) copyWithout(w io.Writer, outdone map[int64]bool) error {
	return p.read(func(file *parquet.File) error {
		warnings, _ := file.Lookup(warningsKey)
		to := newWriter(w, file.Schema(), warnings)
		id, _ := file.Schema().Lookup(rows.CallID.String())
		count := 0
		err := eachRow(file, file.Schema(), func(row parquet.Row) (err error) {
			if !outdone[row[id.ColumnIndex].Int64()] {
				_, err = to.WriteRows([]parquet.Row{row})
			}
			if count++; count%groupRows == 0 && err == nil {
				err = to.Flush()
			}
			return err
		})
		if err != nil {
			return err
		}
		if p.Extent != nil {
			p.Extent.Pieces = slices.DeleteFunc(p.Extent.Pieces, func(c call) bool { return outdone[c.ID] })
		}
		return closeWith(to, p.origin)
	})
}
