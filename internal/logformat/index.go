package logformat

import (
	"unsafe"
)

// LongCall is an age in ticks. A call is long from the first Switch to its
// goroutine that finds it at least this old. Any other call began less than
// LongCall before the stretch in which it ends, so a reader need not look far for it.
const LongCall = 1 << 21

// Began comes just before the exit of a long call. It has: ticks since the
// previous event, and the time of the call's entry (2).
const Began Kind = 11

// Abandoned says that a goroutine ended inside a scope, which neither an exit
// nor a stack of open calls then shows. The index does not cover such a log.
const Abandoned Flags = 1 << 16

// A Summary is a stored chunk's part of the index.
type Summary struct {
	// Goroutines has the GoroutineBit of each that has a stretch in the chunk inside a long call.
	Goroutines uint32
	// Reach is how far before the chunk's Start the long calls that end in it
	// began: 0 if there are none, and else under Reach times LongCall.
	Reach uint32
}

const (
	fieldBits = 24
	// Any is the value of a field that rules nothing out.
	Any = 1<<fieldBits - 1
)

// GoroutineBits is the number of bits that goroutines share in a Summary.
const GoroutineBits = fieldBits

// GoroutineBit returns which of them stands for a goroutine.
func GoroutineBit(id uint64) uint { return uint(id % GoroutineBits) }

// Cover adds a long call that began at start and ends in c.
func (s *Summary) Cover(c *Chunk, start uint64) {
	before := c.Start - min(c.Start, start)
	s.Reach = max(s.Reach, uint32(min(before/LongCall+1, Any)))
}

// Earliest returns a time before which no long call that ends in c began.
func (s Summary) Earliest(c *Chunk) uint64 {
	switch s.Reach {
	case 0:
		return 1<<64 - 1
	case Any:
		return 0
	}
	return c.Start - min(c.Start, uint64(s.Reach)*LongCall)
}

// Store puts the summary, and a check, in the word of c that format 1 leaves blank.
func (s Summary) Store(c *Chunk) { *blankWord(c) = s.sealed(c) }

// LoadSummary is the inverse of Store. If c has no intact summary, the result
// rules nothing out and ok is false.
func LoadSummary(c *Chunk) (s Summary, ok bool) {
	word := *blankWord(c)
	s = Summary{Goroutines: uint32(word) & Any, Reach: uint32(word>>fieldBits) & Any}
	if word != s.sealed(c) {
		return Summary{Any, Any}, false
	}
	return s, true
}

// sealed covers the chunk's length, sum, start and serial too. Its top bit is always set.
func (s Summary) sealed(c *Chunk) uint64 {
	fields := uint64(s.Goroutines) | uint64(s.Reach)<<fieldBits
	check := ((c.Commit+uint64(c.Seed()))*CountStep + fields) * CountStep
	return 1<<63 | check>>(2*fieldBits)<<(2*fieldBits) | fields
}

func blankWord(c *Chunk) *uint64 {
	return (*uint64)(unsafe.Add(unsafe.Pointer(c), unsafe.Sizeof(*c)-8))
}
