package recorder

import (
	"syscall"
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// A page of the log can fail long after it was mapped: if the file is truncated, or a
// copy-on-write disk is full. With hooks, the handler of SIGBUS then puts blank memory
// in its place, and the next detour that saves the status stops the recording.
//
// So any mapped word may turn to zero between two instructions. No position or length
// that keeps a store in bounds is read from the log, unless zero is safe for it.

// rememberMapping needs file's lock, unless it is the first.
func rememberMapping(base unsafe.Pointer, size uintptr) {
	page := uintptr(syscall.Getpagesize())
	start := uintptr(base) / page * page
	hideFromRace()
	publish(&hooks.Mappings, &logformat.Mapping{Start: start, Length: roundUp(uintptr(base)+size, page) - start, Next: hooks.Mappings})
	showToRace()
}

// noticeFault stops the recording if a page has failed. A write that crosses a truncation
// makes the file long again, and then pages turn to zeros with no fault; the header shows that.
func (f *logFile) noticeFault() {
	if f.gone || !hooks.Faulted && f.header.ByteOrder == logformat.ByteOrder {
		return
	}
	if f.whyGone() == logformat.Truncated || !hooks.Faulted || f.lacksHeader() {
		f.stop(logformat.Truncated)
	} else {
		f.stop(logformat.Faulted)
	}
}

// whyGone says how the log was taken away. It returns 0 if all is well.
func (f *logFile) whyGone() logformat.Flags { return f.check(int64(f.status.Size)) }

// leavePages makes sure that the process never touches the file through its pages again.
func leavePages() {
	for m := hooks.Mappings; m != nil; m = m.Next {
		blank(m)
	}
}
