package binlog

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"os"
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

const (
	recordSize    = int(unsafe.Sizeof(logformat.Record{}))
	chunkHeadSize = int(unsafe.Sizeof(logformat.Chunk{}))
	// maxPayload is the recorder's largest, but for stacks and counters.
	maxPayload = 16 << 20
	// maxGap is how far a scan looks for a record beyond the log's stated size. The
	// recorder leaves at most a quarter of this empty.
	maxGap = 4 << 20
)

// contents is what a scan finds.
type contents struct {
	records       map[logformat.Tag][]record
	count         uint64 // of the records that Status.Records counts
	chunks        []chunk
	size          int64 // of the file
	end           int64 // of the scan
	lastRecordEnd int64
	metHeader     bool // what may be another log's, between records
}

type record struct {
	id      uint32
	payload []byte
	offset  int64 // of the payload
}

func (r record) fields() logformat.Fields { return logformat.Fields(r.payload) }

// fields returns those of the last record with the tag, or none.
func (c *contents) fields(tag logformat.Tag) logformat.Fields {
	if all := c.records[tag]; len(all) > 0 {
		return all[len(all)-1].fields()
	}
	return ""
}

// valuesOf yields the values that fill the records with the tag, each with its record's id.
func valuesOf[T any](found *contents, tag logformat.Tag) iter.Seq2[uint32, *T] {
	return func(yield func(uint32, *T) bool) {
		for _, r := range found.records[tag] {
			values := view[T](r.payload)
			for i := range values {
				if !yield(r.id, &values[i]) {
					return
				}
			}
		}
	}
}

// A scanner walks the records of a file through a small window.
type scanner struct {
	file   *os.File
	mode   logformat.Mode
	buffer []byte
	window []byte
	start  int64 // of the window
	found  contents
}

// scan reads every record but the stored chunks, which it only lists. After
// damage it finds the next record by its check.
func scan(file *os.File, status *logformat.Status) (*contents, error) {
	s := &scanner{file: file, mode: status.Mode, buffer: aligned(4096), found: contents{records: map[logformat.Tag][]record{}}}
	offset := int64(unsafe.Sizeof(logformat.Header{})+logformat.Align-1) / logformat.Align * logformat.Align
	for {
		if s.found.end = offset; uint64(offset) > max(status.Size, uint64(s.found.lastRecordEnd))+maxGap {
			return &s.found, nil
		}
		if offset+int64(recordSize) > s.found.size {
			// The process may have appended chunks that the buffers read so far lead up to.
			info, err := file.Stat()
			if err != nil {
				return nil, err
			}
			if s.found.size = info.Size(); offset+int64(recordSize) > s.found.size {
				return &s.found, nil
			}
		}
		skip, err := s.take(offset)
		if err != nil {
			return nil, err
		}
		if offset += int64(recordSize) + skip; skip > 0 {
			s.found.lastRecordEnd = offset
		}
	}
}

// read returns a copy of up to size bytes.
func (s *scanner) read(offset int64, size int) ([]byte, error) {
	data := aligned(int(min(int64(size), max(s.found.size-offset, 0))))
	if at := offset - s.start; at >= 0 && at+int64(len(data)) <= int64(len(s.window)) {
		copy(data, s.window[at:])
		return data, nil
	}
	n, err := s.file.ReadAt(data, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:n], err
}

// take keeps the record at offset, if there is one, and returns the size of its payload.
func (s *scanner) take(offset int64) (int64, error) {
	if offset+int64(recordSize) > s.start+int64(len(s.window)) {
		n, err := s.file.ReadAt(s.buffer, offset)
		if err != nil && !errors.Is(err, io.EOF) {
			return 0, err
		}
		if s.start, s.window = offset, s.buffer[:n]; n < recordSize {
			return 0, nil
		}
	}
	head := view[logformat.Record](s.window[offset-s.start:])[0]
	if !isPlausible(head) {
		s.found.metHeader = s.found.metHeader || string(s.window[offset-s.start:][:recordSize]) == logformat.Magic[:recordSize]
		return 0, nil
	}
	size := int(head.Size)
	if head.Tag == logformat.TagEvents {
		size = chunkHeadSize
	}
	payload, err := s.read(offset+int64(recordSize), size)
	if err != nil || head.Sum(payload) != head.Check {
		return 0, err
	}
	switch {
	case head.Tag == logformat.TagEvents:
		s.addChunk(head, payload, offset+int64(recordSize), false)
	case head.Tag == logformat.TagBuffer:
		if inner := view[logformat.Record](payload); len(inner) > 0 && inner[0].Sum(nil) == inner[0].Check && inner[0].Tag == logformat.TagEvents {
			s.addChunk(inner[0], payload[recordSize:], 0, true)
			s.found.count++
		}
	case len(payload) == size:
		if head.Tag == logformat.TagFrames && s.mode == logformat.Trace || head.Tag == logformat.TagActivity {
			payload = trimmed(payload)
		}
		s.found.records[head.Tag] = append(s.found.records[head.Tag], record{head.ID, payload, offset + int64(recordSize)})
		if head.Tag != logformat.TagSnapshot { // the recorder did not write it, so it must not make up for a lost record
			s.found.count++
		}
	}
	return int64(head.Size), nil
}

// trimmed drops the zeros at the end of a record that each goroutine has, and that is mostly spare room.
func trimmed(payload []byte) []byte {
	used := aligned((len(bytes.TrimRight(payload, "\x00")) + logformat.Align - 1) / logformat.Align * logformat.Align)
	copy(used, payload)
	return used
}

func isPlausible(head logformat.Record) bool {
	if !logformat.Known(head.Tag) || head.Size%logformat.Align != 0 || head.Size > 1<<30 {
		return false
	}
	if head.Tag.Sealed() {
		return head.Size <= maxPayload
	}
	return head.Sum(nil) == head.Check
}

// addChunk lists a chunk whose header starts data. A buffer's words are kept
// too, since the process may yet overwrite them.
func (s *scanner) addChunk(head logformat.Record, data []byte, offset int64, isBuffer bool) {
	c := chunk{lane: head.ID, isBuffer: isBuffer, offset: offset + int64(chunkHeadSize), size: int64(head.Size)}
	if len(data) >= chunkHeadSize && head.Size <= maxPayload {
		c.Chunk = view[logformat.Chunk](data)[0]
		c.length = int(min(uint32(c.Commit), maxPayload))
		c.plausible = chunkHeadSize+4*c.length <= int(head.Size)
		if c.summary = (logformat.Summary{Goroutines: logformat.Any, Reach: logformat.Any}); !isBuffer {
			c.summary, c.summarized = logformat.LoadSummary(&view[logformat.Chunk](data)[0])
		}
	}
	if c.plausible && isBuffer {
		c.words = view[uint32](data[chunkHeadSize:])
		c.words = append([]uint32{}, c.words[:min(c.length, len(c.words))]...)
	}
	s.found.chunks = append(s.found.chunks, c)
}
