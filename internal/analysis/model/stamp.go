package model

// StampKind says what a Stamp marks.
type StampKind uint8

// The kinds of stamp.
const (
	// Begin comes once for a goroutine, before its first stamp that is kept, and
	// has that stamp's time: logs do not say when a goroutine was created.
	Begin StampKind = iota
	Enter
	Exit
	Message
	Send    // the tail of an arrow; Text is its key
	Receive // the head of the arrow with that key, which may be yielded before its Send
)

// Outcome says how a call ended.
type Outcome uint8

// The outcomes.
const (
	Returned   Outcome = iota
	Panicked           // a panic unwound it
	Goexited           // runtime.Goexit unwound it
	Unfinished         // it was running at its process's last stamp
	Cut                // it went on, but its end is not in the log
)

func (o Outcome) String() string {
	return [...]string{"returned", "panic", "goexit", "unfinished", "cut"}[o]
}

// A Stamp is one event that the filters keep.
type Stamp struct {
	Kind      StampKind
	Process   *Process
	Goroutine Goroutine // its Process, PID, ID, Parent and Origin
	Time      int64
	Depth     int // the calls around it, hidden ones included
	Level     int // the calls around it that are kept
	// Site is the call's, or a note's owner: the call around it, or else a site
	// with no name, and perhaps no project either. It is nil for Begin.
	Site *Site
	Text string // of a Message, Send or Receive

	// Resumed is set on both stamps of a call whose entry is not in the log. It
	// starts where the log first knows of it, and counts among the lost calls.
	Resumed bool

	// The rest is set on Exit. Time - Start is as measured; Duration and Self are compensated.
	Start, Duration, Self int64
	Outcome               Outcome
	Outermost             bool // it is not inside another call of the same Site
	Usage                      // if Process.Hooked
	LongestWait           Wait // of its own waits whose place is known
}

// A Wait is one time that a goroutine did not run. Its places are spelled as by Place.String, or empty.
type Wait struct {
	Length      int64
	At, WokenAt string
}
