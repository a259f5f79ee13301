package recorder

import (
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// A process ends in good order in four ways: main returns, or it calls os.Exit,
// syscall.Exec or C's exit.

// finish is deferred by main.main. It stamps the log at a panic, and ends it
// where the build has no exit hook.
//
//go:linkname finish instrument_probe.finish
func finish() {
	if Unwinding(1) == logformat.Return {
		atExit()
	} else if phase == started {
		note(0)
	}
}

//go:linkname atExit instrument_probe.atExit
func atExit() {
	if phase == started {
		stopSampler()
		catchUpAtExit()
		sealTotals()
		countEnding(+1)
	}
}

func catchUpAtExit() {
	hold()
	if g := getg(); hooked && hooks.On && followed(g) != nil {
		followed(g).catchUp(g, now())
		renewQuota(true)
	}
	unhold()
}

// endings counts the exits and execs that are under way. File's lock guards it.
var endings int

func countEnding(change int) {
	file.acquire()
	file.noticeDeletion()
	file.status.Flags &^= logformat.Ended
	if endings += change; endings > 0 {
		file.status.Flags |= logformat.Ended
	}
	file.stamp()
	file.release()
}

// execHook fills in a variable that the rewriter adds to package syscall.
//
//go:linkname execHook instrument_probe.execHook
var execHook = beforeExec

// beforeExec ends the log, and returns what to do if the exec fails. It also stops
// the profiler's timer, whose signal would kill the next program.
func beforeExec() (undo func()) {
	switch {
	case phase != started:
		return func() {}
	case settings.sampleHz > 0 && stopSampler():
		undo = resumeSampling
	default:
		undo = resume
	}
	countEnding(+1)
	return undo
}

func resume() { countEnding(-1) }

func resumeSampling() {
	resume()
	sampler.acquire()
	sampler.state = samplerUnused
	sampler.release()
	startSampler()
}

// exitRecord returns the address of a logformat.Exit in the log, for C code to fill
// in, or nil if nothing is being recorded.
//
//go:linkname exitRecord instrument_probe.exitRecord
func exitRecord() unsafe.Pointer {
	if !isRecording() {
		return nil
	}
	exit := logformat.Exit{Nanos: nanotime()}
	file.acquire()
	record := file.add(logformat.TagExit, 0, unsafe.Sizeof(exit), bytesAt(unsafe.Pointer(&exit), unsafe.Sizeof(exit)), rankCounts)
	file.release()
	return record
}
