package recorder

import (
	"runtime"
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// A goroutine is the recorder's state for one. Only that goroutine changes it.
type goroutine struct {
	id uint64
	// gate holds the address of the lane where the fast paths may record it, if there is one.
	// It is Tracked.Gate if hooks follow the goroutine, and else ownGate.
	gate    *uintptr
	ownGate uintptr
	stack

	key   uint64
	next  *goroutine // in the table
	older *goroutine // among all

	// shared points to unlisted until the goroutine's first call.
	shared        *logformat.Goroutine
	unlisted      logformat.Goroutine
	described     bool // shared is about this goroutine, not the previous owner
	muted         bool // it is running on the recorder's behalf
	onTrial       bool // it belongs to a bench
	previous      *lane
	previousChunk uint64
	messageStart  uint64
	owed          uint64 // ticks of overhead that no event has reported yet
	turn          turn   // in which its detour began

	// With hooks.
	activity       *logformat.Activity
	waitBegan      uint64           // of its latest wait
	connection     logformat.Object // stands for the socket that it last read or wrote
	resumedAt      uint64
	creator        *goroutine // or whichever goroutine has since taken its state over
	creatorSite    uint32
	routing        routing
	releasedAt     uint64 // of its latest Yielded fact
	movesPaidUntil uint64
	beforeMessage  [2]uint64 // the activity's allocations and bytes

	pauseSeen                  uint64 // the last pause in which it wrote a wait
	unwatchedFrom, unwatchedTo uint64 // around the waits that it has sat out since its last event

	_ [cacheLine]byte // against false sharing
}

// table finds a goroutine's state. The key is its g, which the runtime reuses and
// never frees, so the table is no larger than the most goroutines alive at once,
// and is read without a lock. Where g is unknown the key is the goroutine's id,
// and an entry leaves when its last call ends.
var table struct {
	lock
	buckets [1 << tableBits]*goroutine
	spare   *goroutine
	newest  *goroutine
}

const tableBits = 15

//go:nosplit
func bucket(key uint64) **goroutine {
	return &table.buckets[key*logformat.CountStep>>(64-tableBits)]
}

//go:nosplit
func find(key uint64) *goroutine {
	s := *bucket(key)
	for s != nil && s.key != key {
		s = s.next
	}
	return s
}

// self returns the state of the running goroutine. Follow it with done.
func self() *goroutine {
	var s *goroutine
	var id uint64
	if layoutKnown {
		s, id = stateOf(getg()), goidOf(getg())
	} else {
		id = goidFromStack()
		table.acquire()
		if s = find(id); s == nil {
			s = insert(id)
		}
		table.release()
	}
	if s.id != id {
		s.takeOver(id)
	}
	return s
}

// findState returns the state that goes with a g, which may still be that of its previous goroutine, or nil.
//
//go:nosplit
func findState(g unsafe.Pointer) *goroutine {
	if hooked {
		return (*goroutine)(trackedOf(g).Recorder)
	}
	return find(uint64(uintptr(g)))
}

// stateOf is findState, but makes the state if need be.
func stateOf(g unsafe.Pointer) *goroutine {
	s := findState(g)
	if s == nil {
		table.acquire()
		s = insert(uint64(uintptr(g)))
		if table.release(); hooked {
			trackedOf(g).Recorder = unsafe.Pointer(s)
		}
	}
	return s
}

func insert(key uint64) *goroutine {
	s := table.spare
	if s != nil {
		table.spare = s.next
	} else {
		s = new(goroutine)
		s.gate, s.shared, s.older = &s.ownGate, &s.unlisted, table.newest
		publish(&table.newest, s)
	}
	// Id 0 is the scheduler's own stack, where timers run and nothing may wait.
	s.key, s.next, s.muted = key, *bucket(key), s.id == 0
	publish(bucket(key), s)
	return s
}

// done gives up the state of a goroutine that is keyed by id and is inside no call.
func (s *goroutine) done() {
	if layoutKnown || s.top > 0 || s.muted {
		return
	}
	table.acquire()
	link := bucket(s.key)
	for *link != s {
		link = &(*link).next
	}
	*link, s.next, table.spare = s.next, table.spare, s
	table.release()
}

// takeOver makes the state of a goroutine that has ended a new one's.
func (s *goroutine) takeOver(id uint64) {
	s.indexAbandoned()
	for s.top > 0 { // scopes that were never closed
		s.pop()
	}
	s.forgetPanic()
	s.pauseSeen, s.unwatchedTo, s.movesPaidUntil = 0, 0, 0
	s.id, s.previous, s.described, s.muted, s.owed = id, nil, false, id == 0, 0
	s.detach()
}

// attach opens the fast paths to the goroutine, which is running on the lane's P.
//
//go:nosplit
func (s *goroutine) attach(l *lane) { l.current, *s.gate = s, uintptr(unsafe.Pointer(l)) }

// detach sends the goroutine's next probe off its fast path.
//
//go:nosplit
func (s *goroutine) detach() { *s.gate = uintptr(unsafe.Pointer(&hooks.Closed)) }

//go:nosplit
func (s *goroutine) isOn(l *lane) bool { return *s.gate == uintptr(unsafe.Pointer(l)) }

// isPlain reports whether the fast paths can handle the goroutine.
func (s *goroutine) isPlain() bool {
	return !s.muted && s.owed|s.unwatchedTo == 0 && s.closedScopes == 0 && s.shared.UnwoundSize == 0 && off == nil
}

// describe puts the goroutine in the log, if it is not there yet.
func (s *goroutine) describe() {
	if s.frames == nil {
		content := bytesAt(unsafe.Pointer(s.shared), unsafe.Sizeof(*s.shared))
		s.shared = (*logformat.Goroutine)(allocate(logformat.TagGoroutine, 0, uintptr(len(content)), content, rankStacks))
		s.grow()
	}
	if !s.described {
		s.introduce(creator())
	}
	if hooked && followed(getg()) == nil {
		s.follow(getg())
	}
}

func (s *goroutine) introduce(parent uint64, origin uint32) {
	s.shared.Parent, s.shared.Origin = parent, origin
	s.shared.ID, s.described = s.id, true
	changed(s.shared)
}

// layoutKnown is set once the offsets in sys_layout.go have been checked.
var layoutKnown bool

//go:nosplit
func goidOf(g unsafe.Pointer) uint64 { return *(*uint64)(unsafe.Add(g, offsetGoid)) }

//go:nosplit
func isPanicking(g unsafe.Pointer) bool { return *(*uintptr)(unsafe.Add(g, offsetPanic)) != 0 }

//go:nosplit
func threadOf(g unsafe.Pointer) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Add(g, offsetM)) }

//go:nosplit
func locksOf(g unsafe.Pointer) *int32 { return (*int32)(unsafe.Add(threadOf(g), offsetLocks)) }

//go:nosplit
func procOf(m unsafe.Pointer) uint32 {
	return *(*uint32)(unsafe.Add(*(*unsafe.Pointer)(unsafe.Add(m, offsetP)), offsetPID))
}

// distrustLayout is for tests, which set it with the linker's -X flag.
//
//go:linkname distrustLayout instrument_probe.distrustLayout
var distrustLayout string

// checkLayout tries each offset against what the runtime says by other means, since a
// generated tree may meet any toolchain. No pointer is followed before the fields on
// both sides of it have been found in their places.
func checkLayout() bool {
	procPin()
	m := getm()
	locks := (*int32)(unsafe.Add(m, offsetLocks))
	before := *locks
	number := procPin()
	counts := *locks == before+1
	procUnpin()
	g := *(*unsafe.Pointer)(unsafe.Add(m, offsetCurG))
	agree := counts && g == getg() && threadOf(g) == m && procOf(m) == uint32(number)
	procUnpin()
	if !agree || distrustLayout != "" || goidOf(g) != goidFromStack() {
		return false
	}
	started := goStatementOf(g)
	return runtime.FuncForPC(started.pc) != nil && runtime.FuncForPC(started.entry) != nil
}
