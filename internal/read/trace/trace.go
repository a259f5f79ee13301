// Package trace is what a log says, whatever its format: the facts about one
// process, and its events as a stream. Readers produce these types and the
// analyzer consumes them.
//
// All times are nanoseconds, and time stamps count from Process.Start.
package trace

// A Log is the record of one process.
type Log interface {
	// Process is complete as soon as the log is open, losses included.
	Process() *Process
	// Events starts a pass over the events that a window needs. Every pass over
	// one window yields the same stream, even if the process still runs, and
	// passes may overlap.
	Events(Window) (Reader, error)
	Close() error
}

// A Reader yields a log's events in batches.
//
// The stream is well formed however damaged the log was: on each goroutine
// times never decrease, and every Enter or Resume has one matching exit with
// the same Site. Stretches come in order of their first time stamp, so those of
// different goroutines may overlap; the exits that close the log come last.
type Reader interface {
	// Read refills b, reusing its slices. After the last batch it returns io.EOF.
	Read(b *Batch) error
	// Progress is the share of the log read so far, from 0 to 1.
	Progress() float64
	Close() error
}

// A Batch holds some thousands of events. Nothing in it refers to another
// batch, so it can be handed to another goroutine.
type Batch struct {
	Stretches []Stretch
	Events    []Event
	Notes     []Note
	Details   []Detail
	Stops     []Stop
	Facts     []Fact
}

// Reset empties b and keeps its memory.
func (b *Batch) Reset() {
	b.Stretches, b.Events, b.Notes = b.Stretches[:0], b.Events[:0], b.Notes[:0]
	b.Details, b.Stops, b.Facts = b.Details[:0], b.Stops[:0], b.Facts[:0]
}

// A Stretch is Batch.Events[From:To]: consecutive events of one goroutine.
type Stretch struct {
	Goroutine Goroutine
	From, To  int
}

// A Goroutine says who recorded a stretch. Parent and Origin are set on the
// goroutine's first stretch, and on any that starts outside all calls.
type Goroutine struct {
	ID     uint64
	Parent uint64  // 0 for the main goroutine, or if unknown
	Origin *Origin // nil for the main goroutine, or if unknown
	Birth  *Birth  // set with Origin, in a log with hooks
}

// An Origin is the go statement that created a goroutine.
type Origin struct {
	Location
	Entry string // the function that the goroutine began with, if known

	// With hooks: the function that it was started for, and the user's code that asked for that.
	Runs    string
	AskedBy Location
	Wrapper string // the user's literal that held Runs, and may have done more than call it
	Test    string // the name of the test that it runs, if any
}

// A Location is a place in the program's source.
type Location struct {
	Function string
	File     string
	Line     int
}

// An Event is one time stamp.
type Event struct {
	Time int64
	// Index is into Process.Sites for entries and exits, Batch.Notes for notes,
	// Batch.Stops for Stopped, Batch.Facts for Noted, and Batch.Details for the other kinds of Observes.
	Index uint32
	Kind  Kind
}

// Kind says what an event marks.
type Kind uint8

// The kinds of event. Their numbers mean nothing: ask a Kind for its Role.
const (
	Enter Kind = iota
	// Resume stands for an entry that is not in the log, because it came before
	// a flight recording's window or in a damaged part. It is no new call:
	// Totals.Lost, or an earlier Enter, has counted it.
	Resume

	Return
	Panic      // the call was unwound by a panic
	Goexit     // the call was unwound by runtime.Goexit
	Unfinished // still running at the process's last time stamp
	Cut        // the call went on, but its end is not in the log

	Message
	Send
	Receive
	// Overhead is time that the recorder has just spent on rare work, beyond
	// Process.Cost, inside the innermost open call.
	Overhead

	// The rest come only from a log with hooks. All time outside a Wait is Running.

	Wait     // the goroutine runs again, or the log ends while it waits; Detail.Pause looks back
	Allocate // what the innermost open call has itself allocated since the goroutine's last event

	// These, and a Wait outside all calls, come only with Window.Everyone; but see Window.Landmarks.

	// Start is when a goroutine first runs. Its Pause reaches back to its creation or, in
	// the state Sleep, to the setting of its timer; the waker is the creator. A
	// goroutine that began before the recording, as the main one did, has none.
	Start
	End
	// Stopped is about the whole process, and only comes on some goroutine soon after the stop.
	Stopped

	Noted // a Fact, inside a call or not; it comes only with Window.Facts
	// OutsideWait is a Wait outside all calls that only Window.Waits has asked for. Its own kind lets others who share the pass ignore it.
	OutsideWait
)

// A Detail is the payload of a Wait, Allocate, Start or End.
type Detail struct {
	Pause       Pause
	Allocations Allocations
	CreatorSite uint32 // of a Start: the creator's innermost open call then, or 0
}

// A Note is the payload of a Message, Send, Receive or Overhead.
type Note struct {
	Text string // the message, or the key that ties a Send to its Receive
	// Site owns a message. With 0 the innermost open call does, if there is one. A Receive
	// has one only if that call is about to return what it received, for its caller to work on.
	Site     uint32
	Duration int64 // of an Overhead
}
