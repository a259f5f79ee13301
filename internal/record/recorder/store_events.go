package recorder

import (
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// These write events on a held lane that makeRoom has prepared.

// eventWords is the most that one detour writes besides text: a switch, an
// unwatched time, an overhead, the start of a long call, and the event itself.
const eventWords = 1 + logformat.LongSwitch + unwatchedWords + 4 + beganWords + 4

// commit publishes the next n words of the chunk.
func (l *lane) commit(n uint32) {
	var sum uint32
	for _, word := range unsafe.Slice((*uint32)(l.next()), n) {
		sum += word
	}
	l.commitSummed(n, sum)
}

func (l *lane) commitSummed(n, sum uint32) {
	changedBytes(l.next(), uintptr(n)*4)
	l.chunk.Commit += uint64(sum)<<32 + uint64(n)
	changed(&l.chunk.Commit)
}

// next is where the chunk's next word goes.
func (l *lane) next() unsafe.Pointer { return unsafe.Pointer(wordAt(l.chunk, uint32(l.chunk.Commit))) }

// draft writes words after the committed ones, from the given place on.
func (l *lane) draft(place uint32, words ...uint32) {
	for i, word := range words {
		*wordAt(l.chunk, uint32(l.chunk.Commit)+place+uint32(i)) = word
	}
}

func (l *lane) putLong(kind logformat.Kind, words ...uint32) {
	l.draft(0, uint32(kind)<<logformat.LengthBits|uint32(len(words)))
	l.draft(1, words...)
	l.commit(1 + uint32(len(words)))
}

// advance moves the lane's time to t and returns the ticks since its previous event.
func (l *lane) advance(t uint64) uint32 {
	delta := t - l.last
	l.last = t
	return uint32(delta)
}

// startStretch makes s the lane's writer, and returns t moved on as far as is needed
// to keep both the lane and the goroutine in order. The reader merges lanes by time.
func (l *lane) startStretch(s *goroutine, t uint64) uint64 {
	t = max(t, l.last)
	if l.writer == s && s.previous == l && t-l.last < 1<<32 {
		return t
	}
	if s.previous != nil && s.previous != l {
		// On a 32-bit machine this read can be torn, and is then seconds out.
		if ahead := s.previous.last - t; ahead < 1<<30 {
			t += ahead + 1
		}
	}
	s.shared.Stretch++
	changed(&s.shared.Stretch)
	l.indexStretch(s, t)
	l.putSwitch(s, t, s.previous == l && s.previousChunk == l.chunkCount && s.top > 0)
	l.writer, l.last, s.previous, s.previousChunk = s, t, l, l.chunkCount
	return t
}

// putSwitch is on the path of every change of goroutine, so it spells its words out.
func (l *lane) putSwitch(s *goroutine, t uint64, short bool) {
	words := (*[1 + logformat.LongSwitch]uint32)(l.next())
	id, idHigh, time, timeHigh, depth, stretch := uint32(s.id), uint32(s.id>>32), uint32(t), uint32(t>>32), uint32(s.top/plainSize), s.shared.Stretch
	words[1], words[2], words[3], words[4], words[5], words[6] = id, idHigh, time, timeHigh, depth, stretch
	length, sum := uint32(logformat.ShortSwitch), id+idHigh+time+timeHigh+depth+stretch
	if !short {
		parent, parentHigh, origin := uint32(s.shared.Parent), uint32(s.shared.Parent>>32), s.shared.Origin
		words[7], words[8], words[9] = parent, parentHigh, origin
		length, sum = logformat.LongSwitch, sum+parent+parentHigh+origin
	}
	head := uint32(logformat.Switch)<<logformat.LengthBits | length
	words[0] = head
	l.commitSummed(1+length, head+sum)
}

// putCall writes an entry or an exit.
func (l *lane) putCall(kind logformat.Kind, id uint32, t uint64) {
	delta := l.advance(t)
	if id >= logformat.ShortSites || kind > logformat.Return {
		l.putLong(kind, delta, id)
		return
	}
	var n uint32
	if delta > logformat.MaxDelta {
		l.draft(0, logformat.ExitBit|delta>>logformat.DeltaBits)
		n++
	}
	word := id<<logformat.DeltaBits | delta&logformat.MaxDelta
	if kind == logformat.Return {
		word |= logformat.ExitBit
	}
	l.draft(n, word)
	l.commit(n + 1)
}

func (l *lane) putOverhead(t, spent uint64) {
	l.putLong(logformat.Overhead, l.advance(t), uint32(spent), uint32(spent>>32))
}

func textWords(text []byte) uint32 { return uint32(len(text)+3) / 4 }

func (l *lane) putText(kind logformat.Kind, owner uint32, t uint64, text []byte) {
	const head = 3
	length := head + textWords(text)
	l.draft(length, 0) // pads the text
	l.draft(0, uint32(kind)<<logformat.LengthBits|length, l.advance(t), owner, uint32(len(text)))
	if len(text) > 0 {
		move(bytesAt(unsafe.Pointer(wordAt(l.chunk, uint32(l.chunk.Commit)+1+head)), uintptr(len(text))), text)
	}
	l.commit(1 + length)
}
