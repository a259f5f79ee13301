package logformat

import "math/bits"

// A counter holds its count times CountStep, so that damage to it decodes as an
// absurd count. Multiplying by CountInverse gives the count back.
const (
	CountInverse = 0xf1de83e19937733d
	MaxCount     = 1 << 48
)

// MaxSites bounds site ids.
const MaxSites = 1 << 20

// A Goroutine leads to the open calls of one goroutine. Once that has ended,
// another takes the record over.
type Goroutine struct {
	ID, Parent uint64
	Origin     uint32 // a TagLocation record, or 0
	Stretch    uint32 // the number of its latest Switch
	// Frames is a TagFrames record. Its first frame is unused, and the first
	// with site 0 after that ends the stack.
	Frames uint32

	// A TagFrames record of plain Frames, innermost first, that a panic has
	// unwound; and when it unwound the last of them.
	Unwound     uint32
	UnwoundSize uint64
	UnwoundAt   uint64
}

// A Frame is an open call.
type Frame struct {
	Start uint64
	Site  uint32
	Flags uint32 // Outermost; the other bits are the recorder's own
}

// Outermost marks, in time mode, a call that is not inside one of the same site.
const Outermost = 1

// Fraction is the number of binary places in net times, since a probe may cost
// less than a tick.
const Fraction = 6

// CallTimes is a Frame in time mode, and all of one in format 1.
type CallTimes struct {
	Frame
	Children    int64  // ticks in the calls that it has made
	NetChildren int64  // the same less the cost of probes, with Fraction
	Charged     int64  // how much of its own time went to probes, with Fraction
	Below       uint64 // the recorder's own
}

// Times returns the figures of a call that took ticks: its own time as measured,
// and its net duration and net own time. These two and null have Fraction.
//
//go:nosplit
func (f *CallTimes) Times(ticks, null int64) (self, net, netSelf int64) {
	self = ticks - f.Children
	netSelf = max(self<<Fraction-null-f.Charged, 0)
	return self, netSelf + f.NetChildren, netSelf
}

// Sums are a site's finished calls on one lane. They are floats, because
// many goroutines that wait for days could overflow an integer.
type Sums struct {
	// The own time of the calls that are not in Leaves: in ticks, and net with Fraction.
	Self, NetSelf float64
	NetLeaves     float64 // the net time of those that are, with Fraction
	Series        [SeriesCount]Series
}

// An outermost call goes into Leaves if nothing was charged to it, so that its
// net time is its measured time less Cost.Null; any other into both Raw and Net.
// Net has Fraction.
const (
	Leaves = iota
	Raw
	Net
	SeriesCount
)

// A Series adds up durations. Min means nothing until a Row has counted one.
type Series struct {
	Sum      float64
	Min, Max int64
}

// A Row counts the durations of one octave.
type Row [RowSize]uint64

// The shape of a histogram.
const (
	RowSize = 32
	Octaves = 64
)

// Bucket places a duration in a histogram, by its six highest bits.
//
//go:nosplit
func Bucket(ticks int64) (octave, column uint64) {
	n := uint64(ticks) + 1 // so that 0 has a place
	octave = uint64(bits.Len64(n|1)-1) % Octaves
	return octave, n << (63 - octave) >> 58 % RowSize
}

// BucketRange returns the durations, from low to just under high, that Bucket puts there.
func BucketRange(octave, column uint64) (low, high float64) {
	step := float64(uint64(1)<<octave) / RowSize
	low = step*float64(RowSize+column) - 1
	return low, low + step
}

// RowID is the ID of a TagRow record. Rows with one ID add up.
func RowID(site uint32, series int, octave uint64) uint32 {
	return site<<8 | uint32(series)<<6 | uint32(octave)
}

// SplitRowID is the inverse of RowID.
func SplitRowID(id uint32) (site uint32, series int, octave uint64) {
	return id >> 8, int(id >> 6 & 3), uint64(id % Octaves)
}

// A Seal sums up time mode's records as the process ends in good order. Other
// goroutines may still make calls after it, but a call changes both sums. So if
// just one of them fails to match, the log is damaged.
type Seal struct{ Counts, Times uint64 }

// Add includes a record's payload, if the seal covers its tag. The order does not matter.
func (s *Seal) Add(tag Tag, payload []uint64) {
	if tag == TagGoroutine && len(payload) > 3 {
		// Only where its stack is: the rest changes before a goroutine's first call is counted.
		s.Times += payload[3]
	}
	var sum uint64
	for _, word := range payload {
		sum = (sum ^ word ^ word>>32) * CountStep
	}
	switch tag {
	case TagCounts:
		s.Counts += sum
	case TagTally, TagRow, TagFrames:
		s.Times += sum
	}
}
