package recorder

import (
	"syscall"
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// A page of the log can fail long after it was mapped: if the file is truncated, or a
// copy-on-write disk is full. With hooks, the handler of SIGBUS then puts blank memory
// in its place, and the next slow step that saves the status stops the recording.
//
// So any mapped word may turn to zero between two instructions. No position or length
// that keeps a store in bounds is read from the log, unless zero is safe for it.

// A mapping is whole pages that show a part of the log.
type mapping struct {
	start, length uintptr
	next          *mapping
}

// mappings is added to under file's lock, and read by the handler without.
var mappings *mapping

// systemPage is the size of a page. It is set with the first mapping.
var systemPage uintptr

// faultedAt is the time of the first fault, or 0.
var faultedAt uint64

func rememberMapping(base unsafe.Pointer, size uintptr) {
	systemPage = uintptr(syscall.Getpagesize())
	start := uintptr(base) / systemPage * systemPage
	hideFromRace() // the first is made before any lock is held
	publish(&mappings, &mapping{start, roundUp(uintptr(base)+size, systemPage) - start, mappings})
	showToRace()
}

// faulted is the hook for SIGBUS.
func faulted(address uintptr) (start, length uintptr) {
	for m := mappings; m != nil; m = m.next {
		if address-m.start < m.length {
			if faultedAt == 0 {
				faultedAt = now()
			}
			// One page, so that the header can still say what happened.
			return address - address%systemPage, systemPage
		}
	}
	return 0, 0
}

// noticeFault stops the recording if a page has failed. A write that crosses a truncation
// makes the file long again, and then pages turn to zeros with no fault; the header shows that.
func (f *logFile) noticeFault() {
	if f.gone || faultedAt == 0 && f.header.ByteOrder == logformat.ByteOrder {
		return
	}
	if f.whyGone() == logformat.Truncated || faultedAt == 0 || f.lacksHeader() {
		f.stop(logformat.Truncated)
	} else {
		f.stop(logformat.Faulted)
	}
}

// whyGone says how the log was taken away. It returns 0 if all is well.
func (f *logFile) whyGone() logformat.Flags { return f.check(int64(f.status.Size)) }

// leavePages makes sure that the process never touches the file through its pages again.
func leavePages() {
	for m := mappings; m != nil; m = m.next {
		blank(m)
	}
}
