package parquet

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/rows"
)

// A call is what it takes to recognise a row in another export.
type call struct {
	place
	ID    int64 `json:"id"`
	Began int64 `json:"began"` // before the row's start, if the log lacks the entry but knows its time
	End   int64 `json:"end"`
}

// A place holds one call at a time.
type place struct {
	Goroutine uint64 `json:"goroutine"`
	Depth     int32  `json:"depth"`
	Name      string `json:"name"`
}

// isSame reports whether two calls in one place are one, of which each log may have only a piece.
func (c call) isSame(other call) bool {
	return isNear(c.Began, other.Began) || isNear(c.End, other.End) || c.Began+rounding < other.End && other.Began+rounding < c.End
}

// isPiece reports whether the row lacks the entry or the exit of its call.
func isPiece(row *rows.Row) bool { return row.Partial || !hasExit(row) }

func hasExit(row *rows.Row) bool { return row.Outcome != model.Cut && row.Outcome != model.Unfinished }

// known says which rows of a log a folder already has.
type known struct {
	sites  []*model.Site
	starts map[place][]call // from each resumed call's true start to where events resume; without names
	spans  []span
	// ids leads from the log's id of a call to that of the piece of it that the folder has.
	ids map[int64]int64
	// unranked are the transactions that an earlier export of only the slow ones had in part, and so left out.
	unranked map[int64]bool
}

// findKnown makes a pass over the log if that, or the parts, may have pieces of calls.
func findKnown(ctx context.Context, one *engine.Analysis, parts []*part) (*known, error) {
	sel, pieces := one.Selection(), map[place][]call{}
	k := &known{sites: sel.Sites, starts: startsOf(sel.Sources[0]), ids: map[int64]int64{}, unranked: map[int64]bool{}}
	for _, p := range parts {
		k.spans = append(k.spans, p.held.Spans...)
		for _, c := range p.held.Pieces {
			pieces[c.place] = append(pieces[c.place], c)
		}
	}
	// A long history has many spans, of which only the last few can matter to each row.
	k.spans = slices.DeleteFunc(k.spans, func(s span) bool { return isLost(sel.Sources[0], s.First.Time, s.Last.Time) })
	isRanked := len(k.spans) > 0 && (one.Options().Band != 0 || one.Options().Slowest != 0)
	if len(pieces) == 0 && len(sel.Sources[0].Overwritten) == 0 && !isRanked {
		return k, nil
	}
	return k, rows.Follow(ctx, one, func(row *rows.Row) error {
		if row.IsMessage {
			return nil
		}
		c := k.callOf(row)
		switch i := slices.IndexFunc(pieces[c.place], c.isSame); {
		case i >= 0:
			if k.ids[c.ID] = pieces[c.place][i].ID; hasExit(row) {
				pieces[c.place] = slices.Delete(pieces[c.place], i, i+1)
			}
		case isRanked && row.ID == row.Transaction && k.covers(row.Start, row) != k.covers(row.End, row):
			k.unranked[row.ID] = true
		case row.Outcome == model.Cut: // the log may have another piece of it, after a gap
			pieces[c.place] = append(pieces[c.place], c)
		}
		return nil
	})
}

func startsOf(log *calls.Source) map[place][]call {
	starts := map[place][]call{}
	for _, c := range log.Resumed {
		at := place{Goroutine: c.Goroutine, Depth: c.Depth}
		starts[at] = append(starts[at], call{Began: c.From, End: c.To})
	}
	return starts
}

func (k *known) callOf(row *rows.Row) call {
	c := call{place{row.Goroutine, row.Depth, validText(k.sites[row.Site].Name)}, row.ID, row.Start, row.End}
	if row.Partial {
		starts := k.starts[place{Goroutine: row.Goroutine, Depth: row.Depth}]
		if i := sort.Search(len(starts), func(i int) bool { return starts[i].End >= row.Start }); i < len(starts) {
			c.Began = min(c.Began, starts[i].Began)
		}
	}
	return c
}

// admit reports whether the folder lacks the row, and gives it the ids that the folder has for its calls.
// A whole call takes the place of a piece, which it then outdoes.
func (k *known) admit(row *rows.Row) (lacks, outdoes bool) {
	if len(k.ids) > 0 {
		row.Parent, row.Transaction = cmp.Or(k.ids[row.Parent], row.Parent), cmp.Or(k.ids[row.Transaction], row.Transaction)
		if id, ok := k.ids[row.ID]; ok {
			row.ID = id
			return !isPiece(row), !isPiece(row)
		}
	}
	// A filter may have hidden the piece of a call that it keeps when it is whole, so both ends count.
	return !k.covers(row.Start, row) || !k.covers(row.End, row) || k.unranked[row.Transaction], false
}

// covers reports whether the folder has the calls of the row's goroutine at that time.
func (k *known) covers(time int64, row *rows.Row) bool {
	return slices.ContainsFunc(k.spans, func(s span) bool {
		return s.holds(time, row.Goroutine) || s.isRough && s.holds(row.Start, row.Goroutine)
	})
}
