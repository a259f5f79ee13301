package recorder

import (
	"unsafe"

	"github.com/instrument/instrument/internal/format2"
	"github.com/instrument/instrument/runtime/logformat"
)

// isWritable stops the recording if the log has been taken away. The header is
// mapped, so the cause can be put there even with no descriptor.
func (f *logFile) isWritable() bool {
	if !f.gone {
		if cause := f.whyGone(); cause != 0 {
			f.stop(cause)
		}
	}
	return !f.gone
}

func (f *logFile) stop(cause logformat.Flags) {
	f.gone = true
	turnOff()
	f.status.Flags |= cause
	f.stopEvents()
	f.stamp()
	if cause == format2.Closed {
		complain("recording stopped: the program closed the descriptor of " + f.path)
		return
	}
	complain("recording stopped: " + f.path + " was deleted")
	if settings.run != "" {
		f.leaveNotice()
	}
}

// noticeDeletion is for the end of a process whose log has not had to grow.
func (f *logFile) noticeDeletion() {
	if !f.gone && f.whyGone() == format2.Deleted {
		f.stop(format2.Deleted)
	}
}

// leaveNotice puts a log with no calls in the place of a deleted one. Without it,
// the other logs of the run would pass for all of it.
func (f *logFile) leaveNotice() {
	fields := bytesOf(string(processFields()))
	start, size := roundUp(unsafe.Sizeof(*f.header), logformat.Align), roundUp(uintptr(len(fields))+1, logformat.Align)
	base := private(start + recordSize + size)
	notice := bytesAt(base, start+recordSize+size)

	header, status := (*logformat.Header)(base), f.status
	status.Size, status.Records = uint64(len(notice)), 1
	status.Check = status.Sum()
	*header = *f.header
	header.Status = [...]logformat.Status{status, status}

	record, payload := (*logformat.Record)(unsafe.Add(base, start)), notice[start+recordSize:]
	move(payload, fields)
	record.Tag, record.Size = logformat.TagProcess, uint32(size)
	record.Check = record.Sum(payload)

	var h handle
	if _, err := h.create(f.fullPath); err == nil {
		_ = h.writeAt(notice, 0) // the deletion has been reported already
		h.close()
	}
}

// failed notes that the file cannot grow.
func (f *logFile) failed(err error) {
	if !f.stuck {
		complain("cannot add to " + f.path + ": " + err.Error() + "; the program goes on")
	}
	f.stuck = true
	if f.status.Flags |= logformat.WriteFailed; isTooLarge(err) {
		f.status.Flags |= format2.FileTooLarge
	}
}
