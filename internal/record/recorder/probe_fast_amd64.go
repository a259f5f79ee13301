//go:build !purego

package recorder

import (
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// Each mode's commonest case is also written in assembly: nothing can preempt that, so it needs
// no pin, and it spills nothing. It does what probe_fast.go would, or else changes nothing and goes there.
//
// Probes call it as a function value, and so with Go's own use of registers. A declared
// function would take its arguments on the stack, and need a second call around it.
//
// Timed calls have assembly only with hooks. Those close a goroutine's gate whenever it stops running,
// so a probe finds its lane with one load from g, and has nothing to check.

// codes is defined by the assembly. The address of a field is a function value.
var codes struct{ echo, enterCounted, enterTraced, exitTraced, enterTimed, exitTimed uintptr }

// inGo is where the assembly goes on.
var inGo struct {
	enter   func(*Site) word
	enterAt func(*Site, uint64, unsafe.Pointer) word
	exitAt  func(uint64, unsafe.Pointer)
}

// withoutAssembly is for tests of the Go path, which set it with the linker's -X flag.
//
//go:linkname withoutAssembly instrument_probe.withoutAssembly
var withoutAssembly string

// loadAssembly does nothing if a Go release has changed its use of registers.
func loadAssembly() {
	if withoutAssembly != "" {
		return
	}
	if first, g := functionAt[func(a, b, c int) (int, unsafe.Pointer)](&codes.echo)(1, 20, 300); first != 1+2*20+4*300 || g != getg() {
		return
	}
	inGo.enter, inGo.enterAt, inGo.exitAt = enter, enterAt, exitAt
	assembly[pathCount].enter = codes.enterCounted
	if useCounter && hasHooks() && hooks.TrackedAt == sizeOfG {
		assembly[pathTrace].enter, assembly[pathTrace].exit = codes.enterTraced, functionAt[func()](&codes.exitTraced)
		assembly[pathTime].enter, assembly[pathTime].exit = codes.enterTimed, functionAt[func()](&codes.exitTimed)
	}
}

// The assembly gets these through go_asm.h, which has only this package's names.
//
//nolint:unused
const (
	asmCountStep  = logformat.CountStep
	asmDeltaBits  = logformat.DeltaBits
	asmMaxDelta   = logformat.MaxDelta
	asmShortSites = logformat.ShortSites
	asmSlowFrames = scopeFrame | longFrame
	asmOutermost  = logformat.Outermost
	asmAllocating = logformat.Allocating
	asmFraction   = logformat.Fraction
	asmSiteMask   = len(outermosts{}) - 1

	asmGate     = sizeOfG + unsafe.Offsetof(logformat.Tracked{}.Gate)
	asmRecorder = sizeOfG + unsafe.Offsetof(logformat.Tracked{}.Recorder)

	asmFrameStart       = unsafe.Offsetof(logformat.Frame{}.Start)
	asmFrameSite        = unsafe.Offsetof(logformat.Frame{}.Site)
	asmFrameFlags       = unsafe.Offsetof(logformat.Frame{}.Flags)
	asmFrameChildren    = unsafe.Offsetof(logformat.CallTimes{}.Children)
	asmFrameNetChildren = unsafe.Offsetof(logformat.CallTimes{}.NetChildren)
	asmFrameCharged     = unsafe.Offsetof(logformat.CallTimes{}.Charged)
	asmFrameBelow       = unsafe.Offsetof(logformat.CallTimes{}.Below)

	asmTallySelf      = unsafe.Offsetof(logformat.Sums{}.Self)
	asmTallyNetSelf   = unsafe.Offsetof(logformat.Sums{}.NetSelf)
	asmTallyNetLeaves = unsafe.Offsetof(logformat.Sums{}.NetLeaves)
	asmTallySeries    = unsafe.Offsetof(logformat.Sums{}.Series)
	asmTallyLatest    = unsafe.Offsetof(logformat.Tally{}.Latest)
	asmLeaves         = logformat.Leaves
	asmRaw            = logformat.Raw
	asmNet            = logformat.Net
	asmRowsSize       = unsafe.Sizeof(rows{})
	asmSeriesSize     = unsafe.Sizeof(logformat.Series{})
	asmSeriesSum      = unsafe.Offsetof(logformat.Series{}.Sum)
	asmSeriesMin      = unsafe.Offsetof(logformat.Series{}.Min)
	asmSeriesMax      = unsafe.Offsetof(logformat.Series{}.Max)
)
