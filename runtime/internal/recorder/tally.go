package recorder

import (
	"unsafe"

	"github.com/instrument/instrument/runtime/logformat"
)

// Time mode adds each call up as it ends.

// A tally leads to a site's totals on one lane. Rows are made as they are
// needed, since most functions take only a few octaves of time.
type tally struct {
	shared *logformat.Tally
	rows   [logformat.SeriesCount]*[logformat.Octaves]*logformat.Row
}

// null is Cost.Null, and charge what a call costs its caller's own time.
var null, charge float64

//go:nosplit
func (s *stack) timedAt(offset uintptr) *logformat.TimedFrame {
	return (*logformat.TimedFrame)(unsafe.Add(s.frames, offset))
}

// pushTimed leaves Start to the caller. Below links the outermost frames, so a
// search for recursion takes as many steps as there are distinct sites, however
// deep the stack.
//
//go:nosplit
func (s *stack) pushTimed(id, flags uint32) *logformat.TimedFrame {
	below := uint64(s.top)
	if parent := s.timedAt(s.top); parent.Flags&logformat.Outermost == 0 {
		below = parent.Below
	}
	var same uint64
	if s.active[uint8(id)] != 0 {
		for same = below; same != 0 && s.timedAt(uintptr(same)).Site != id; {
			same = s.timedAt(uintptr(same)).Below
		}
	}
	if same == 0 {
		flags |= logformat.Outermost
		s.active[uint8(id)]++
	}
	s.top += timedSize
	frame := s.timedAt(s.top)
	frame.Children, frame.NetChildren, frame.Charged, frame.Below = 0, 0, 0, below
	frame.Flags, frame.Site = flags, id
	return frame
}

// cell returns the histogram's counter for a duration, or nil if it needs a new row.
//
//go:nosplit
func (y *tally) cell(series int, ticks float64) *uint32 {
	octave, column := logformat.Bucket(ticks)
	if rows := y.rows[series]; rows != nil {
		if row := rows[octave]; row != nil && row[column] != ^uint32(0) {
			return &row[column]
		}
	}
	return nil
}

//go:nosplit
func observe(series *logformat.Series, cell *uint32, ticks float64) {
	if ticks > series.Max {
		series.Max = ticks
	}
	if ticks < series.Min {
		series.Min = ticks
	}
	*cell++
	series.Sum += ticks
}

// addUp ends the top call at t. If a row is missing it changes nothing and returns false.
//
//go:nosplit
func (y *tally) addUp(s *stack, t uint64) bool {
	frame := s.timedAt(s.top)
	ticks := float64(int64(t - frame.Start))
	net, self, netSelf := frame.Times(ticks, null)
	if frame.Flags&logformat.Outermost != 0 {
		if frame.Charged == 0 {
			cell := y.cell(logformat.Leaves, ticks)
			if cell == nil {
				return false
			}
			observe(&y.shared.Series[logformat.Leaves], cell, ticks)
		} else {
			rawCell, netCell := y.cell(logformat.Raw, ticks), y.cell(logformat.Net, net)
			if rawCell == nil || netCell == nil {
				return false
			}
			observe(&y.shared.Series[logformat.Raw], rawCell, ticks)
			observe(&y.shared.Series[logformat.Net], netCell, net)
		}
		y.shared.NetTotal += net
	}
	y.shared.Self += self
	y.shared.NetSelf += netSelf
	parent := s.timedAt(s.top - timedSize)
	parent.Children += ticks
	parent.NetChildren += net
	parent.Charged += charge
	return true
}

// addUpSlowly is addUp on a held lane, making whatever is missing.
func (l *lane) addUpSlowly(s *stack, t uint64) {
	frame := s.timedAt(s.top)
	y := l.tallies[frame.Site]
	if y == nil {
		empty := emptyTally()
		content := bytesAt(unsafe.Pointer(&empty), unsafe.Sizeof(empty))
		y = &tally{shared: (*logformat.Tally)(allocate(logformat.TagTally, frame.Site, uintptr(len(content)), content, rankTotals))}
		l.tallies[frame.Site] = y
	}
	var cells [2]*uint32
	if frame.Flags&logformat.Outermost != 0 {
		ticks := float64(int64(t - frame.Start))
		if net, _, _ := frame.Times(ticks, null); frame.Charged == 0 {
			cells[0] = y.makeCell(frame.Site, logformat.Leaves, ticks)
		} else {
			cells[0], cells[1] = y.makeCell(frame.Site, logformat.Raw, ticks), y.makeCell(frame.Site, logformat.Net, net)
		}
	}
	y.addUp(s, t)
	changed(y.shared)
	changed(cells[0])
	changed(cells[1])
}

func emptyTally() (empty logformat.Tally) {
	for i := range empty.Series {
		empty.Series[i].Min = 1 << 63
	}
	return empty
}

func (y *tally) makeCell(site uint32, series int, ticks float64) *uint32 {
	if y.rows[series] == nil {
		y.rows[series] = new([logformat.Octaves]*logformat.Row)
	}
	if y.cell(series, ticks) == nil {
		octave, _ := logformat.Bucket(ticks)
		id := logformat.RowID(site, series, octave)
		y.rows[series][octave] = (*logformat.Row)(allocate(logformat.TagRow, id, unsafe.Sizeof(logformat.Row{}), nil, rankTotals))
	}
	return y.cell(series, ticks)
}
