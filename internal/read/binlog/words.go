package binlog

import (
	"iter"
	"slices"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/trace"
)

const siteMask = logformat.ShortSites - 1

func join(words []uint32) uint64 { return uint64(words[0]) | uint64(words[1])<<32 }

// splitLong returns the long event that starts words. Its kind is 0 if it is malformed.
func splitLong(words []uint32) (kind logformat.Kind, body []uint32) {
	kind, length := logformat.Kind(words[0]>>logformat.LengthBits), int(words[0]&logformat.MaxLength)
	if length >= len(words) {
		return 0, nil
	}
	body = words[1 : 1+length]
	var least int
	switch kind {
	case logformat.Switch:
		least = logformat.ShortSwitch
	case logformat.Enter, logformat.Return, logformat.Panic, logformat.Goexit, logformat.Cut:
		least = 2
	case logformat.Message, logformat.Send, logformat.Receive, logformat.Overhead, logformat.Began:
		least = 3
	case logformat.End:
		least = 1
	case logformat.Allocated:
		least = 2
	case logformat.Wait:
		least = 3
	case logformat.Start:
		least = 4
	case logformat.Unwatched:
		least = 5
	case logformat.Pause:
		least = 6
	}
	if least == 0 || length < least {
		return 0, nil
	}
	return kind, body
}

// A runHead is a Switch.
type runHead struct {
	runKey
	time  uint64
	depth uint32
}

type runKey struct {
	goroutine uint64
	number    uint32
}

func parseSwitch(body []uint32) runHead {
	return runHead{runKey{join(body), body[5]}, join(body[2:]), body[4]}
}

func (h runHead) words() []uint32 {
	return []uint32{
		uint32(logformat.Switch)<<logformat.LengthBits | logformat.ShortSwitch,
		uint32(h.goroutine), uint32(h.goroutine >> 32), uint32(h.time), uint32(h.time >> 32), h.depth, h.number,
	}
}

// who returns the goroutine that a Switch names, with all that is known of it.
func (l *log) who(body []uint32) trace.Goroutine {
	id := join(body)
	if len(body) >= logformat.LongSwitch {
		return l.goroutineFrom(id, join(body[6:]), body[8])
	}
	if known, ok := l.introduced[id]; ok {
		return known
	}
	return trace.Goroutine{ID: id}
}

// A step is one event of a chunk, for the few chunks that need more than decoding.
type step struct {
	words []uint32
	kind  logformat.Kind // 0 for a word that only moves the time on
	time  uint64
}

// withoutDelta returns the words of an event that is no Switch, as if no time had passed before it.
func (s step) withoutDelta() []uint32 {
	words := slices.Clone(s.words)
	if len(words) == 1 {
		words[0] &^= logformat.MaxDelta
	} else {
		words[1] = 0
	}
	return words
}

func steps(words []uint32) iter.Seq[step] {
	return func(yield func(step) bool) {
		for t := uint64(0); len(words) > 0; {
			s, word := step{words: words[:1]}, words[0]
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
	for s := range steps(words) {
		end = s.time
	}
	return end
}

// clip returns a copy of a chunk's whole events inside the window. A run that
// began before the window gets a new Switch, with the depth that it had reached.
func (l *log) clip(words []uint32) []uint32 {
	kept := []uint32{}
	var run runHead
	var writer uint64
	for s := range steps(words) {
		if s.time >= l.to {
			l.interrupted[writer] = l.interrupted[writer] || s.kind != logformat.Switch
			break
		}
		if s.kind == logformat.Switch {
			writer = parseSwitch(s.words[1:]).goroutine
		}
		if s.time > l.from {
			if len(kept) == 0 && s.kind != logformat.Switch {
				// The step from the event before would count from the window's start, which is
				// later. Format 1 keeps that shift, so that what was stored from it stays the same.
				if l.version >= logformat.Version2 {
					run.time, s.words = s.time, s.withoutDelta()
				}
				kept = run.words()
			}
			kept = append(kept, s.words...)
			continue
		}
		switch kind, isCall := callKind(s.kind); {
		case s.kind == logformat.Switch:
			run = parseSwitch(s.words[1:])
			l.introduced[run.goroutine] = l.who(s.words[1:])
		case isCall && kind.IsEntry():
			run.depth++
		case isCall:
			run.depth -= min(run.depth, 1)
		}
		run.time = s.time
	}
	return kept
}
