package analyze

import "github.com/instrument/instrument/analyze/internal/model"

// StampKind says what a Stamp marks.
type StampKind = model.StampKind

// Outcome says how a call ended.
type Outcome = model.Outcome

// A Stamp is one event that the filters keep.
type Stamp = model.Stamp

// The kinds of stamp.
const (
	Begin   = model.Begin // once for a goroutine, before its first kept stamp and with that one's time
	Enter   = model.Enter
	Exit    = model.Exit
	Message = model.Message
	Send    = model.Send    // the tail of an arrow; Text is its key
	Receive = model.Receive // the head of the arrow with that key, which may be yielded before its Send
)

// The outcomes.
const (
	Returned   = model.Returned
	Panicked   = model.Panicked   // a panic unwound it
	Goexited   = model.Goexited   // runtime.Goexit unwound it
	Unfinished = model.Unfinished // it was running at its process's last stamp
	Cut        = model.Cut        // it went on, but its end is not in the log
)
