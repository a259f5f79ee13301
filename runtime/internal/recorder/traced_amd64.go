//go:build !purego

package recorder

import (
	"unsafe"

	"github.com/instrument/instrument/runtime/logformat"
)

// Trace mode's commonest case is also written in assembly, where it takes a third fewer
// instructions: nothing can preempt it, so it needs no pin, and it spills nothing. Each
// function does what fast.go would and returns a nil g, or else changes nothing and is ticksAndG.

const hasTracedAssembly = true

//go:noescape
func enterTraced(site *Site) (ticks uint64, running unsafe.Pointer)

func exitTraced() (ticks uint64, running unsafe.Pointer)

// The assembly gets these through go_asm.h, which has only this package's names.
//
//nolint:unused
const (
	asmCountStep  = logformat.CountStep
	asmDeltaBits  = logformat.DeltaBits
	asmMaxDelta   = logformat.MaxDelta
	asmShortSites = logformat.ShortSites
	asmExitSite   = logformat.ExitBit >> logformat.DeltaBits
	asmSlowFrames = scopeFrame | longFrame
	asmFrameStart = unsafe.Offsetof(logformat.Frame{}.Start)
	asmFrameSite  = unsafe.Offsetof(logformat.Frame{}.Site)
	asmFrameFlags = unsafe.Offsetof(logformat.Frame{}.Flags)
)
