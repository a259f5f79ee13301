package logformat

// An Object is the address of something that goroutines wait on. For a channel the bits above
// the address hold a random number, which tells it from an earlier channel at that address.
type Object uint64

// The flags of an Object.
const (
	Buffered Object = 1 << 62 // of a channel
	Sending  Object = 1 << 63 // of a channel that is waited on: the goroutine wants to send
	AsReader Object = 1 << 63 // of a lock that is held: the goroutine is a reader
)

// A Cause is the operation that a goroutine waits in, and flags.
type Cause uint32

// The operations. 0 is any other.
const (
	OnReceive Cause = 1 + iota
	OnSend
	OnSelect
	OnNothing    // a nil channel, or a select that has no other
	OnMutex      // a Mutex, or another writer of an RWMutex
	OnWriter     // RLock
	OnReaders    // Lock of an RWMutex
	OnDescriptor // another Read or Write of a file or a socket
	OnCond
	OnWaitGroup
	OnNetwork // its Objects are the Key of the direction that it waits for, and the Peer

	OperationMask Cause = 1<<5 - 1
)

// The flags of a Cause.
const (
	HasTimer    Cause = 1 << (5 + iota) // a timer or a ticker feeds one of its channels, which is not among its Objects
	MoreObjects                         // it waits on more channels than are listed
	ByTimer                             // a timer ended the wait
	ByClose                             // closing the channel ended the wait
)

// A Fact is something that the hooks saw a goroutine do. What its numbers mean depends on its Kind.
type Fact struct {
	Kind         FactKind
	Stack        uint32
	Object       Object
	Value, Other uint64
}

// FactKind says what a Fact is about.
type FactKind uint32

// The kinds of Fact.
const (
	// Ran is a CPU sample. Object is how many ticks ago it was taken, and Value its
	// nanoseconds. Other is 1 if it is Nobody's, and this goroutine only wrote it down.
	Ran FactKind = iota
	// Made is a sample of the heap. Object is the size of the object, and Value the bytes that it stands for.
	Made
	// Yielded is for a lock that others waited for. Stack is where it had been taken, and Value for how
	// many ticks, or 0 if that is unknown. Other is the goroutine that took it, if that is not this one.
	Yielded
	// Put is a value that entered the slot Value of a channel's buffer.
	Put
	// Took is a value that left the slot Value of a channel's buffer. If a sender was waiting, that is Other, and Value has its
	// stack above SlotBits. Its value then entered the same slot or, if there is no buffer, is the one that was taken.
	Took
	// Unfollowed says that a channel was too busy, and has no more Put and Took.
	Unfollowed
	// Wrote is bytes that entered a Stream. Stack is the Peer, Object the Key, and Value how many bytes had gone
	// before. Other has their number, which is 0 for a close, and in its high half the ticks since the call began.
	Wrote
	// Read is the same for bytes that left a Stream, or for its end.
	Read
	FactKinds
)

// SlotBits is enough for any slot of a channel whose values take memory.
const SlotBits = 48

// A SystemCall is one of Linux, with its first arguments.
type SystemCall struct {
	Number    uintptr
	Arguments [4]uintptr
	Result    uintptr // all ones for a failure
}

// A Stream is a descriptor of a TCP socket, a Unix socket or a pipe. Its arrays are by direction: reading, then writing.
type Stream struct {
	// Keys are numbers that both ends work out alike, so what one writes under a key the other reads under it.
	Keys    [2]Object
	Offsets [2]uint64
	Peer    uint16 // a TagPeer record, or 0
	Role    Role
	IsKnown bool // what kind of descriptor it is; any other kind has no Keys
}

// A Role says which end of a connection a socket is.
type Role uint8

// The roles. 0 is unknown, as for an inherited socket.
const (
	Dialed Role = 1 + iota
	Accepted
)
