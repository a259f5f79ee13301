package binlog

import (
	"bytes"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"slices"
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// A snapshot is a copy of a live log that shows one moment, on every lane. The process
// goes on meanwhile. So the moment is chosen first, and all that can hold its events is
// copied afterwards: the lanes' buffers, and then the chunks that have been stored.
// The reader drops whatever is later.

// Snapshot makes the empty file to, which must have a name, a snapshot of the log in from.
func Snapshot(from, to *os.File) error {
	if _, err := io.Copy(to, io.NewSectionReader(from, 0, 1<<62)); err != nil {
		return err
	}
	// A copy can catch a buffer or a record in the middle of a change.
	const tries = 20
	for range tries {
		status, moment, err := catchUp(from, to)
		if err == nil {
			err = markSnapshot(to, status, moment)
		}
		if err != nil {
			return err
		}
		l, err := open(to.Name(), checkAll)
		if err != nil {
			return err
		}
		whole := (!l.process.Damaged || l.process.Shortfall != "") && l.events.from < l.events.to
		if err := l.Close(); whole || err != nil {
			return err
		}
	}
	return errors.New("the log is damaged, or changes faster than it can be copied; pause the process for the snapshot")
}

// catchUp copies what has changed, which is little. It returns the copy's status and moment.
func catchUp(from, to *os.File) (status logformat.Status, moment uint64, err error) {
	before, err := ReadStatus(from)
	if err != nil {
		return status, 0, err
	}
	found, err := scan(from, &before)
	if err != nil {
		return status, 0, err
	}
	moment = latestStamp(found, before)
	stored := slices.DeleteFunc(found.chunks, func(c chunk) bool { return c.isBuffer })

	// Everything that the status counts is in the file by the time that it does.
	c, at := copier{from: from, to: to}, int64(0)
	status = c.status()
	for _, chunk := range stored {
		if start, end := chunk.extent(); end <= int64(status.Size) {
			c.copy(at, start)
			at = end
		}
	}
	c.copy(at, int64(status.Size))
	c.copy(int64(status.Size), int64(c.status().Size))
	if status.Flags&logformat.Flight != 0 {
		c.copyOverwritten(stored)
	}
	status.Flags |= c.status().Flags & logformat.Wrapped
	return status, moment, c.err
}

// A copier copies parts of a live log to the same places in another file. After an error it does nothing.
type copier struct {
	from, to *os.File
	err      error
}

// status returns the live log's, as it is now.
func (c *copier) status() (status logformat.Status) {
	if c.err == nil {
		status, c.err = ReadStatus(c.from)
	}
	return status
}

func (c *copier) copy(start, end int64) {
	if c.err == nil && start < end {
		_, c.err = io.CopyBuffer(io.NewOffsetWriter(c.to, start), io.NewSectionReader(c.from, start, end-start), make([]byte, min(end-start, 1<<20)))
	}
}

// copyOverwritten copies the stored chunks whose headers differ between the two files.
func (c *copier) copyOverwritten(stored []chunk) {
	ours, theirs := make([]byte, recordSize+chunkHeadSize), make([]byte, recordSize+chunkHeadSize)
	for _, chunk := range stored {
		start, end := chunk.extent()
		// One that cannot be read counts as different.
		clear(ours)
		_, _ = c.to.ReadAt(ours, start)
		if _, err := c.from.ReadAt(theirs, start); err != nil || !bytes.Equal(ours, theirs) {
			c.copy(start, end)
		}
	}
}

// extent is where a stored chunk's record lies in the file.
func (c *chunk) extent() (start, end int64) {
	start = c.offset - int64(chunkHeadSize+recordSize)
	return start, start + int64(recordSize) + c.size
}

func latestStamp(found *contents, status logformat.Status) uint64 {
	latest := status.Last.Ticks
	for _, c := range found.chunks {
		if c.isBuffer && c.plausible && c.matches(c.words) {
			latest = max(latest, endOf(c.words))
		}
	}
	for _, pulse := range valuesOf[logformat.Pulse](found, logformat.TagPulse) {
		latest = max(latest, pulse.Alive)
	}
	// In a process that hangs, only the monitor thread tells how long it has.
	for _, vitals := range valuesOf[logformat.Vitals](found, logformat.TagVitals) {
		for _, beat := range vitals.Beats {
			if beat.Check == beat.Sum() {
				latest = max(latest, beat.Alive)
			}
		}
	}
	return latest
}

// markSnapshot ends the copy with a TagSnapshot record, and gives it the status.
func markSnapshot(to *os.File, status logformat.Status, moment uint64) error {
	info, err := to.Stat()
	if err != nil {
		return err
	}
	end := (info.Size() + logformat.Align - 1) / logformat.Align * logformat.Align
	if err := to.Truncate(end); err != nil {
		return err
	}
	written, err := os.Open(to.Name())
	if err != nil {
		return err
	}
	defer written.Close()
	sum, err := sumOfBytes(written, end)
	if err != nil {
		return err
	}
	const size = 4 * logformat.Align
	data := aligned(recordSize + size)
	copy(data[recordSize:], logformat.Fields("").AddInt(logformat.Ticks, int64(moment-status.First.Ticks)).AddInt(sumKey, sum))
	head := &view[logformat.Record](data)[0]
	head.Tag, head.Size = logformat.TagSnapshot, size
	head.Check = head.Sum(data[recordSize:])
	if _, err := to.WriteAt(data, end); err != nil {
		return err
	}
	status.Flags, status.Size = status.Flags|logformat.Snapshot, uint64(end)+uint64(len(data))
	status.Check = status.Sum()
	both := [...]logformat.Status{status, status}
	_, err = to.WriteAt(unsafe.Slice((*byte)(unsafe.Pointer(&both)), unsafe.Sizeof(both)), int64(unsafe.Offsetof(logformat.Header{}.Status)))
	return err
}

// sumKey is the field of a TagSnapshot record that holds sumOfBytes. A copy of a live log has gaps
// and torn records by nature, so nothing else tells later damage from those.
const sumKey = "sum"

// sumOfBytes returns the checksum of a file from the end of its header up to an offset.
func sumOfBytes(file io.ReaderAt, end int64) (int64, error) {
	const start = int64(unsafe.Sizeof(logformat.Header{}))
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	_, err := io.CopyBuffer(sum, io.NewSectionReader(file, start, end-start), make([]byte, 256<<10))
	return int64(sum.Sum32()), err
}

// readSnapshot returns a snapshot's moment, and whether the file is as it was made.
func readSnapshot(file io.ReaderAt, found *records) (moment uint64, intact bool, err error) {
	marks := found.records[logformat.TagSnapshot]
	if len(marks) == 0 {
		return 0, false, nil
	}
	mark := marks[len(marks)-1]
	moment = found.status.First.Ticks + uint64(mark.fields().Int(logformat.Ticks))
	if mark.fields().Get(sumKey) == "" { // earlier releases wrote none
		return moment, true, nil
	}
	sum, err := sumOfBytes(file, mark.offset-int64(recordSize))
	return moment, sum == mark.fields().Int(sumKey), err
}
