package binlog

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/spill"
)

// A header is what every later stage needs to make sense of a record or an event.
type header struct {
	version int // of the format
	status  logformat.Status
	clock   clock
	running bool // the file changed while it was read
}

func (h *header) has(flags logformat.Flags) bool { return h.status.Flags&flags != 0 }

// records is the first stage's result: the intact parts of a file, not yet interpreted.
type records struct {
	header
	*contents
	source  source
	aliveAt time.Time // when the writer was found alive, if it was
	moment  uint64    // of a copy of a live log, which may have some later events; else 0
	damaged bool      // a record or a part of the file is missing
}

// A source is where passes read a log's chunks from.
type source struct {
	path      string
	copy      *spill.File // of a flight recording that may still be overwritten
	unchecked bool        // some chunks have not been read yet
	earlier   []source    // other logs of the process, whose chunks follow at multiples of fileSpan
}

// readRecords finds the records, and checks the chunks. The caller closes the result's source.
func readRecords(file *os.File, how opening) (_ *records, err error) {
	found := &records{source: source{path: file.Name()}}
	if found.status, err = ReadStatus(file); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = found.source.close()
		}
	}()
	from, mayLive := file, false
	if found.running = found.has(logformat.Snapshot); !found.has(logformat.Snapshot | logformat.Ended) {
		found.aliveAt, mayLive = findWriter(file)
	}
	if mayLive && found.has(logformat.Flight) {
		if found.source.copy, err = spill.Create("instrument-snapshot"); err == nil {
			from = found.source.copy.File
			_, err = io.Copy(from, file)
		}
		if err != nil {
			return nil, fmt.Errorf("copying the log of a running flight recorder: %w", err)
		}
		if found.aliveAt.IsZero() {
			found.status, err = ReadStatus(from)
		} else {
			found.status, found.moment, err = catchUp(file, from)
		}
		if err != nil {
			return nil, err
		}
	}
	if found.contents, err = scan(from, &found.status); err != nil {
		return nil, err
	}
	found.version = versionOf(from)
	isCut := uint64(found.size) < found.status.Size
	if !found.opensUnread() || from != file || isCut {
		how.checksOnUse = false
	}
	found.source.unchecked = how.checksOnUse
	if err := verify(from, found.chunks, how); err != nil {
		return nil, err
	}
	if later, err := ReadStatus(file); err == nil && later != found.status {
		found.running = true
		found.status.Flags |= later.Flags & logformat.Wrapped // it may have begun to during the copy
	}
	if found.moment != 0 && latestStamp(found.contents, found.status) > found.moment {
		found.running = true
	}
	sealed := true
	if found.has(logformat.Snapshot) {
		if found.moment, sealed, err = readSnapshot(file, found); err != nil {
			return nil, err
		}
	}
	marks, intact := readMarks(found.contents)
	found.clock = newClock(&found.status, marks)
	found.status = statusAtExit(found)
	found.clock.stretch(how.drift)
	found.damaged = isCut || !sealed || found.count < found.status.Records || !intact && !mayLive && !found.running || lacksChunks(found)
	return found, nil
}

// statusAtExit takes a call of C's exit for an orderly end.
func statusAtExit(found *records) logformat.Status {
	status := found.status
	for _, r := range found.records[logformat.TagExit] {
		if exit := view[logformat.Exit](r.payload); len(exit) > 0 && exit[0].Happened() {
			status.Flags |= logformat.Ended
			status.User, status.System = max(status.User, exit[0].User), max(status.System, exit[0].System)
			status.Last.Ticks = max(status.Last.Ticks, found.clock.ticks(exit[0].Nanos-status.First.Nanos))
		}
	}
	return status
}

// fileSpan is more than the size of any log.
const fileSpan = 1 << 46

// files reads those of a source as one, in which each starts at a multiple of fileSpan.
type files struct {
	all    []io.ReaderAt
	opened []*os.File // those that are no copies
}

func (s source) open() (*files, error) {
	f := &files{}
	for _, part := range append([]source{s}, s.earlier...) {
		if part.copy != nil {
			f.all = append(f.all, part.copy)
			continue
		}
		file, err := os.Open(part.path)
		if err != nil {
			_ = f.Close()
			return nil, err
		}
		f.all, f.opened = append(f.all, file), append(f.opened, file)
	}
	return f, nil
}

func (f *files) ReadAt(data []byte, offset int64) (int, error) {
	return f.all[offset/fileSpan].ReadAt(data, offset%fileSpan)
}

func (f *files) Close() (err error) {
	for _, file := range f.opened {
		err = errors.Join(err, file.Close())
	}
	return err
}

func (s source) close() error {
	err := s.copy.Close()
	for _, other := range s.earlier {
		err = errors.Join(err, other.close())
	}
	return err
}

// findWriter reports whether the writer may be alive and, if it is known to be, the time.
func findWriter(file *os.File) (aliveAt time.Time, mayLive bool) {
	now := time.Now()
	inUse, err := logformat.InUse(file.Name())
	if inUse {
		aliveAt = now
	}
	return aliveAt, inUse || err != nil || versionOf(file) < logformat.Version2 // a writer of format 1 holds no lock
}

// ReadStatus returns the intact copy of the status in a log's header.
func ReadStatus(file io.ReaderAt) (logformat.Status, error) {
	var header logformat.Header
	n, err := file.ReadAt(unsafe.Slice((*byte)(unsafe.Pointer(&header)), unsafe.Sizeof(header)), 0)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
	case n == 0:
		err = errors.New("the file is empty; run the program again with INSTRUMENT_LOG set")
	case !Sniff(header.Text[:]):
		err = errors.New("not an instrument log; name the file that INSTRUMENT_LOG=prefix produced, prefix_<pid>.log")
	case err != nil:
		err = fmt.Errorf("the log is cut off after %d bytes, inside its header; record it again", n)
	case header.ByteOrder == 0x0807060504030201:
		err = errors.New("the log was written with the other byte order; read it on a machine like the one that wrote it")
	default:
		for _, status := range header.Status {
			if status.Check == status.Sum() && status.Mode <= logformat.Baseline {
				return status, nil
			}
		}
		err = errors.New("the log's header is damaged, so its times cannot be read; record it again")
	}
	return logformat.Status{}, err
}

// view lays values of type T over as much of data as they fill.
func view[T any](data []byte) []T {
	var one T
	if uintptr(len(data)) < unsafe.Sizeof(one) {
		return nil // even an empty slice may not point to a T that reaches past data
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), uintptr(len(data))/unsafe.Sizeof(one))
}

// widened returns the struct in data. Any fields that a later format has added at its end are zero.
func widened[T any](data []byte) *T {
	if whole := view[T](data); len(whole) > 0 {
		return &whole[0]
	}
	value := new(T)
	copy(unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value)), data)
	return value
}

// aligned returns bytes that any of the format's structs can be laid over.
func aligned(size int) []byte {
	words := make([]uint64, max(1, (size+7)/8))
	return unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), size)
}
