package binlog

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"math"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sync/errgroup"

	"github.com/instrument/instrument/internal/logformat"
)

// A chunk is one lane's events over a stretch of time.
type chunk struct {
	logformat.Chunk
	offset   int64    // of its words in the file
	size     int64    // of its record's payload
	length   int      // in words
	words    []uint32 // if they are held in memory
	lane     uint32
	isBuffer bool // the lane was still filling it

	summary    logformat.Summary
	summarized bool // summary is intact, and vouches for the header

	plausible, intact bool
	partial           bool // the file ends inside it, so its sum cannot be checked
}

var errChanged = errors.New("the log changed while it was being read; read a copy of it")

// read returns the chunk's words, in *buffer if they come from the file.
func (c *chunk) read(file io.ReaderAt, buffer *[]uint32) ([]uint32, error) {
	if c.words != nil {
		return c.words, nil
	}
	*buffer = slices.Grow((*buffer)[:0], c.length+1)[:c.length+1]
	n, err := file.ReadAt(unsafe.Slice((*byte)(unsafe.Pointer(&(*buffer)[0])), 4*c.length), c.offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return (*buffer)[:n/4], err
}

func (c *chunk) matches(words []uint32) bool {
	var a, b, x, y uint32
	for ; len(words) >= 4; words = words[4:] {
		a, b, x, y = a+words[0], b+words[1], x+words[2], y+words[3]
	}
	for _, word := range words {
		a += word
	}
	return c.Seed()+a+b+x+y == uint32(c.Commit>>32)
}

var errUnchecked = errors.New("the log is damaged outside the window that it was opened for; read it without -from and -to")

// readIntact is read for a chunk that opening the log has accepted.
func (s source) readIntact(file io.ReaderAt, c *chunk, buffer *[]uint32) ([]uint32, error) {
	words, err := c.read(file, buffer)
	switch {
	case err != nil || c.words != nil || c.matches(words):
		return words, err
	case s.unchecked:
		return nil, errUnchecked
	}
	return nil, errChanged
}

// An opening says how a log is opened.
type opening struct {
	checksOnUse bool    // only the chunks with no summary are read and checked at once
	drift       float64 // see Stretch
}

var checkAll = opening{}

// verify checks the chunks' sums, on all cores.
func verify(file io.ReaderAt, chunks []chunk, how opening) error {
	var group errgroup.Group
	for share := range slices.Chunk(chunks, len(chunks)/runtime.GOMAXPROCS(0)+1) {
		group.Go(func() error {
			var buffer []uint32
			for i := range share {
				c := &share[i]
				if c.intact = c.plausible; !c.plausible || c.summarized && how.checksOnUse {
					continue
				}
				words, err := c.read(file, &buffer)
				if err != nil {
					return err
				}
				c.partial = len(words) < c.length
				c.intact = c.partial || c.matches(words)
			}
			return nil
		})
	}
	return group.Wait()
}

// A layout is the second stage's result: where the events are.
type layout struct {
	evidence
	lanes    [][]chunk // each in order
	from, to uint64    // no lane lacks an event because of the limit if from < time < to, in ticks
	islands  []island  // before from
}

func arrange(file io.ReaderAt, found *records) (*layout, error) {
	l, byLane := &layout{to: cmp.Or(found.status.Stopped, math.MaxUint64)}, map[uint32][]chunk{}
	if found.moment != 0 && found.status.Stopped == 0 && found.status.Mode == logformat.Trace {
		l.to = found.moment + 1
	}
	for _, c := range found.chunks {
		switch {
		case c.partial && uint64(c.offset) > found.status.Size:
			// A write that failed, or is still under way; the recorder does not count it.
		case c.intact:
			byLane[c.lane] = append(byLane[c.lane], c)
		case c.isBuffer && c.Commit != logformat.Resetting:
			// A stored chunk that is bad shows as a gap, unless a buffer still holds it.
			l.damaged = true
		}
	}
	var holes []span
	var buffer []uint32
	end := func(c *chunk) (uint64, error) {
		words, err := c.read(file, &buffer)
		return max(c.Start, endOf(words)), err
	}
	for _, lane := range slices.Sorted(maps.Keys(byLane)) {
		chunks := inSequence(byLane[lane])
		for i, c := range chunks {
			switch {
			case i == 0 && c.Serial == 0, i > 0 && c.Serial == chunks[i-1].Serial+1:
			case found.hasIslands() && i > 0:
				from, err := end(&chunks[i-1])
				if err != nil {
					return nil, err
				}
				holes = append(holes, span{from, c.Start})
			case found.has(logformat.Wrapped) && (i == 0 || found.running):
				holes = append(holes, span{0, c.Start})
			default:
				l.damaged = true
			}
		}
		last, err := end(&chunks[len(chunks)-1])
		if err != nil {
			return nil, err
		}
		l.lanes, l.last = append(l.lanes, chunks), max(l.last, last)
	}
	l.islands, l.from = islandsBetween(holes, l.to)
	return l, nil
}

// inSequence sorts one lane's chunks, and drops copies.
func inSequence(chunks []chunk) []chunk {
	end := uint64(math.MaxUint64)
	for _, c := range chunks {
		if c.isBuffer {
			end = c.Serial // any later ones were stored while the file was being read
		}
	}
	chunks = slices.DeleteFunc(chunks, func(c chunk) bool { return c.Serial > end || c.Serial == end && !c.isBuffer })
	slices.SortFunc(chunks, func(a, b chunk) int { return cmp.Compare(a.Serial, b.Serial) })
	return slices.CompactFunc(chunks, func(a, b chunk) bool { return a.Serial == b.Serial })
}
