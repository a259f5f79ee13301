package graph

import (
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
)

// An EdgeKind says what ties the two ends of an edge.
type EdgeKind uint8

// The kinds of edge.
const (
	Start    EdgeKind = iota // from a go statement to when its goroutine first ran
	Handoff                  // from a timelog.Send to its timelog.Receive, or from a send on a channel to the job that it began
	WakeUp                   // from a channel, lock or sync operation to when the goroutine that it woke ran again
	Transfer                 // from a write to the read that got its first byte, or from a Told to its Heard
)

// An Edge says that what happened at From led to what happened at To, which is not earlier.
type Edge struct {
	From, To Point
	Task     TaskID // the one that a Start, a Handoff or a Transfer begins
	Kind     EdgeKind

	IsMarked     bool          // this Handoff is from a timelog.Send
	IsCall       bool          // this Transfer brings a call of HTTP or gRPC to its server
	IsDispatched bool          // and the goroutine that reads it starts another to serve it
	IsInbound    bool          // this Transfer, of any protocol, is through a pipe or a socket that its reader accepted
	Inferred     bool          // no hook recorded this Start
	State        trace.State   // what a WakeUp's goroutine had been waiting for
	Origin       *trace.Origin // a Start's go statement, if that is known
	Key          string        // of a Handoff, unless that is through a channel
	Sender       TaskID        // of a Handoff or a Transfer: what Visitor.Sent returned

	WaitedAt, WokenAt trace.BacktraceID // of a WakeUp: the wait, and the operation that ended it
}

// A TaskID names a part of one goroutine's time that has a single reason. There are three kinds:
//
//   - a root [Call], which is a reason in itself;
//   - the [Work] that follows a Receive or is a job from a channel, whose reason is the send;
//   - the rest of a goroutine's life until it first waits for work, whose reason is its start.
//
// Where they nest, the goroutine is in the first of these, and in the innermost Work. Root
// calls count down from -1, and the others up from 1. The task 0 has no known reason.
type TaskID int64

// IsCall reports whether the task is a root call.
func (t TaskID) IsCall() bool { return t < 0 }

// A Call is a call that Visitor.IsRoot chose. Until it ends, only Task, Site, Depth and the span's start are set.
type Call struct {
	model.Span
	Task       TaskID
	Site       *model.Site
	Depth      int       // the number of calls around it
	Last       SegmentID // the one that its exit ends
	Duration   int64     // as every view reports it
	Message    string    // the first that the call itself recorded
	Unfinished bool
	Partial    bool // its entry or its exit is not in the log

	hasMessage bool
}

// A Work is what a goroutine does with something that it has received.
type Work struct {
	Edge      // from the Send; To is the Receive
	Spot Spot // of the function that received it
	// Depth is the number of calls around the outermost ones that are part of the work.
	Depth int
	// LastActive is when it was last seen to do something. From then to its End, the
	// goroutine may only have been waiting for more.
	LastActive, End int64
	Last            SegmentID // its goroutine's latest, when it ended

	frames   int    // it ends when fewer calls than this are open
	fetcher  uint32 // the site that returned what was received, if one did; calling it again ends the work
	isActive bool   // it has made a call or a Send
	isPaired bool   // its Send was found
	nextGap  int64  // when the log's next gap begins
	hasEnded bool   // the matcher has passed its end

	isReply      bool         // of a Transfer: see Reply
	isJob        bool         // of a Transfer: it is more than an edge
	stream       trace.Object // of a Transfer: the job lasts until the goroutine waits for more of this one
	isOneRequest bool         // it is a job of the goroutine that writes for a client of HTTP/1
}

// A Visitor reads a graph forwards. Any of its fields may be nil.
type Visitor struct {
	// IsRoot is asked, at each entry outside a root call, whether that begins one. The site is an index into
	// Selection.Sites. Began is then given the call. These two come as the log is read, ahead of the others.
	IsRoot func(site int32, entry Point) bool
	Began  func(*Call)

	// The rest are called in time order.

	// Edge is given each Start, Handoff and Transfer at the time of its head, and WakeUp each of
	// that kind, which are many. The edge is valid only during the call.
	Edge, WakeUp func(*Edge) error
	// Sent is given the task that makes a Send, and returns the one on whose behalf it does.
	// That comes back once, either as an Edge's Sender or through Unreceived, which
	// says whether it was a timelog.Send. Most values of channels are no jobs, and no loss.
	Sent       func(TaskID) TaskID
	Unreceived func(sender TaskID, isMarked bool)
	// Owner is Sent for a write, which may never come back. Sent is asked about its result once the write is read.
	Owner func(TaskID) TaskID
	// Entered is given each root call of a process that talks, with the task that its goroutine was in.
	Entered func(c *Call, within TaskID)
	// Left is told when a goroutine turns from the task that its start began to other work.
	Left func(task TaskID, time int64)
	// WorkEnded is called only for work whose Send was found.
	WorkEnded func(*Work) error
	CallEnded func(*Call) error

	// Reached says, now and then, that all before a time has been told. It is the place to call
	// Graph.Forget; without it, the graph keeps no past. It may return io.EOF to skip what comes later.
	Reached func(time int64) error
}
