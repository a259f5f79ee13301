package parquet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/rows"
	"github.com/instrument/instrument/internal/render/internal/require"
)

// noPartition is Hive's name for the folder of a null.
const noPartition = "__HIVE_DEFAULT_PARTITION__"

// A Folder is a table of files, partitioned by day and host. It holds each call once,
// however often and in whatever order the logs and snapshots of a process are exported.
type Folder struct {
	Path string
	// Create makes or replaces a file. The file must appear only if write succeeds.
	Create func(path string, write func(io.Writer) error) error
}

// A Result says what an export did to a folder.
type Result struct {
	Written  bool // false if the folder already had every row
	Replaced bool // the log had all the calls of the process's one file
	// OtherFlags says that some of the log's time stays in a file that was made with other flags.
	OtherFlags bool
}

var errNothingNew = errors.New("the folder has every row")

// Export adds the rows of one log. If its process has one file, and this log can make that again,
// it replaces the file. Otherwise it adds one, with the calls that the others lack.
func (f Folder) Export(ctx context.Context, one *engine.Analysis) (result Result, err error) {
	if err := require.Stamps(one, "parquet"); err != nil {
		return result, err
	}
	log, now := one.Selection().Sources[0], originOf(one)
	stem := filepath.Join(f.Path, stemOf(log))
	parts, err := partsOf(stem, log)
	if err != nil {
		return result, err
	}
	if slices.ContainsFunc(parts, func(p *part) bool { return p.isAsGoodAs(now) }) {
		return result, f.dropOutdone(parts) // an export may have been killed before it could
	}
	path := freeName(stem)
	if result.Replaced = len(parts) == 1 && parts[0].isWithin(log, now); result.Replaced {
		path, parts = parts[0].path, nil
	}
	result.OtherFlags = slices.ContainsFunc(parts, func(p *part) bool {
		return !slices.Equal(p.Options, now.Options) && slices.ContainsFunc(p.held.Spans, func(s span) bool {
			return s.First.Time <= log.Elapsed && !isLost(log, s.First.Time, s.Last.Time)
		})
	})
	switch err := f.writePart(ctx, path, one, parts); {
	case errors.Is(err, errNothingNew):
	case err != nil:
		return result, err
	default:
		result.Written = true
	}
	// A piece goes only after the whole call is in the folder, so a kill loses no row.
	if parts, err = partsOf(stem, log); err != nil {
		return result, err
	}
	return result, f.dropOutdone(parts)
}

func (f Folder) dropOutdone(parts []*part) (err error) {
	outdone := map[int64]bool{}
	for _, p := range parts {
		for _, id := range p.held.Outdone {
			outdone[id] = true
		}
	}
	for _, p := range parts {
		its := map[int64]bool{}
		for _, c := range p.held.Pieces {
			if outdone[c.ID] {
				its[c.ID] = true
			}
		}
		if len(its) > 0 {
			err = errors.Join(err, f.Create(p.path, func(w io.Writer) error { return p.copyWithout(w, its) }))
		}
	}
	return err
}

func (f Folder) writePart(ctx context.Context, path string, one *engine.Analysis, others []*part) error {
	known, err := findKnown(ctx, one, others)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return f.Create(path, func(w io.Writer) error {
		log, isEmpty := one.Selection().Sources[0], true
		held := &extent{Spans: make([]span, len(log.Overwritten)+1)}
		file, err := writeRows(ctx, w, one, folderLayout(), func(row *rows.Row) bool {
			held.addEvents(row, log.Overwritten)
			lacks, outdoes := known.admit(row)
			switch {
			case outdoes:
				held.Outdone = append(held.Outdone, row.ID)
			case lacks && isPiece(row):
				held.Pieces = append(held.Pieces, known.callOf(row))
			}
			isEmpty = isEmpty && !lacks
			return lacks
		})
		switch {
		case err != nil:
			return err
		case isEmpty && len(others) > 0:
			return errNothingNew
		}
		o := originOf(one)
		toStamp, _ := conversions(log)
		o.Extent = held.converted(toStamp)
		return closeWith(file, o)
	})
}

// stemOf returns how the paths of a process's files begin: with the day on which it
// began, in UTC, and its host. It depends on the process alone, not on where its log lies.
func stemOf(s *calls.Source) string {
	day := noPartition
	if !s.Start.IsZero() {
		day = s.Start.UTC().Format(time.DateOnly)
	}
	// Engines undo percent escapes, but do not all take a plus for a space.
	host := strings.ReplaceAll(url.QueryEscape(validText(s.Host)), "+", "%20")
	return filepath.Join("day="+day, "host="+cmp.Or(host, noPartition), fmt.Sprintf("%d-%s", s.PID, rows.Identity(s)))
}

func freeName(stem string) string {
	path := stem + ".parquet"
	for n := 2; ; n++ {
		if _, err := os.Lstat(path); err != nil {
			return path
		}
		path = fmt.Sprintf("%s-%d.parquet", stem, n)
	}
}

// Migrate lets a folder open that has files of earlier releases, which have the host as a column and lack
// the last few columns. Engines take a table's columns from its first file by name, so files with
// no rows are put before the others, which stay as they are.
func (f Folder) Migrate() error {
	paths, _ := fs.Glob(os.DirFS(f.Path), "day=*/host=*/[^._]*.parquet") // the pattern is well formed
	slices.Sort(paths)
	for i, path := range paths {
		// A file that cannot be read was not written by any release.
		p, err := openPart(filepath.Join(f.Path, path))
		if err != nil || !p.isEarlier {
			continue
		}
		lead := func(name string, l layout) error {
			return f.Create(filepath.Join(f.Path, filepath.Dir(paths[0]), name), func(w io.Writer) error {
				return closeWith(newWriter(w, l.schema(), ""), origin{})
			})
		}
		// Pyarrow reads every file, and fills in the columns that one lacks.
		if err := lead("0+columns", folderLayout()); err != nil || i == 0 {
			return err
		}
		// DuckDB reads those that match *.parquet, and refuses one that lacks a column of the first.
		common := folderLayout()
		common.columns = common.columns[:slices.Index(common.columns, rows.Descheduled)]
		return lead("0+common.parquet", common)
	}
	return nil
}
