package binlog

import (
	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/trace"
)

// callKind maps the long events that are an entry or an exit.
func callKind(kind logformat.Kind) (_ trace.Kind, ok bool) {
	switch kind {
	case logformat.Enter:
		return trace.Enter, true
	case logformat.Return:
		return trace.Return, true
	case logformat.Panic:
		return trace.Panic, true
	case logformat.Goexit:
		return trace.Goexit, true
	case logformat.Cut:
		return trace.Cut, true
	case logformat.Switch, logformat.Message, logformat.Send, logformat.Receive, logformat.Overhead:
	}
	return 0, false
}
