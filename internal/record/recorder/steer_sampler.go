package recorder

import (
	"runtime"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// Where no hooks take CPU samples, as in count mode, a goroutine reads them from the runtime's profiler.

// drainEvery bounds the samples that a kill can lose.
const drainEvery = 100 * time.Millisecond

// sampler drives the runtime's CPU profiler. Its lock guards turning that on and off.
var sampler struct {
	lock
	state uint32
	wake  chan struct{}
}

const (
	samplerUnused = iota
	samplerRunning
	samplerStopping
	samplerStopped
)

func startSampler() {
	sampler.acquire()
	wanted := sampler.state == samplerUnused
	if wanted {
		sampler.state, sampler.wake = samplerRunning, make(chan struct{})
		startProfiler()
	}
	sampler.release()
	if wanted {
		go collectSamples()
	}
}

func startProfiler() {
	runtime.SetCPUProfileRate(settings.sampleHz)
	stopLastingTimer()
}

// stopSampler returns once the last sample is in the log and the profiler is
// free. It reports whether this call was the one to end sampling.
func stopSampler() bool {
	sampler.acquire()
	was := sampler.state
	switch was {
	case samplerUnused:
		sampler.state = samplerStopped
	case samplerRunning:
		sampler.state = samplerStopping
		runtime.SetCPUProfileRate(0)
		close(sampler.wake)
	}
	sampler.release()
	hideFromRace()
	for atomic.LoadUint32(&sampler.state) != samplerStopped {
		runtime.Gosched()
	}
	showToRace()
	return was < samplerStopping
}

// standAside frees the process's one CPU profiler for the program's own use.
//
//go:linkname standAside instrument_probe.standAside
func standAside() {
	if isRecording() && settings.sampleHz > 0 && stopSampler() {
		note(logformat.StoodAside)
		complain("sampling stopped: the program is starting its own CPU profile")
	}
}

// collectSamples has a link name in package runtime because that makes its
// goroutine one of the runtime's own, which NumGoroutine and stack dumps leave
// out. Checks for leaked goroutines would otherwise find it.
//
//go:linkname collectSamples runtime.instrumentSampler
func collectSamples() {
	self().muted = true
	names := sampleNames{paths: map[string]uint32{}, locations: map[logformat.Fields]uint32{}}
	pause := time.NewTimer(drainEvery)
	for drained := int64(0); ; {
		select {
		case <-sampler.wake:
		case <-pause.C:
			pause.Reset(drainEvery)
			// A read waits while there is no sample, and ending that wait costs a new buffer.
			user, system := cpuTime()
			if user+system-drained < 2e9/int64(settings.sampleHz) {
				continue
			}
			drained = user + system
		}
		if names.drain() && !restartProfiler() {
			return
		}
	}
}

// drain logs the waiting samples, and reports whether the profile has ended.
func (n *sampleNames) drain() (ended bool) {
	// The runtime wakes a waiting reader only at half a megabyte, or at the end.
	watchdog := time.AfterFunc(drainEvery, func() {
		sampler.acquire()
		if sampler.state == samplerRunning {
			runtime.SetCPUProfileRate(0)
		}
		sampler.release()
	})
	data, _, ended := readProfile()
	n.log(data)
	if !watchdog.Stop() {
		for !ended {
			data, _, ended = readProfile()
			n.log(data)
		}
	}
	return ended
}

func restartProfiler() bool {
	sampler.acquire()
	wanted := sampler.state == samplerRunning
	if wanted {
		startProfiler()
	} else {
		atomic.StoreUint32(&sampler.state, samplerStopped)
	}
	sampler.release()
	return wanted
}

// sampleNames remembers which stacks and locations are in the log.
type sampleNames struct {
	paths     map[string]uint32
	locations map[logformat.Fields]uint32
}

// log takes the profiler's records: length, time, count, and then the stack.
func (n *sampleNames) log(data []uint64) {
	var samples []logformat.Sample
	var dropped uint64
	lag := runtimeClockLag()
	for ; len(data) >= 3 && data[0] >= 3 && data[0] <= uint64(len(data)); data = data[data[0]:] {
		nanos, count, stack := int64(data[1])+lag, data[2], data[3:data[0]]
		switch {
		case len(stack) == 0, isPaused(): // the first is the rate
		case count == 0:
			dropped += stack[0]
		default:
			samples = append(samples, logformat.Sample{Nanos: nanos, Path: n.path(stack), Count: uint32(count)})
		}
	}
	file.acquire()
	if len(samples) > 0 {
		size := uintptr(len(samples)) * unsafe.Sizeof(samples[0])
		if file.add(logformat.TagSamples, 0, size, bytesAt(unsafe.Pointer(&samples[0]), size), rankSamples) == nil {
			dropped += uint64(len(samples))
		}
	}
	file.status.Dropped += dropped
	file.stamp()
	file.release()
}

func (n *sampleNames) path(stack []uint64) uint32 {
	key := string(bytesAt(unsafe.Pointer(&stack[0]), uintptr(len(stack))*8))
	if id, ok := n.paths[key]; ok {
		return id
	}
	pcs := make([]uintptr, len(stack))
	for i, pc := range stack {
		pcs[i] = uintptr(pc)
	}
	var locations []uint32
	for frames, more := runtime.CallersFrames(pcs), true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		locations = append(locations, n.location(locationFields(frame.Function, frame.File, frame.Line)))
	}
	n.paths[key] = addForSamples(logformat.TagPath, bytesAt(unsafe.Pointer(&locations[0]), uintptr(len(locations))*4))
	return n.paths[key]
}

func (n *sampleNames) location(fields logformat.Fields) uint32 {
	if _, ok := n.locations[fields]; !ok {
		n.locations[fields] = addForSamples(logformat.TagLocation, bytesOf(string(fields)))
	}
	return n.locations[fields]
}

func addForSamples(tag logformat.Tag, content []byte) uint32 {
	id := newID()
	file.acquire()
	file.add(tag, id, uintptr(len(content))+1, content, rankSamples)
	file.release()
	return id
}
