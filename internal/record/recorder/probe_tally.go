package recorder

import (
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// Time mode adds each call up as it ends.

// A tally leads to a site's totals on one lane. Rows are made as they are
// needed, since most functions take only a few octaves of time. The pointers to
// the rows are in the tally itself, so that a short call with no callees finds its row
// in the same cache line as the field shared.
type tally struct {
	shared *logformat.Tally
	latest [logformat.SeriesCount]*uint64 // the cells of shared.Latest. Rows keeps them alive, so assembly may store them too.
	rows   [logformat.SeriesCount]rows
}

type rows [logformat.Octaves]*logformat.Row

// null is Cost.Null, and charge what a call costs its caller's own time. Both have Fraction.
var null, charge int64

//go:nosplit
func (s *stack) timedAt(offset uintptr) *logformat.CallTimes {
	return (*logformat.CallTimes)(unsafe.Add(s.frames, offset))
}

// chargeOverhead takes ticks that the recorder has spent out of the innermost call's own time.
func (s *stack) chargeOverhead(ticks uint64) {
	s.timedAt(s.top).Charged += int64(ticks << logformat.Fraction)
}

// outermosts is a hash table that finds a site's outermost open call. Each entry is the offset of
// the latest outermost frame whose site has those low bits, and that frame's Below is the offset of
// the one before. A stack is under 4 GB.
type outermosts [128]uint32

//go:nosplit
func (o *outermosts) of(site uint32) *uint32 { return &o[site%uint32(len(o))] }

// pushTimed looks at only the few outermost frames whose sites are like this one, however deep the stack.
func (s *stack) pushTimed(id, flags uint32, t uint64) {
	latest := s.outermosts.of(id)
	below := uint64(*latest)
	s.top += timedSize
	if !s.holds(id, uintptr(below)) {
		flags, *latest = flags|logformat.Outermost, uint32(s.top)
	}
	*s.timedAt(s.top) = logformat.CallTimes{Frame: logformat.Frame{Start: t, Site: id, Flags: flags}, Below: below}
}

// holds follows the outermost frames down from that offset. They lead only down, unless a page has been lost.
//
//go:nosplit
func (s *stack) holds(site uint32, offset uintptr) bool {
	for above := s.top; offset != 0 && offset < above; above, offset = offset, uintptr(s.timedAt(offset).Below) {
		if s.at(offset).Site == site {
			return true
		}
	}
	return false
}

// cell returns the histogram's counter for a duration, or nil if it needs a new row.
//
//go:nosplit
func (r *rows) cell(ticks int64) *uint64 {
	octave, column := logformat.Bucket(ticks)
	if row := r[octave]; row != nil {
		return &row[column]
	}
	return nil
}

// observe adds a call to a series. It counts the previous call in the histogram, and leaves this
// one in Latest until the next. The address of this call's cell depends on the clock reading, and
// on many processors all later loads would wait for a store to such an address.
func (y *tally) observe(index int, cell *uint64, ticks int64) {
	if previous := y.latest[index]; previous != nil {
		*previous++
		changed(previous)
	}
	y.latest[index], y.shared.Latest[index] = cell, ticks+1
	series := &y.shared.Series[index]
	if ticks > series.Max {
		series.Max = ticks
	}
	if ticks < series.Min {
		series.Min = ticks
	}
	series.Sum += float64(ticks)
}

//go:nosplit
func (l *lane) tallyOf(site uint32) *tally {
	if uintptr(site) >= uintptr(len(l.tallies)) {
		return nil
	}
	return l.tallies[site]
}

// addUp counts a call that took ticks. If a row is missing it changes nothing and returns false.
// It is not nosplit, because without optimisation its frame would pass the linker's limit for those.
func (y *tally) addUp(frame *logformat.CallTimes, ticks int64) bool {
	if !isLeaf(frame) {
		return y.addUpCaller(frame, ticks)
	}
	cell := y.rows[logformat.Leaves].cell(ticks)
	if cell == nil {
		return false
	}
	y.observe(logformat.Leaves, cell, ticks)
	chargeCaller(frame, ticks, y.addNetLeaf(ticks))
	return true
}

// addUpCaller is addUp for a call that is no leaf.
func (y *tally) addUpCaller(frame *logformat.CallTimes, ticks int64) bool {
	self, net, netSelf := frame.Times(ticks, null)
	if frame.Flags&logformat.Outermost != 0 {
		rawCell, netCell := y.rows[logformat.Raw].cell(ticks), y.rows[logformat.Net].cell(net)
		if rawCell == nil || netCell == nil {
			return false
		}
		y.observe(logformat.Raw, rawCell, ticks)
		y.observe(logformat.Net, netCell, net)
	}
	y.shared.Self += float64(self)
	y.shared.NetSelf += float64(netSelf)
	chargeCaller(frame, ticks, net)
	return true
}

//go:nosplit
func (y *tally) addNetLeaf(ticks int64) (net int64) {
	net = max(ticks<<logformat.Fraction-null, 0)
	y.shared.NetLeaves += float64(net)
	return net
}

//go:nosplit
func chargeCaller(frame *logformat.CallTimes, ticks, net int64) {
	caller := (*logformat.CallTimes)(unsafe.Add(unsafe.Pointer(frame), -int(timedSize)))
	caller.Children += ticks
	caller.NetChildren += net
	caller.Charged += charge
}

//go:nosplit
func isLeaf(frame *logformat.CallTimes) bool {
	return frame.Charged == 0 && frame.Flags&logformat.Outermost != 0
}

// addUpSlowly is addUp on a held lane, making whatever is missing.
func (l *lane) addUpSlowly(s *stack, t uint64) {
	frame := s.timedAt(s.top)
	y := l.tallies[frame.Site]
	if y == nil {
		empty := emptyTally()
		content := bytesAt(unsafe.Pointer(&empty), unsafe.Sizeof(empty))
		shared := allocate(logformat.TagTally, frame.Site, uintptr(len(content)), content, rankTimes)
		y = &tally{shared: (*logformat.Tally)(shared)}
		l.tallies[frame.Site] = y
	}
	if ticks := int64(t - frame.Start); isLeaf(frame) {
		y.makeRow(frame.Site, logformat.Leaves, ticks)
	} else if _, net, _ := frame.Times(ticks, null); frame.Flags&logformat.Outermost != 0 {
		y.makeRow(frame.Site, logformat.Raw, ticks)
		y.makeRow(frame.Site, logformat.Net, net)
	}
	if !y.addUp(frame, int64(t-frame.Start)) { // another lane has just changed null
		l.addUpSlowly(s, t)
		return
	}
	changed(y.shared)
}

func emptyTally() (empty logformat.Tally) {
	for i := range empty.Series {
		empty.Series[i].Min = 1<<63 - 1
	}
	return empty
}

func (y *tally) makeRow(site uint32, series int, ticks int64) {
	if y.rows[series].cell(ticks) == nil {
		octave, _ := logformat.Bucket(ticks)
		id := logformat.RowID(site, series, octave)
		y.rows[series][octave] = (*logformat.Row)(allocate(logformat.TagRow, id, unsafe.Sizeof(logformat.Row{}), nil, rankTimes))
	}
}
