package trace

// A Role is what a kind of event does to its goroutine's open calls.
type Role uint8

// The roles.
const (
	Annotates Role = iota // it has a Note
	Opens
	Closes
	Observes // it comes from the hooks in the Go runtime
)

// Role returns what events of this kind do.
func (k Kind) Role() Role {
	switch k {
	case Enter, Resume:
		return Opens
	case Return, Panic, Goexit, Unfinished, Cut:
		return Closes
	case Wait, Allocate, Start, End, Stopped, Noted, OutsideWait:
		return Observes
	case Message, Send, Receive, Overhead:
	}
	return Annotates
}

// IsEntry reports whether the event opens a call.
func (k Kind) IsEntry() bool { return k.Role() == Opens }

// IsExit reports whether the event closes the innermost call.
func (k Kind) IsExit() bool { return k.Role() == Closes }

// IsNote reports whether the event's Index is into Batch.Notes.
func (k Kind) IsNote() bool { return k.Role() == Annotates }
