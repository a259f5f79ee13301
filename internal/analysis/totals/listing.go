package totals

import (
	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/read/trace"
)

// A Listing is a goroutine's first stamps, one row for each call or note.
type Listing struct {
	Rows    []ListedRow
	Texts   []string
	limit   int
	Omitted int64
	// A disposable listing is of no use once it is full, since a tree takes its place.
	disposable bool
}

// A ListedRow is a call, a note or an exit.
type ListedRow struct {
	Time     int64
	Duration int64 // for a note, its index in Texts
	Site     int32
	Level    int32
	Kind     trace.Kind // for a call, that of its exit
	Resumed  bool
	IsExit   bool // the extra row that Plan.Exits asks for
}

// IsNote reports whether the row is a message or an end of an arrow.
func (r *ListedRow) IsNote() bool { return r.Kind.IsNote() }

// add appends the kept events. For each open call, open holds its row, or -1 if it has none.
func (l *Listing) add(in *calls.Stretch, open *[]int, exits bool) {
	stack := *open
	for i := range in.Kept {
		s := &in.Kept[i]
		if l.Omitted > 0 && l.disposable {
			return
		}
		row := ListedRow{Time: s.Time, Site: s.Site, Level: int32(len(stack)), Kind: s.Kind, Resumed: s.Flags&calls.Resumed != 0}
		switch {
		case s.IsEntry():
			stack = append(stack, l.append(row))
		case s.IsExit():
			if at := stack[len(stack)-1]; at >= 0 {
				l.Rows[at].Duration, l.Rows[at].Kind = s.Total, s.Kind
			}
			if stack = stack[:len(stack)-1]; exits {
				row.Level, row.IsExit = row.Level-1, true
				l.append(row)
			}
		default:
			row.Duration = int64(len(l.Texts))
			if l.append(row) >= 0 {
				l.Texts = append(l.Texts, in.KeptNotes[s.Other].Text)
			}
		}
	}
	*open = stack
}

func (l *Listing) append(row ListedRow) int {
	if len(l.Rows) >= l.limit {
		l.Omitted++
		return -1
	}
	l.Rows = append(l.Rows, row)
	return len(l.Rows) - 1
}

// Copy appends some rows of another listing, whatever l's limit.
func (l *Listing) Copy(from *Listing, rows []ListedRow) {
	for _, row := range rows {
		if row.IsNote() {
			l.Texts = append(l.Texts, from.Texts[row.Duration])
			row.Duration = int64(len(l.Texts) - 1)
		}
		l.Rows = append(l.Rows, row)
	}
}

// extend appends what the same goroutine did next.
func (l *Listing) extend(next *Listing) {
	fits := min(len(next.Rows), l.limit-len(l.Rows))
	l.Copy(next, next.Rows[:fits])
	l.Omitted += int64(len(next.Rows)-fits) + next.Omitted
}
