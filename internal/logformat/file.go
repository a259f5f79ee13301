package logformat

import "unsafe"

// A log begins with Magic, its version in decimal, and Greeting.
const (
	Magic    = "instrument log, format "
	Greeting = "\nThe rest is binary. Read it with: instrument report FILE\n"
)

// ByteOrder reads as itself only in the writer's byte order.
const ByteOrder = 0x0102030405060708

// A Header starts the file. Records follow it, each at a multiple of Align, with
// zeros in any gaps.
type Header struct {
	Text      [120]byte
	ByteOrder uint64
	// The copies are written one after the other, so a kill can tear only one.
	Status [2]Status
}

// Status is what is known of the process so far. Times are in ticks of its
// clock, and the two readings give the length of a tick.
type Status struct {
	PID   uint64
	Mode  Mode
	Flags Flags

	Wall        int64 // Unix nanoseconds at the first reading
	First, Last Reading
	User        int64 // CPU nanoseconds
	System      int64

	// Cost is what reports take out for each call. TraceCost is what a call would cost in
	// trace mode or, with SlowPath, what one has cost on average with its Overhead events.
	Cost, TraceCost Cost

	Size    uint64 // of the file
	Records uint64 // how many it holds, not counting TagEvents
	Stopped uint64 // with Limited or WriteFailed: when events began to be lost
	Missed  uint64 // calls made before the recorder could start
	Dropped uint64 // samples that were lost
	Check   uint64
}

// A Reading is the tick counter and the monotonic clock at one moment.
type Reading struct {
	Ticks uint64
	Nanos int64
}

// Cost is what a probed call costs, in ticks: Null is what an empty function
// measures, and Full what calling it adds to its caller.
type Cost struct{ Null, Full float64 }

// Sum is the value of Check in an intact Status.
func (s *Status) Sum() uint64 {
	return uint64(hash(hashSeed, unsafe.Slice((*byte)(unsafe.Pointer(s)), unsafe.Offsetof(s.Check))))
}

// Mode is what a process records.
type Mode uint32

// The values of INSTRUMENT_MODE.
const (
	Trace Mode = iota
	Time
	Count
	Baseline
)

// ParseMode is the inverse of Mode.String.
func ParseMode(name string) (Mode, bool) {
	for mode := Trace; mode <= Baseline; mode++ {
		if mode.String() == name {
			return mode, true
		}
	}
	return Trace, false
}

func (m Mode) String() string { return [...]string{"trace", "time", "count", "baseline"}[m&3] }

// Flags say how a recording went.
type Flags uint32

// The flags of a Status.
const (
	Ended       Flags = 1 << iota // main returned, or os.Exit was called
	Limited                       // the file reached its limit
	WriteFailed                   // the file could not grow, as on a full disk
	Flight                        // INSTRUMENT_KEEP=last
	Wrapped                       // a flight recording overwrote its oldest events
	StacksLost                    // some goroutines' open calls did not fit
	TotalsLost                    // some descriptors, counts or totals did not fit
	StoodAside                    // sampling gave way to the program's own profile
)

// Align divides the offset and the size of every record.
const Align = 16

// A Record precedes Size bytes of payload.
type Record struct {
	Tag   Tag // written last
	Size  uint32
	ID    uint32
	Check uint32
}

// A Tag says what a record holds, in four letters.
type Tag uint32

// Sealed records never change, and Check covers their payload.
const (
	TagProcess  Tag = 'p' | 'r'<<8 | 'o'<<16 | 'c'<<24 // Fields: run, arg, host, go, platform, procs, limit, keep, hz
	TagBuild    Tag = 'b' | 'i'<<8 | 'l'<<16 | 'd'<<24 // Fields of a Build
	TagSite     Tag = 's' | 'i'<<8 | 't'<<16 | 'e'<<24 // Fields of a Descriptor
	TagLocation Tag = 'l' | 'o'<<8 | 'c'<<16 | 'n'<<24 // Fields: function, file, line, and entry for a go statement
	TagPath     Tag = 'p' | 'a'<<8 | 't'<<16 | 'h'<<24 // uint32 location ids of a sampled stack, leaf first; 0 pads
	TagSamples  Tag = 's' | 'm'<<8 | 'p'<<16 | 'l'<<24 // Samples
	TagSeal     Tag = 's' | 'e'<<8 | 'a'<<16 | 'l'<<24 // a Seal; ID is Status.Records before it, and any later record voids it
)

// The other records change in place, and Check covers only the Record.
const (
	TagEvents    Tag = 'E' | 'V'<<8 | 'T'<<16 | 'S'<<24 // a Chunk and its words; ID is the lane
	TagBuffer    Tag = 'B' | 'U'<<8 | 'F'<<16 | 'R'<<24 // holds the TagEvents record that a lane is filling
	TagCounts    Tag = 'C' | 'N'<<8 | 'T'<<16 | 'S'<<24 // uint64s: the latest tick, then a counter for each site from 1
	TagGoroutine Tag = 'G' | 'O'<<8 | 'R'<<16 | 'T'<<24 // a Goroutine
	TagFrames    Tag = 'F' | 'R'<<8 | 'M'<<16 | 'S'<<24 // Frames, or TimedFrames in time mode
	TagTally     Tag = 'T' | 'A'<<8 | 'L'<<16 | 'Y'<<24 // a Tally; ID is the site
	TagRow       Tag = 'R' | 'O'<<8 | 'W'<<16 | ' '<<24 // a Row; ID is from RowID
)

// Sealed tags are those in lower case.
func (t Tag) Sealed() bool { return t&0x20 != 0 }

// Known reports whether t is one of the tags above.
func (t Tag) Known() bool {
	switch t {
	case TagProcess, TagBuild, TagSite, TagLocation, TagPath, TagSamples, TagSeal,
		TagEvents, TagBuffer, TagCounts, TagGoroutine, TagFrames, TagTally, TagRow:
		return true
	}
	return false
}

// Sum is the value of Check in an intact record.
func (r Record) Sum(payload []byte) uint32 {
	sum := hash(hashSeed, unsafe.Slice((*byte)(unsafe.Pointer(&r)), unsafe.Offsetof(r.Check)))
	if r.Tag.Sealed() {
		sum = hash(sum, payload)
	}
	return sum
}

// A Sample is Count ticks of the CPU profiler on one stack.
type Sample struct {
	Nanos int64 // on the monotonic clock
	Path  uint32
	Count uint32
}

const hashSeed = 2166136261

// hash is FNV-1a.
func hash(sum uint32, data []byte) uint32 {
	for _, b := range data {
		sum = (sum ^ uint32(b)) * 16777619
	}
	return sum
}
