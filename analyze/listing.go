package analyze

import "github.com/instrument/instrument/analyze/internal/trace"

// A listing is a goroutine's first stamps, one row for each call or note.
type listing struct {
	rows    []listed
	texts   []string
	limit   int
	omitted int64
	// A disposable listing is of no use once it is full, since a tree takes its place.
	disposable bool
}

type listed struct {
	time     int64
	duration int64 // for a note, its index in texts
	site     int32
	level    int32
	kind     trace.Kind // for a call, that of its exit
	resumed  bool
	isExit   bool // the extra row that Options.Exits asks for
}

func (r *listed) isNote() bool { return r.kind >= trace.Message }

// add appends the kept steps. For each open call, open holds its row, or -1 if it has none.
func (l *listing) add(in *stretch, open *[]int, exits bool) {
	stack := *open
	for i := range in.kept {
		s := &in.kept[i]
		if l.omitted > 0 && l.disposable {
			return
		}
		row := listed{time: s.time, site: s.site, level: int32(len(stack)), kind: s.kind, resumed: s.flags&resumed != 0}
		switch {
		case s.isEntry():
			stack = append(stack, l.append(row))
		case s.isExit():
			if at := stack[len(stack)-1]; at >= 0 {
				l.rows[at].duration, l.rows[at].kind = s.total, s.kind
			}
			if stack = stack[:len(stack)-1]; exits {
				row.level, row.isExit = row.level-1, true
				l.append(row)
			}
		default:
			row.duration = int64(len(l.texts))
			if l.append(row) >= 0 {
				l.texts = append(l.texts, in.keptNotes[s.other].Text)
			}
		}
	}
	*open = stack
}

func (l *listing) append(row listed) int {
	if len(l.rows) >= l.limit {
		l.omitted++
		return -1
	}
	l.rows = append(l.rows, row)
	return len(l.rows) - 1
}
