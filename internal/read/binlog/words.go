package binlog

import (
	"iter"
	"slices"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/trace"
)

const siteMask = logformat.ShortSites - 1

func join(words []uint32) uint64 { return uint64(words[0]) | uint64(words[1])<<32 }

const firstFact, lastFact = logformat.FirstFact, logformat.FirstFact + logformat.Kind(logformat.FactKinds) - 1

// leastBody is the fewest words that follow the first of each kind of long event.
var leastBody = [...]int{
	logformat.Switch: logformat.ShortSwitch, logformat.Enter: 2, logformat.Return: 2, logformat.Panic: 2, logformat.Goexit: 2, logformat.Cut: 2,
	logformat.Message: 3, logformat.Send: 3, logformat.Receive: 3, logformat.Overhead: 3, logformat.Began: 3,
	logformat.End: 1, logformat.Allocated: 2, logformat.Wait: 3, logformat.Start: 4, logformat.Unwatched: 5, logformat.Pause: 6,
	logformat.Because: 2, firstFact: 1, firstFact + 1: 1, firstFact + 2: 1, firstFact + 3: 1, firstFact + 4: 1,
	firstFact + 5: 1, firstFact + 6: 1, lastFact: 1,
}

// splitLong returns the long event that starts words. Its kind is 0 if it is malformed.
func splitLong(words []uint32) (kind logformat.Kind, body []uint32) {
	kind, length := logformat.Kind(words[0]>>logformat.LengthBits), int(words[0]&logformat.MaxLength)
	if length >= len(words) {
		return 0, nil
	}
	body = words[1 : 1+length]
	if int(kind) >= len(leastBody) || leastBody[kind] == 0 || length < leastBody[kind] {
		return 0, nil
	}
	return kind, body
}

// A stretchHead is a Switch.
type stretchHead struct {
	stretchKey
	time  uint64
	depth uint32
}

type stretchKey struct {
	goroutine uint64
	number    uint32
}

func parseSwitch(body []uint32) stretchHead {
	return stretchHead{stretchKey{join(body), body[5]}, join(body[2:]), body[4]}
}

func (h stretchHead) words() []uint32 {
	return []uint32{
		uint32(logformat.Switch)<<logformat.LengthBits | logformat.ShortSwitch,
		uint32(h.goroutine), uint32(h.goroutine >> 32), uint32(h.time), uint32(h.time >> 32), h.depth, h.number,
	}
}

// who returns the goroutine that a Switch names, with all that is known of it.
func (e *events) who(body []uint32) trace.Goroutine {
	id := join(body)
	if len(body) >= logformat.LongSwitch {
		return e.origins.goroutine(id, join(body[6:]), body[8])
	}
	if known, ok := e.introduced[id]; ok {
		return known
	}
	return trace.Goroutine{ID: id}
}

// A rawEvent is one event of a chunk, for the few chunks that need more than decoding.
type rawEvent struct {
	words []uint32
	kind  logformat.Kind // 0 for a word that only moves the time on
	time  uint64
}

// withoutDelta returns the words of an event that is no Switch, as if no time had passed before it.
func (s rawEvent) withoutDelta() []uint32 {
	words := slices.Clone(s.words)
	if len(words) == 1 {
		words[0] &^= logformat.MaxDelta
	} else {
		words[1] = 0
	}
	return words
}

func rawEvents(words []uint32) iter.Seq[rawEvent] {
	return func(yield func(rawEvent) bool) {
		for t := uint64(0); len(words) > 0; {
			s, word := rawEvent{words: words[:1]}, words[0]
			switch isExit := word&logformat.ExitBit != 0; {
			case word>>logformat.DeltaBits&siteMask != 0:
				if s.kind = logformat.Enter; isExit {
					s.kind = logformat.Return
				}
				t += uint64(word & logformat.MaxDelta)
			case isExit:
				t += uint64(word&logformat.MaxDelta) << logformat.DeltaBits
			default:
				var body []uint32
				if s.kind, body = splitLong(words); s.kind == 0 {
					return
				}
				if s.words, t = words[:1+len(body)], t+uint64(body[0]); s.kind == logformat.Switch {
					t = parseSwitch(body).time
				}
			}
			if s.time, words = t, words[len(s.words):]; !yield(s) {
				return
			}
		}
	}
}

func endOf(words []uint32) (end uint64) {
	for s := range rawEvents(words) {
		end = s.time
	}
	return end
}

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
	case logformat.Switch, logformat.Message, logformat.Send, logformat.Receive, logformat.Overhead, logformat.Unwatched,
		logformat.Began, logformat.Wait, logformat.Start, logformat.End, logformat.Allocated, logformat.Pause, logformat.Because, logformat.FirstFact:
	}
	return 0, false
}
