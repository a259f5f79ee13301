package logformat

// From format 3, with hooks, a TagPath record is a stack, and its ID is under MaxStacks. Its
// TagLocation records may have these keys too.
const (
	StartLine = "start"   // of the function
	Standard  = "std"     // 1 if the function is in the standard library
	InCaller  = "inlined" // 1 if it was inlined in the next frame's
)

// Dotless is a key of the TagBuild record, once for each package that is outside the standard
// library though its import path starts like one inside.
const Dotless = "dotless"

// MainPackage is a key of the TagBuild record: the import path of the functions that are named main.
const MainPackage = "main"

// Sources is a key of the TagBuild record: the hashes of the source; see package sourcesums.
const Sources = "sources"

// Mount is a key of the TagBuild record, once for each import path at which the recorder or a part of it lies.
const Mount = "mount"

// The flags of a Status that are about those places.
const (
	ThreadClock   Flags = 1 << (27 + iota) // threads' CPU clocks were read, so Running is CPU time
	StacksCut                              // the table of stacks was full, and further stacks are only their place
	PlacesLost                             // and then even some of those did not fit
	HasStreams                             // reads and writes of sockets and pipes were followed
	HoldersUnsure                          // some lock may be listed under a goroutine that no longer holds it
)

// The long events of format 3.
const (
	// Because comes just before a Wait, and says more of it. It has: ticks since the previous event; the stack, with
	// the waker's stack in its high half; the Cause, if any; and each Object (2), starting with the one that ended the wait.
	Because Kind = 21
	// FirstFact plus a FactKind has: ticks since the previous event, Stack, Object (2), Value (2) and
	// Other (2), less any zeros at the end.
	FirstFact Kind = 22
)

// TagPeer is a record of Fields that name the other end of connections: kind (tcp, unix or pipe), address
// (in hexadecimal: a host, or a path), port (0 for a peer that was accepted) and role (this end's Role).
const TagPeer Tag = 'p' | 'e'<<8 | 'e'<<16 | 'r'<<24

// A StreamUse is what a library does with one of the many streams of a connection, as in HTTP/2. A fact of the kind Wrote
// has it above the low 16 bits of its Stack. Its Object is then the exclusive or of the connection's Keys, and its Value the stream's id.
type StreamUse uint32

// The uses.
const (
	Connects StreamUse = iota // the goroutine's latest socket is the connection; that makes no fact
	Asks
	IsAsked
	Answers
	IsAnswered
)

// The records of format 3 that change in place.
const (
	TagStackSums Tag = 'S' | 'U'<<8 | 'M'<<16 | 'S'<<24 // StackSums; ID is the stack
	TagCensus    Tag = 'H' | 'E'<<8 | 'A'<<16 | 'P'<<24 // a Census and its Residents
	TagLeftLocks Tag = 'L' | 'E'<<8 | 'F'<<16 | 'T'<<24 // LeftLocks
	TagQuota     Tag = 'Q' | 'U'<<8 | 'O'<<16 | 'T'<<24 // a Quota
)

// StackSums are, in time mode, what happened at one stack on all goroutines. Like
// a counter, each holds its value times CountStep.
type StackSums struct {
	Waits          uint64
	Ticks          [StateCount]uint64
	CPU            uint64 // sampled nanoseconds
	Objects, Bytes uint64 // sampled
}

// A Census is the live heap at one collection. It is unused if Check is 0.
type Census struct {
	Check uint64
	At    uint64
	Heap
	Unit  uint64 // the bytes that one sample stood for, unless its object was larger
	Count uint64 // of the Residents that follow
}

// Residents are the live objects that were allocated at one stack, estimated from samples.
type Residents struct {
	Stack          uint32
	Objects, Bytes float32
}

// Sum is the value of Check in an intact Census. It is never 0.
func (c *Census) Sum(residents []Residents) uint64 {
	sum := mix(c.At, c.Cycle, c.Marked, c.StackBytes, c.Unit, c.Count)
	for _, r := range residents {
		sum = mix(sum, uint64(r.Stack), uint64(r.Objects), uint64(r.Bytes))
	}
	return sum | 1
}

// A LeftLock is one that a goroutine still held when it ended. It is unused if Lock is 0.
type LeftLock struct {
	Lock          Object
	Goroutine, At uint64
	Taken, Origin uint32
}

// A Quota is the CPU limit of the process's control group, and what that has cost the group since the process began.
type Quota struct {
	MilliCPUs, Periods, ThrottledNanos uint64
	Check                              uint64
}

// Sum is the value of Check in an intact Quota.
func (q *Quota) Sum() uint64 { return mix(q.MilliCPUs, q.Periods, q.ThrottledNanos) }
