package binlog

import (
	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/trace"
)

// This file decodes what waits were for, and the other facts that the hooks report from format 3.

var operations = [logformat.OperationMask + 1]trace.Operation{
	logformat.OnReceive: trace.OnReceive, logformat.OnSend: trace.OnSend, logformat.OnSelect: trace.OnSelect,
	logformat.OnNothing: trace.OnNothing, logformat.OnMutex: trace.OnMutex, logformat.OnWriter: trace.OnWriter,
	logformat.OnReaders: trace.OnReaders, logformat.OnDescriptor: trace.OnDescriptor, logformat.OnCond: trace.OnCond,
	logformat.OnWaitGroup: trace.OnWaitGroup,
}

// splitObject takes off the flag, which is Sending for a channel and AsReader for a lock.
func splitObject(object logformat.Object) (_ trace.Object, flag bool) {
	return trace.Object(object &^ logformat.Sending), object&logformat.Sending != 0
}

func (f *facts) causeOf(stack uint32, cause logformat.Cause, object, second logformat.Object) trace.Cause {
	c := trace.Cause{
		Backtrace: f.backtraces.id(stack), Operation: operations[cause&logformat.OperationMask],
		HasTimer: cause&logformat.HasTimer != 0, MoreObjects: cause&logformat.MoreObjects != 0,
		ByTimer: cause&logformat.ByTimer != 0, ByClose: cause&logformat.ByClose != 0,
	}
	if cause&logformat.OperationMask == logformat.OnNetwork {
		c.Object, c.Peer = trace.Object(object), trace.PeerID(second)
	} else if c.Operation != trace.OnOther {
		c.Object, c.Sending = splitObject(object)
	}
	return c
}

func (f *facts) holdOf(lock logformat.Object, taken uint32) trace.Hold {
	object, shared := splitObject(lock)
	return trace.Hold{Lock: object, Taken: f.backtraces.id(taken &^ logformat.WasTimed), Shared: shared}
}

// addBecause returns the words of the wait's further objects.
func (r *reader) addBecause(pause *trace.Pause) (others []uint32) {
	if len(r.because) == 0 {
		return nil
	}
	var words [6]uint32
	copy(words[:], r.because)
	pause.Cause = r.causeOf(words[0]%logformat.MaxStacks, logformat.Cause(words[1]), logformat.Object(join(words[2:])), logformat.Object(join(words[4:])))
	pause.WakerBacktrace = r.backtraces.id(words[0] / logformat.MaxStacks)
	if pause.Operation != trace.OnSelect {
		return nil
	}
	return r.because[min(4, len(r.because)):]
}

func (r *reader) decodeFact(b *trace.Batch, g *goroutine, kind logformat.FactKind, body []uint32) {
	var words [7]uint32
	copy(words[:], body)
	object, value, other := join(words[1:]), int64(join(words[3:])%maxBytes), join(words[5:])
	fact := trace.Fact{Backtrace: r.backtraces.id(words[0]), Value: value}
	switch kind {
	case logformat.Ran:
		fact.Kind, fact.Flag, fact.Ago = trace.Ran, other != 0, r.ago(g, object)
	case logformat.Made:
		fact.Kind, fact.Other = trace.Made, max(object%maxBytes, 1)
	case logformat.Yielded:
		fact.Kind, fact.Other, fact.Value = trace.Unlocked, other, max(r.ago(g, uint64(value)), min(value, 1))
		fact.Object, fact.Flag = splitObject(logformat.Object(object))
	case logformat.Put:
		fact.Kind, fact.Object = trace.Put, trace.Object(object)
	case logformat.Took:
		fact.Kind, fact.Object, fact.Value = trace.Took, trace.Object(object), value%(1<<logformat.SlotBits)
		if other == 0 {
			break
		}
		first := fact
		first.Kind, first.Other, first.Backtrace = trace.Put, other, r.backtraces.id(uint32(join(words[3:])>>logformat.SlotBits))
		if fact.Object.IsBuffered() {
			fact, first = first, fact
		}
		r.fact(b, g, first)
	case logformat.Wrote, logformat.Read:
		fact = trace.Fact{Kind: trace.Read, Peer: trace.PeerID(words[0]), Object: trace.Object(object), Value: value, Other: uint64(words[5]), Ago: r.ago(g, uint64(words[6]))}
		if kind == logformat.Wrote {
			fact.Kind = trace.Wrote
		}
		if use := logformat.StreamUse(words[0] >> 16); use != 0 {
			if fact.Kind = trace.Heard; use == logformat.Asks || use == logformat.Answers {
				fact.Kind = trace.Told
			}
			fact.Flag = use >= logformat.Answers
		}
	default:
		fact.Kind, fact.Object = trace.Unfollowed, trace.Object(object)
	}
	r.fact(b, g, fact)
}

// ago converts ticks before the goroutine's latest event.
func (r *reader) ago(g *goroutine, ticks uint64) int64 {
	return r.clock.time(g.last) - r.clock.time(g.last-min(ticks, g.last))
}

func (r *reader) fact(b *trace.Batch, g *goroutine, fact trace.Fact) {
	r.emit(b, g, trace.Noted, uint32(len(b.Facts)))
	b.Facts = append(b.Facts, fact)
}
