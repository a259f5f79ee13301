package logformat

// These flags of a Status say why a recording fell short. Status.Stopped says when.
const (
	Closed  Flags = 1 << (8 + iota) // the program closed the log's descriptor, and recording stopped
	Deleted                         // the log was deleted, and recording stopped

	// These two go with WriteFailed.
	FileTooLarge // the system's limit on the size of a file was reached
	MapFailed    // the new part of the file could not be mapped into memory

	Truncated // another program truncated the log, and recording stopped
	Faulted   // the system could not write a mapped page, and recording stopped
)

// SlowPath is the flag, from format 3, of a process in which every probe takes the slow path.
const SlowPath Flags = 1 << 14

// Gone is the flags after which nothing at all was recorded.
const Gone = Closed | Deleted | Truncated | Faulted

// TagExit is a record that holds an Exit. It changes in place.
const TagExit Tag = 'E' | 'X'<<8 | 'I'<<16 | 'T'<<24

// An Exit is filled in by C code when the process calls C's exit, at which no Go
// code can safely run. That code takes it for an array of four numbers.
type Exit struct {
	Nanos        int64 // the monotonic clock when the record was made; exit adds the time since
	User, System int64 // CPU nanoseconds, or 0 if they are unknown
	Check        int64 // written last: ExitMagic plus the three numbers above
}

// ExitMagic keeps an Exit that has not been filled in from adding up.
const ExitMagic = 0x45584954

// Happened reports whether the process called exit.
func (e *Exit) Happened() bool { return e.Check == ExitMagic+e.Nanos+e.User+e.System }
