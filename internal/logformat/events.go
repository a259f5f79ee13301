package logformat

import "unsafe"

// A Chunk heads a sequence of 32-bit words, all written on one lane (a P's
// buffer). Its first event is a Switch, so it can be read alone.
type Chunk struct {
	// Commit holds the number of words in its low half, and in its high half
	// their sum plus Seed. One store thus publishes and seals an event.
	Commit uint64
	Start  uint64 // the lane's last time stamp before this chunk
	Serial uint64 // counts the lane's chunks from 0
	_      uint64
}

// Resetting is the Commit of a buffer between two chunks.
const Resetting = 0xffffffff << 32

// Seed starts the sum in Commit, so that it covers the other fields too.
func (c *Chunk) Seed() uint32 {
	return hash(hashSeed, unsafe.Slice((*byte)(unsafe.Pointer(&c.Start)), 16))
}

// An entry or exit is one word: ExitBit, the site, and the ticks since the
// lane's previous event. A word with site 0 is something else: with ExitBit it
// adds its low bits, shifted by DeltaBits, to the time; without, it heads a long
// event, with a Kind and the number of words that follow.
const (
	ExitBit    = 1 << 31
	DeltaBits  = 17
	MaxDelta   = 1<<DeltaBits - 1
	ShortSites = 1 << (31 - DeltaBits)
	LengthBits = 12
	MaxLength  = 1<<LengthBits - 1
)

// Kind says what a long event is.
type Kind uint32

// The kinds of long event, and their words. Numbers of 64 bits take two, low half first.
const (
	// Switch starts a stretch of one goroutine's events: goroutine (2), time (2),
	// depth, stretch number; then parent (2) and origin, if new to the chunk or at depth 0.
	Switch Kind = 1 + iota

	// These have: ticks since the previous event, site.
	Enter
	Return
	Panic
	Goexit
	Cut // a hand-written scope that was still open when its function ended

	// These have: ticks since the previous event, owning site or 0, length in bytes, text.
	Message
	Send
	Receive

	// Overhead has: ticks since the previous event, ticks spent (2).
	Overhead
)

// The lengths of a Switch.
const (
	ShortSwitch = 6
	LongSwitch  = 9
)
