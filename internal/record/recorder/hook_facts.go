package recorder

import (
	"sync/atomic"
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// Besides waits, the hooks report facts. Trace mode writes each as an event of its
// goroutine. Time mode keeps only samples and waits, as sums for each stack.

// factWords is the most that a fact takes.
const factWords = 2 + 7

// write adds a fact at t, outside any detour's own events.
func (s *goroutine) write(g unsafe.Pointer, t uint64, fact logformat.Fact) {
	l, held, t := s.laneForHook(g, s.checkGap(g, t))
	words := (*[factWords]uint32)(l.next())
	words[1], words[2] = l.advance(t), fact.Stack
	words[3], words[4], words[5] = uint32(fact.Object), uint32(fact.Object>>32), uint32(fact.Value)
	words[6], words[7], words[8] = uint32(fact.Value>>32), uint32(fact.Other), uint32(fact.Other>>32)
	n := uint32(factWords)
	for n > 2 && words[n-1] == 0 {
		n--
	}
	words[0] = uint32(logformat.FirstFact+logformat.Kind(fact.Kind))<<logformat.LengthBits | (n - 1)
	l.commitSummed(n, words[0]+words[1]+words[2]+words[3]+words[4]+words[5]+words[6]+words[7]+words[8])
	s.endHook(l, held, t)
}

// stackSums has the address of each stack's sums, or 0. File's lock guards additions.
var stackSums [logformat.MaxStacks]uintptr

// sumsOf returns those of stack 0 if the log has no room for more.
func sumsOf(stack uint32) *logformat.StackSums {
	if stackSums[stack] == 0 {
		file.acquire()
		if stackSums[stack] == 0 {
			if file.room(rankSamples) >= int64(file.arenaSize()) {
				stackSums[stack] = uintptr(file.add(logformat.TagStackSums, stack, unsafe.Sizeof(logformat.StackSums{}), nil, rankSamples))
			}
			if stackSums[stack] == 0 {
				file.flag(logformat.PlacesLost)
				stackSums[stack] = stackSums[0]
			}
		}
		file.release()
	}
	return *(**logformat.StackSums)(unsafe.Pointer(&stackSums[stack]))
}

// unknownSums keeps those of stack 0 alive, in case they are in private memory.
var unknownSums unsafe.Pointer

func startSums() {
	unknownSums = allocate(logformat.TagStackSums, 0, unsafe.Sizeof(logformat.StackSums{}), nil, rankCounts)
	stackSums[0] = uintptr(unknownSums)
}

func addTo(sum *uint64, value uint64) {
	if value != 0 {
		hideFromRace()
		atomic.AddUint64(sum, value*logformat.CountStep)
		showToRace()
	}
}

// samples is where the signal's handler leaves them.
var samples logformat.Samples

// logSamples logs those that were taken on this goroutine, and those that are nobody's.
func (s *goroutine) logSamples(g unsafe.Pointer) {
	trackedOf(g).Sampled = false
	for sample := hooks.NextSample(g, nil); sample != nil; sample = hooks.NextSample(g, sample) {
		if isPaused() {
			continue
		}
		// Samples fall on ever new addresses, and must leave room for the places of waits and bytes.
		stack := internWithin(g, &sample.RawStack, placeRoom()/2)
		if sample.Owned {
			s.activity.Stack = stack
		}
		if settings.mode == logformat.Time {
			addTo(&sumsOf(stack).CPU, sample.Nanos)
			continue
		}
		t := now()
		fact := logformat.Fact{Kind: logformat.Ran, Stack: stack, Object: logformat.Object(t - min(sample.At, t)), Value: sample.Nanos}
		if !sample.Owned {
			fact.Other = 1
		}
		s.write(g, t, fact)
	}
	if samples.Dropped != file.status.Dropped {
		file.acquire()
		file.status.Dropped = samples.Dropped
		file.saveStatus()
		file.release()
	}
}

func hasSamples(g unsafe.Pointer) bool { return trackedOf(g).Sampled || samples.Unowned != 0 }

// moved is the hook for a value that enters or leaves a channel's buffer. A goroutine that
// moves values faster than it can afford to write them stops the following of that channel.
func moved(g unsafe.Pointer, fact logformat.Fact) (goOn bool) {
	const nanosEach, burst = 1000, 1 << 18
	if isPaused() {
		return true
	}
	s, t, each := followed(g), now(), uint64(nanosEach*hooks.TicksPerNano)
	if s.movesPaidUntil = max(s.movesPaidUntil, t) + each; s.movesPaidUntil-t > burst*each {
		s.movesPaidUntil -= burst / 2 * each // so that its other channels are still followed
		s.write(g, t, logformat.Fact{Kind: logformat.Unfollowed, Stack: fact.Stack, Object: fact.Object})
		return false
	}
	s.write(g, t, fact)
	return true
}
