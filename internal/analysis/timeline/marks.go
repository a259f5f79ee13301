package timeline

import (
	"hash/crc32"
	"math"
	"math/bits"
	"slices"

	"github.com/instrument/instrument/internal/analysis/model"
)

// A mark is a message, a Send or a Receive.
type mark struct {
	who
	time        int64
	text        string
	rank        uint64 // see rankMark
	level, site int32
	serial      uint16 // of the call around it
	kind        model.StampKind
}

// A markSet holds marks within a budget.
type markSet struct {
	marks               []mark
	messages, arrowEnds markShare
	ordinals            map[int32]uint32 // by site: how many marks have been ranked
}

// A markShare counts one kind of mark against its part of the budget.
type markShare struct {
	Portion
	quota
	bytes           int64 // of those that are kept
	most, mostBytes int
}

func newMarkSet(budget Budget) markSet {
	return markSet{
		messages:  markShare{most: budget.Messages, mostBytes: budget.MessageBytes},
		arrowEnds: markShare{most: budget.ArrowEnds, mostBytes: budget.KeyBytes}, ordinals: map[int32]uint32{},
	}
}

// rankMark ranks by the reversed bits of an ordinal, so that however many of a site's marks are kept, they are evenly
// spaced. The ends of arrows rank first by a hash of their key, so that both ends of an arrow are kept, or neither.
func (s *markSet) rankMark(m *mark) {
	m.rank = uint64(^bits.Reverse32(s.ordinals[m.site]))
	if s.ordinals[m.site]++; m.kind != model.Message {
		m.rank |= keyRank(m.text)
	}
}

func keyRank(key string) uint64 { return uint64(crc32.ChecksumIEEE([]byte(key))) << 32 }

func (s *markSet) mayKeepKey(key string) bool {
	return s.arrowEnds.admits(0, keyRank(key)|math.MaxUint32)
}

// shareOf also returns the site under which the mark is counted. The ends of arrows all count under one.
func (s *markSet) shareOf(m *mark) (*markShare, int32) {
	if m.kind == model.Message {
		return &s.messages, m.site
	}
	return &s.arrowEnds, 0
}

func (s *markSet) addMark(m *mark) {
	share, site := s.shareOf(m)
	if share.Of++; !share.admits(site, m.rank) {
		return
	}
	s.marks, share.Kept, share.bytes = append(s.marks, *m), share.Kept+1, share.bytes+int64(len(m.text))
	if share.Kept > int64(withSlack(share.most)) || share.bytes > int64(withSlack(share.mostBytes)) {
		s.trim(share)
	}
}

func (s *markSet) trimMarks() {
	s.trim(&s.messages)
	s.trim(&s.arrowEnds)
}

func (s *markSet) trim(share *markShare) {
	for share.Kept > int64(share.most) || share.bytes > int64(share.mostBytes) {
		room := share.most
		if share.bytes > int64(share.mostBytes) {
			room = min(room, int(share.Kept*int64(share.mostBytes)/share.bytes))
		}
		share.tighten(room, func(yield func(int32, uint64) bool) {
			for i := range s.marks {
				if own, site := s.shareOf(&s.marks[i]); own == share && !yield(site, s.marks[i].rank) {
					return
				}
			}
		})
		s.marks = slices.DeleteFunc(s.marks, func(m mark) bool {
			own, site := s.shareOf(&m)
			dropped := !own.admits(site, m.rank)
			if dropped {
				own.Kept, own.bytes = own.Kept-1, own.bytes-int64(len(m.text))
			}
			return dropped
		})
	}
}

func (s *markSet) sampled() bool { return s.messages.Thinned() || s.arrowEnds.Thinned() }
