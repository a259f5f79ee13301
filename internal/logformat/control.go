package logformat

import (
	"unsafe"
)

// The records by which a live process is controlled.
const (
	// TagControl holds a Control, then a Gate for each of its slots, then a byte of
	// Marks for each. Once it is made, only another process writes to it.
	TagControl Tag = 'C' | 'T'<<8 | 'R'<<16 | 'L'<<24
	// TagCatalog names the functions of the slots from 1 on; see package catalog.
	TagCatalog Tag = 'c' | 't'<<8 | 'l'<<16 | 'g'<<24
	// TagSnapshot ends a copy of a live log. Its field Ticks says which moment the copy shows.
	TagSnapshot Tag = 's' | 'n'<<8 | 'a'<<16 | 'p'<<24
)

// Snapshot is the flag of a Status in such a copy.
const Snapshot Flags = 1 << 26

// Slot is the field of a descriptor that numbers the function within its package, from 1.
const Slot = "slot"

// A Control is the history of what a process has been told. Times are in Unix nanoseconds.
type Control struct {
	Slots uint64 // slot 0 is for all sites that the catalog lacks

	PauseCount  uint64
	PausedNanos int64        // in the pauses that have ended
	Pauses      [32]Interval // the latest, by PauseCount

	NarrowedAt int64 // when a selection first left a function out, or 0
	Check      uint64
}

// An Interval that has not ended has a To of 0.
type Interval struct{ From, To int64 }

// Sum is the value of Check in an intact Control.
func (c *Control) Sum() uint64 {
	return mix(unsafe.Slice(&c.Slots, unsafe.Offsetof(c.Check)/8)...)
}

// LatestPause is all zeros if there has been none.
func (c *Control) LatestPause() *Interval {
	return &c.Pauses[(c.PauseCount-1)%uint64(len(c.Pauses))]
}

// IsPaused reports whether the latest pause goes on.
func (c *Control) IsPaused() bool { return c.PauseCount > 0 && c.LatestPause().To == 0 }

// Size is that of the payload which starts with c.
func (c *Control) Size() uint64 { return uint64(unsafe.Sizeof(*c)) + c.Slots*(8+1) }

// A Gate is read by a probe, which does nothing more unless it is 0.
type Gate uint64

// Shut is not 0 in either half, of which a 32-bit machine reads one. Probes read it
// as a pointer, so it is no address in the first page or in the heap.
const Shut Gate = 1<<48 | 1<<16

// Marks say what selections have done to a slot.
type Marks uint8

// The marks.
const (
	LeftOut    Marks = 1 << iota // by the selection in force
	WasLeftOut                   // by any
)

// Unwatched is an event that looks back on a time in which the process was paused, and the
// goroutine's waits were not recorded. It has: ticks since the previous event, ticks
// since that time ended (2), and its ticks (2).
const Unwatched Kind = 14
