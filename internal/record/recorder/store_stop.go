package recorder

import (
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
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
	if cause == logformat.Truncated {
		leavePages() // which no longer show a log
	}
	if f.status.Flags |= cause; f.status.Stopped == 0 && hooks.Faulted {
		f.status.Stopped = max(hooks.FaultedAt, f.status.First.Ticks) // events since then may be wrong
	}
	f.stopEvents()
	f.stamp()
	switch cause {
	case logformat.Closed:
		complain("recording stopped: the program closed the descriptor of " + f.path)
	case logformat.Deleted:
		complain("recording stopped: " + f.path + " was deleted")
		if settings.run != "" {
			f.leaveNotice()
		}
	case logformat.Truncated:
		complain("recording stopped: " + f.path + " was truncated; the program goes on")
		if f.undoRegrowth() && settings.run != "" {
			_ = f.writeAt(f.notice(), 0) // the truncation has been reported already
		}
	default:
		leavePages()
		complain("recording stopped: the system could not write a page of " + f.path + ", as on a full disk; the program goes on")
	}
}

// noticeDeletion is for the end of a process whose log has not had to grow. It notices a truncation too.
func (f *logFile) noticeDeletion() {
	if cause := f.whyGone(); !f.gone && (cause == logformat.Deleted || cause == logformat.Truncated) {
		f.stop(cause)
	}
}

// leaveNotice puts a log with no calls in the place of a deleted one. Without it,
// the other logs of the run would pass for all of it.
func (f *logFile) leaveNotice() {
	var h handle
	if _, err := h.create(f.fullPath); err == nil {
		_ = h.writeAt(f.notice(), 0) // the deletion has been reported already
		h.close()
	}
}

// notice returns a log that has the status and no calls.
func (f *logFile) notice() []byte {
	fields := bytesOf(string(processFields()))
	start, size := roundUp(unsafe.Sizeof(*f.header), logformat.Align), roundUp(uintptr(len(fields))+1, logformat.Align)
	base := private(start + recordSize + size)
	notice := bytesAt(base, start+recordSize+size)

	header, status := (*logformat.Header)(base), f.status
	status.Size, status.Records = uint64(len(notice)), 1
	status.Check = status.Sum()
	header.ByteOrder = logformat.ByteOrder
	writeText(header)
	header.Status = [...]logformat.Status{status, status}

	record, payload := (*logformat.Record)(unsafe.Add(base, start)), notice[start+recordSize:]
	move(payload, fields)
	record.Tag, record.Size = logformat.TagProcess, uint32(size)
	record.Check = record.Sum(payload)
	return notice
}

// failed notes that the file cannot grow.
func (f *logFile) failed(err error) {
	// A chunk is written from a mapped page, and if that has failed, so does the write.
	if !f.gone && isFault(err) {
		if !hooks.Faulted {
			hooks.Faulted, hooks.FaultedAt = true, now()
		}
		f.noticeFault()
	}
	if f.gone {
		return
	}
	if !f.stuck {
		complain("cannot add to " + f.path + ": " + err.Error() + "; the program goes on")
	}
	f.stuck = true
	if f.status.Flags |= logformat.WriteFailed; isTooLarge(err) {
		f.status.Flags |= logformat.FileTooLarge
	}
}
