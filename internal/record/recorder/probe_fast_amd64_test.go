//go:build !purego

package recorder

import (
	"math/rand/v2"
	"reflect"
	"testing"
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

const (
	twinSites = 300 // enough that some share a slot of outermosts
	twinDepth = 12
	twinCalls = 20_000
)

// A twin is all the memory that one path's probes write to.
type twin struct {
	goroutine
	recording
}

func newTwin() *twin {
	w := &twin{}
	w.frames, w.end, w.outermosts = private((twinDepth+1)*frameSize), twinDepth*frameSize, new(outermosts)
	w.chunk, w.capacity = (*logformat.Chunk)(private(chunkHeadSize+8*twinCalls)), 2*twinCalls
	w.counts, w.fastSites = private(8*twinSites), twinSites
	for range twinSites {
		empty := emptyTally()
		y := &tally{shared: &empty}
		for series := range y.rows {
			for octave := range y.rows[series] {
				y.rows[series][octave] = new(logformat.Row)
			}
		}
		w.tallies = append(w.tallies, y)
	}
	return w
}

// probe runs f with the twin in the place of this P's lane.
func (w *twin) probe(f func()) {
	number := procPin()
	l := &lanes[number]
	l.recording = w.recording
	own := w.standIn(l)
	f()
	w.recording = l.recording
	w.standDown(l, own)
	procUnpin()
}

func (w *twin) contents() []any {
	return []any{w.top, w.last, bytesAt(w.frames, (twinDepth+1)*frameSize), w.outermosts, bytesAt(unsafe.Pointer(w.chunk), chunkHeadSize+8*twinCalls),
		bytesAt(w.counts, 8*twinSites), w.tallies}
}

// TestAssemblyWritesWhatGoWrites gives the Go path each time stamp that the assembly took.
// Package record runs it, with the toolchain's layout and hooks.
func TestAssemblyWritesWhatGoWrites(t *testing.T) {
	if offsetM == 0 {
		t.Skip("needs the layout")
	}
	if layoutKnown, useCounter = checkLayout(), true; !layoutKnown {
		t.Fatal("the layout is not recognised")
	}
	if loadAssembly(); assembly[pathTrace].exit == nil {
		t.Fatal("the assembly was not loaded")
	}
	var declined bool
	inGo.enter = func(*Site) word { declined = true; return nil }
	inGo.enterAt = func(*Site, uint64, unsafe.Pointer) word { declined = true; return nil }
	inGo.exitAt = func(uint64, unsafe.Pointer) { declined = true }
	null, charge = 1000, 700

	for _, tried := range []uint8{pathTrace, pathTime} {
		if frameSize = plainSize; tried == pathTime {
			frameSize = timedSize
		}
		setPath(tried)
		inAssembly, inGo, random, retries := newTwin(), newTwin(), rand.New(rand.NewPCG(1, 2)), 0
		for done := 0; done < twinCalls; done++ {
			site := &Site{state: &siteIDs[1+random.IntN(3)+128*random.IntN(3)]}
			enters := inGo.top == 0 || inGo.top < inGo.end && random.IntN(2) == 0
			var stamp uint64
			if declined = false; enters {
				enter := enterFor(tried, site, site.id())
				inAssembly.probe(func() { enter(site) })
				stamp = inAssembly.at(inAssembly.top).Start
			} else {
				inAssembly.probe(assembly[tried].exit)
				stamp = max(inAssembly.last, *counterAt(inAssembly.counts, 0))
			}
			switch {
			case declined: // as when too long has passed since the last event
				inAssembly.last = now()
				inGo.last, retries = inAssembly.last, retries+1
			case enters:
				inGo.probe(func() { enterAt(site, stamp, getg()) })
			default:
				inGo.probe(func() { exitAt(stamp, getg()) })
			}
		}
		if same := reflect.DeepEqual(inAssembly.contents(), inGo.contents()); !same || retries > twinCalls/10 {
			t.Errorf("path %d: the same: %v; the assembly declined %d of %d probes", tried, same, retries, twinCalls)
		}
	}

	counted := &counters{base: private(16), size: 2}
	*counterAt(counted.base, 1), countsPlainly, declined = logformat.CountStep, true, false
	l := &lanes[procPin()]
	l.counting = counted
	site := new(Site)
	site.countAs(&siteIDs[1])
	site.enter(site)
	counted.tryCount(1)
	procUnpin()
	if got := *counterAt(counted.base, 1) * logformat.CountInverse; got != 3 || declined {
		t.Errorf("counted to %d, want 3", got)
	}
}
