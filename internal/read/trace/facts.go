package trace

// An Object is a channel, a lock, a Cond or a WaitGroup, within one process. 0 is none. All but
// a channel are known by their address, which another may take over after a collection.
type Object uint64

// IsBuffered reports whether a channel has a buffer.
func (o Object) IsBuffered() bool { return o&(1<<62) != 0 }

// An Operation is what a goroutine waits in.
type Operation uint8

// The operations.
const (
	OnOther Operation = iota // or the log does not say
	OnReceive
	OnSend
	OnSelect
	OnNothing    // a nil channel, or a select that has no other: it can never end
	OnMutex      // Lock of a Mutex, as in Once.Do; or of an RWMutex, behind another writer
	OnWriter     // RLock, behind a writer that has the lock or waits for it
	OnReaders    // Lock of an RWMutex, behind readers. The writer already counts as a holder.
	OnDescriptor // Read or Write of a file or a socket, behind another
	OnCond
	OnWaitGroup
)

// IsLock reports whether the operation's Object has holders.
func (o Operation) IsLock() bool { return OnMutex <= o && o <= OnDescriptor }

// A Cause says where and for what a goroutine waits. Only a log of format 3 has one.
type Cause struct {
	// Object is what it waits on. Of a select's channels it is the one whose other side ended
	// the wait, if a goroutine did that, and else the first. A timer's channel is never listed.
	// In the state Network it is the stream, as in a Fact of the kind Wrote or Read, and 0 for an Accept or a dial.
	Object    Object
	Backtrace BacktraceID
	Peer      PeerID // in the state Network
	Operation Operation
	Sending   bool // on that channel

	HasTimer    bool // a timer or a ticker feeds one of its channels
	MoreObjects bool // it is a select with more channels than are listed
	ByTimer     bool // a timer ended the wait
	ByClose     bool // closing the channel ended the wait
}

// A Use is an Object that a goroutine waits on.
type Use struct {
	Object  Object
	Sending bool
}

// A Hold is a lock that a goroutine has.
type Hold struct {
	Lock Object
	// Taken has just the line that took it. For a lock inside the standard library, as
	// in Once or a Logger, that is the user's line which led there, if there is one nearby.
	Taken  BacktraceID
	Shared bool // as a reader
}

// A LeftLock is one that a goroutine still had when it ended, and that nobody has released since.
// Its address may by now be another lock's.
type LeftLock struct {
	Hold
	Goroutine Goroutine // with no Parent
	Time      int64
}

// A Fact is the payload of an event of the kind Noted.
type Fact struct {
	Kind      FactKind
	Backtrace BacktraceID
	Peer      PeerID
	Flag      bool
	Object    Object
	Value     int64
	Other     uint64 // a goroutine
	Ago       int64  // how long before its event it happened
}

// FactKind says what a Fact is about, and what its fields mean.
type FactKind uint8

// The kinds of Fact.
const (
	// Ran is a CPU sample of Value nanoseconds, taken Ago. No call of the goroutine began or ended since, with
	// rare exceptions. With Flag it was taken on the runtime's own goroutines or its scheduler, and not on this one.
	Ran FactKind = iota
	// Made is a sample of the heap. It stands for Value bytes, in objects of Other bytes each.
	Made
	// Unlocked is the release of the lock Object while others waited for it, with Flag by a reader. Backtrace is as
	// Hold.Taken, and Value how long ago that was; 0 if that is unknown, as until its line has once had a waiter.
	// Other had taken it, if not this goroutine. Of holds under 5 µs that wake nobody, only one in 50 µs has a Fact.
	// A writer that wakes readers may have two for one hold.
	Unlocked
	// Put is a value that entered the slot Value of the buffer of the channel Object. If Other is set, that is the sender, which
	// waited until this goroutine received; without a buffer, its value passes through slot 0. A value that is handed straight
	// to a waiting receiver has no Fact: the receiver's Wait tells of it.
	Put
	// Took is the receipt of the value that the latest Put left in that slot.
	Took
	// Unfollowed says that the channel Object was too busy, and has no more Put and Took.
	Unfollowed
	// AlsoAwaited follows the Wait of a select, for each further channel that is listed. With Flag it wanted to send.
	AlsoAwaited
	// Wrote is Other bytes that a system call, which began Ago, wrote to a socket or a pipe after Value earlier ones. With
	// none, it closed the descriptor. Object is one direction of the stream, and is the same in the log of the other end,
	// unless addresses were translated on the way. A later connection between the same ports has it too, and starts at 0 again.
	// So does each further descriptor for one end, as when several processes write to one pipe.
	Wrote
	// Read is the same for a read. With no bytes, it found the end of the stream.
	Read
	// Told is something that the goroutine sends on the stream Value of the connection Object, which has many, as in HTTP/2.
	// With Flag it goes from the server to the client. Another goroutine may write the bytes, and those of other streams with them.
	Told
	// Heard is the same at the other end, where the goroutine turns to what has arrived.
	Heard
)

// A PeerID is a key of Process.Peers. 0 stands for an unknown peer.
type PeerID uint16

// A Peer is the other end of some connections.
type Peer struct {
	Kind string // tcp, unix or pipe
	Name string // the host and port that were Dialed, or the path of a socket; may be empty
	// A pipe counts as Accepted if it is standard input, output or error. Neither is set for any other, or for an inherited socket.
	Dialed, Accepted bool
}
