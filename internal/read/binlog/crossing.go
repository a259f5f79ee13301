package binlog

import (
	"cmp"
	"io"
	"math"
	"slices"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/trace"
)

// A call is one that may be open across an edge of a window.
type call struct {
	span
	who   trace.Goroutine
	depth uint32 // the calls around it
	site  uint32
	exit  trace.Kind
	// leftOpen means that its exit is not in the log.
	leftOpen bool
}

// A level is a place in a goroutine's stack.
type level struct {
	goroutine uint64
	depth     uint32
}

// A looseExit ends a call that is not long, and that began in an earlier stretch.
type looseExit struct {
	call
	stretch uint64 // the time of the exit's stretch
}

// A search finds the calls that cross a window's edges. It takes stretches in any order.
type search struct {
	*events
	window span
	found  []call

	entries map[level][]uint64 // the times of those that outlasted their stretch
	exits   []looseExit
	latest  map[uint64]stretchHead // each goroutine's last stretch, with the depth at its end
	known   map[uint64]trace.Goroutine
	starts  []uint64 // of the open calls that began in this stretch
}

// findCrossing returns, by goroutine and outermost first, the calls that are open
// across an edge of the window. It returns nil if the log belies its index.
func (e *events) findCrossing(file io.ReaderAt, window span) (map[uint64][]call, error) {
	s := &search{events: e, window: window, entries: map[level][]uint64{}, latest: map[uint64]stretchHead{}, known: map[uint64]trace.Goroutine{}}
	near := newChunkSet(e.lanes)
	for _, edge := range []uint64{window.from, window.to} {
		near.addSpan(span{edge, longAfter(edge)})
	}
	// This takes in every lane's buffer, which has no summary.
	near.addIf(func(c *chunk, time span) bool {
		return c.isBuffer || s.crosses(span{c.summary.Earliest(&c.Chunk), time.to})
	})
	if err := s.skimAll(file, near); err != nil {
		return nil, err
	}
	exits, earlier := slices.Clip(s.exits), newChunkSet(e.lanes)
	for _, exit := range exits {
		earlier.addSpan(span{longBefore(exit.stretch), exit.stretch})
	}
	for lane, has := range earlier.has {
		for i := range has {
			has[i] = has[i] && !near.has[lane][i]
		}
	}
	if err := s.skimAll(file, earlier); err != nil || !s.match(exits) {
		return nil, err
	}
	s.addUnfinished()

	slices.SortFunc(s.found, func(a, b call) int { return cmp.Or(cmp.Compare(a.depth, b.depth), cmp.Compare(a.from, b.from)) })
	crossing := map[uint64][]call{}
	for _, c := range s.found {
		c.from = max(c.from, e.from)
		crossing[c.who.ID] = append(crossing[c.who.ID], c)
	}
	return crossing, nil
}

func (s *search) crosses(c span) bool {
	return c.from < s.window.from && s.window.from <= c.to || c.from <= s.window.to && s.window.to < c.to
}

func (s *search) skimAll(file io.ReaderAt, set chunkSet) error {
	var buffer []uint32
	for _, chunks := range set.byLane() {
		for i := range chunks {
			words, err := s.source.readIntact(file, &chunks[i], &buffer)
			if err != nil {
				return err
			}
			for len(words) > 0 {
				kind, body := splitLong(words)
				if kind != logformat.Switch {
					break
				}
				words = s.skimStretch(body, words[1+len(body):])
			}
		}
	}
	return nil
}

// skimStretch follows one stretch, whose Switch has that body, and returns the words after it.
func (s *search) skimStretch(body, words []uint32) []uint32 {
	head := parseSwitch(body)
	if _, known := s.known[head.goroutine]; !known || len(body) >= logformat.LongSwitch {
		s.known[head.goroutine] = s.who(body)
	}
	t, below, starts := head.time, head.depth, s.starts[:0]
	began := uint64(0)
	for len(words) > 0 {
		word, size := words[0], 1
		site, kind := word>>logformat.DeltaBits&siteMask, trace.Return
		switch {
		case site != 0:
			if t += uint64(word & logformat.MaxDelta); word&logformat.ExitBit == 0 {
				kind = trace.Enter
			}
		case word&logformat.ExitBit != 0:
			t += uint64(word&logformat.MaxDelta) << logformat.DeltaBits
			words = words[1:]
			continue
		default:
			long, body := splitLong(words)
			if long == 0 || long == logformat.Switch {
				s.endStretch(head, below, starts)
				return words
			}
			t, size = t+uint64(body[0]), 1+len(body)
			if long == logformat.Began {
				began = join(body[1:])
			}
			var isCall bool
			if kind, isCall = callKind(long); !isCall {
				words = words[size:]
				continue
			}
			site = body[1]
		}
		words = words[size:]
		if kind == trace.Enter {
			starts = append(starts, t)
			continue
		}
		start, isLoose := began, false
		if top := len(starts) - 1; top >= 0 {
			start, starts = starts[top], starts[:top]
		} else if below -= min(below, 1); began == 0 {
			start, isLoose = longBefore(head.time), true
		}
		if began = 0; !s.crosses(span{start, t}) {
			continue
		}
		c := call{span{start, t}, s.known[head.goroutine], below + uint32(len(starts)), s.sites.index(site), kind, false}
		if c.who.ID = head.goroutine; isLoose {
			s.exits = append(s.exits, looseExit{c, head.time})
		} else {
			s.found = append(s.found, c)
		}
	}
	s.endStretch(head, below, starts)
	return nil
}

func (s *search) endStretch(head stretchHead, below uint32, starts []uint64) {
	for i, start := range starts {
		// No loose exit that matters has an entry later than this.
		if start <= longAfter(s.window.from) || start <= longAfter(s.window.to) && s.window.to != math.MaxUint64 {
			at := level{head.goroutine, below + uint32(i)}
			s.entries[at] = append(s.entries[at], start)
		}
	}
	if last, ok := s.latest[head.goroutine]; s.goroutines[head.goroutine] != nil && (!ok || int32(head.number-last.number) > 0) {
		head.depth = below + uint32(len(starts))
		s.latest[head.goroutine] = head
	}
	s.starts = starts
}

// match gives each exit the latest entry at its level before its stretch, and reports whether all have one.
func (s *search) match(exits []looseExit) bool {
	for _, exit := range exits {
		matched := s.from != 0 && exit.from <= s.from // the entry may have been overwritten
		for _, start := range s.entries[level{exit.who.ID, exit.depth}] {
			if exit.from <= start && start <= exit.stretch && start < exit.to {
				exit.from, matched = start, true
			}
		}
		if !matched {
			return false
		}
		if s.crosses(exit.span) {
			s.found = append(s.found, exit.call)
		}
	}
	return true
}

// addUnfinished adds the calls that are still open at the end of the log.
func (s *search) addUnfinished() {
	if s.status.Stopped != 0 {
		for _, c := range s.leftOpen {
			if c.overlaps(s.window) {
				s.found = append(s.found, c)
			}
		}
		return
	}
	for id, final := range s.goroutines {
		frames := final.frames
		// A kill may come between the change to the stack and its event, which decides.
		if last, ok := s.latest[id]; ok && int32(last.number-final.stretch) >= 0 {
			frames = frames[:min(uint64(len(frames)), uint64(last.depth))]
		}
		for depth, frame := range frames {
			if c := (call{span{frame.Start, s.last}, final.Goroutine, uint32(depth), frame.Site, trace.Unfinished, true}); c.overlaps(s.window) {
				s.found = append(s.found, c)
			}
		}
	}
}
