package hooks

import (
	"fmt"

	"github.com/instrument/instrument/internal/logformat"
)

// A target is a package of the standard library, with the files that hold its places.
type target struct {
	path   string
	files  []string
	places []place
}

// targets lists every edit. A toolchain that lacks one of the places gets no hooks.
var targets = []target{
	{"runtime", []string{
		"cgocall.go", "chan.go", "coro.go", "malloc.go", "mgc.go", "mgcmark.go", "netpoll.go", "proc.go", "runtime2.go",
		"select.go", "sema.go", "signal_unix.go", "time.go",
	}, runtimePlaces},
	{"internal/sync", []string{"mutex.go"}, mutexPlaces},
	{"sync", []string{"rwmutex.go"}, readerPlaces},
	{"internal/poll", []string{"fd_mutex.go"}, descriptorPlaces},
	{"syscall", []string{"syscall_linux.go"}, systemCallPlaces},
}

var runtimePlaces = []place{
	{files: []string{"proc.go", "coro.go"}, find: statusSwap, least: 7, text: "instrumentSwap("},
	{in: "malg", find: expression("new(g)"), text: "instrumentNewG()"},
	{files: []string{"proc.go"}, find: variableType("g0", "g"), text: "instrumentG"},

	{in: "m", find: lastField, text: "instrument instrumentThread"},

	// Where a goroutine stops running. It still has its P, and its stack cannot move.
	{in: "park_m", find: start, text: ifOn("instrumentPark(gp)")},
	{in: "goschedImpl", find: start, text: ifOn("instrumentLeave(gp, preempted)")},
	{in: "preemptPark", find: start, text: ifOn("instrumentLeave(gp, true)")},
	{in: "coroswitch_m", find: start, text: ifOn("instrumentLeave(gp, false)")},
	{in: "entersyscallblock", find: start, text: "instrumentCalling()"},

	// Where a goroutine runs again. It has a P there, and no lock of the runtime is held.
	{in: "execute", find: before("gogo(&gp.sched)"), text: ifOn("instrumentResume(gp)")},
	{in: "exitsyscall", find: after("gp.throwsplit = false"), text: "instrumentReturned()"},
	{in: "coroswitch_m", find: start, text: "instrumentPartner := gp.goid"},
	{in: "coroswitch_m", find: before("gogo(&gnext.sched)"), text: "instrumentSwitched(gnext, instrumentPartner)"},

	// The recorder's own system calls keep their P, on every platform.
	{in: "reentersyscall", find: start, text: "if instrumentIsHeld() { return }; instrumentCalling()"},
	{in: "exitsyscall", find: start, text: "if instrumentIsHeld() { return }"},

	{in: "newproc1", find: expression("isSystemGoroutine(newg, false)"), text: "instrumentNoteSystem(newg, isSystemGoroutine(newg, false))"},
	{in: "newproc1", find: before("return newg"), text: "instrumentCreated(newg, callergp, fn)"},
	{in: "goexit1", find: start, text: "instrumentEnding()"},
	{in: "coroexit", find: start, text: "instrumentEnding()"},

	// The scheduler's stack has no other use for its field timer.
	{in: "unlockAndRun", find: before("f(arg, seq, delay)"), text: "getg().timer, getg().m.instrument.Late = t, delay"},
	{in: "unlockAndRun", find: after("f(arg, seq, delay)"), text: "getg().timer = nil"},
	{in: "newTimer", find: before("t.modify(when, period, f, arg, 0)"), text: "instrumentNoteTimer(arg); if c == nil { instrumentArmed(t) }"},
	{in: "resetTimer", find: start, text: "if !t.isChan { instrumentArmed(t) }"},
	{in: "timeTimer", find: afterField("init"), text: "instrumentArmedAt [7]byte"},
	{in: "timer", find: beforeField("when"), text: "instrumentArmedBy uint32"},
	{in: "timer", find: afterField("isSending"), text: "instrumentTicket uint32"},

	{in: "postMallocgcDebug", find: start, text: "instrumentAllocated(x, elemsize, typ)"},
	{in: "gcMarkTermination", find: before("setGCPhase(_GCoff)"), text: "instrumentMarked()"},
	{in: "gcMarkTermination", find: after("mProf_Flush()"), text: "instrumentCountHeap()"},
	{in: "GC", find: end, text: "instrumentCountHeap()"},

	{in: "hchan", find: afterField("elemsize"), text: "instrumentTag uint16"},
	{in: "makechan", find: before("return c"), text: "c.instrumentTag = instrumentNewTag(size)"},
	{in: "chansend", find: before(parking), text: ifOn("instrumentAwaitsChannel(instrumentOnSend, c, instrumentSending)")},
	{in: "chanrecv", find: before(parking), text: ifOn("instrumentAwaitsChannel(instrumentOnReceive, c, 0)")},
	{in: "selectgo", find: before(parking), text: ifOn("instrumentSelects(scases, nsends)")},
	{in: "chansend", find: beforeStart("gopark(nil"), text: "instrumentAwaits(instrumentOnNothing, 0)"},
	{in: "chanrecv", find: beforeStart("gopark(nil"), text: "instrumentAwaits(instrumentOnNothing, 0)"},
	{in: "block", find: start, text: "instrumentAwaits(instrumentOnNothing, 0)"},
	{in: "semacquire1", find: beforeStart("goparkunlock("), text: ifOn("instrumentAwaitsSemaphore(addr, reason)")},
	{in: "notifyListWait", find: beforeStart("goparkunlock("), text: "instrumentAwaits(instrumentOnCond, instrumentObject(uintptr(unsafe.Pointer(l))))"},
	{in: "netpollblock", find: beforeStart("gopark("), text: ifOn("instrumentAwaitsStream(pd.fd, mode == 'w')")},
	{in: "send", find: start, text: ifOn("instrumentUses(c, 0)")},
	{in: "recv", find: start, text: ifOn("instrumentFrees(c, sg.g)")},
	{in: "closechan", find: start, text: ifOn("instrumentCloses(c)")},
	{in: "ready", find: start, text: ifOn("instrumentWaking(gp)")},
	{in: "chansend", find: before("c.sendx++"), text: ifOn(putting)},
	{in: "selectgo", find: before("c.sendx++"), text: ifOn(putting)},
	{in: "chanrecv", find: before("c.recvx++"), text: ifOn(taking)},
	{in: "selectgo", find: before("c.recvx++"), text: ifOn(taking)},
	{in: "checkdead", find: beforeStart(`fatal("all goroutines are asleep`), text: "instrumentAllAsleep()"},

	{in: "execute", find: expression("sched.profilehz"), text: "instrumentRate(mp)"},
	{in: "cgocallbackg1", find: expression("sched.profilehz"), text: "instrumentRate(gp.m)"},
	{in: "setcpuprofilerate", find: expression("setProcessCPUProfiler"), text: "instrumentSetProcessRate"},
	{in: "sighandler", find: beforeStart("sigprof("), text: "instrumentCountOverrun(mp, c)"},
	{in: "sigprof", find: expression("prof.hz.Load() == 0"), text: "prof.hz.Load() == 0 && instrumentShared.SampleHz == 0"},
	{in: "sigprof", find: before("n += tracebackPCs(&u, 0, stk[n:])"), text: "if !instrumentSample(u, mp) { getg().m.mallocing--; return }"},
	{in: "syscall_runtime_BeforeExec", find: after("execLock.lock()"), text: "instrumentStopSampling()"},
	{in: "syscall_runtime_AfterExec", find: start, text: "instrumentStartSampling()"},
	{in: "mexit", find: start, text: "instrumentThreadEnds()"},

	{in: "gcAssistAlloc", find: start, text: collecting},
	{in: "gcStart", find: start, text: collecting},
	{in: "GC", find: start, text: collecting},
	{in: "stopTheWorld", find: start, text: "instrumentCollecting()"},
	{in: "startTheWorld", find: start, text: "defer instrumentCollected()"},
	{in: "stopTheWorldWithSema", find: start, text: "instrumentStopping(reason)"},
	{in: "startTheWorldWithSema", find: start, text: "instrumentStarting()"},

	{in: "sysmon", find: after("usleep(delay)"), text: "instrumentPulse()"},
	{in: "sysmon", find: expression("notetsleep(&sched.sysmonnote, sleep)"), text: "notetsleep(&sched.sysmonnote, instrumentNap(sleep))"},

	// Before the runtime passes the signal on to any handler of C.
	{in: "sigtrampgo", find: start, text: "if instrumentSurvives(sig, info, ctx) { return }"},
}

const (
	collecting = "if instrumentCollecting() { defer instrumentCollected() }"
	parking    = "gp.parkingOnChan.Store(true)"
	putting    = "instrumentMoves(instrumentPut, c, c.sendx, nil)"
	taking     = "instrumentMoves(instrumentTook, c, c.recvx, nil)"
)

// Lock and Unlock stay small enough to be inlined: while locks are followed, they always take their slow paths.
var mutexPlaces = []place{
	{in: "Lock", find: expression(quickLock), text: "!instrumentFollowsLocks && " + quickLock},
	{in: "lockSlow", find: start, text: ifFollowed("if " + quickLock +
		" { if race.Enabled { race.Acquire(unsafe.Pointer(m)) }; instrumentLocked(instrumentAt(m), false); return }")},
	{in: "lockSlow", find: end, text: ifFollowed("instrumentLocked(instrumentAt(m), true)")},
	{in: "lockSlow", find: beforeStart("runtime_SemacquireMutex("), text: wants("m", "&m.sema", logformat.OnMutex)},
	{in: "TryLock", find: before("return true"), text: ifFollowed("instrumentLocked(instrumentAt(m), false)")},
	{in: "Unlock", find: expression("new != 0"), text: "new != 0 || instrumentFollowsLocks"},
	{in: "unlockSlow", find: start,
		text: ifFollowed("instrumentUnlocked(instrumentAt(m), new>>mutexWaiterShift > 0, new&mutexWoken == 0); if new == 0 { return }")},
}

const quickLock = "atomic.CompareAndSwapInt32(&m.state, 0, mutexLocked)"

// A writer holds the Mutex with which an RWMutex starts, and so is listed under the same address.
var readerPlaces = []place{
	{in: "RLock", find: beforeStart("runtime_SemacquireRWMutexR("), text: wants("rw", "&rw.readerSem", logformat.OnWriter)},
	{in: "RLock", find: end, text: ifFollowed("instrumentLocked(" + reading + ", false)")},
	{in: "TryRLock", find: before("return true"), text: ifFollowed("instrumentLocked(" + reading + ", false)")},
	{in: "RUnlock", find: start, text: ifFollowed("instrumentUnlocked(" + reading + ", rw.readerCount.Load() < 0, true)")},
	{in: "Lock", find: beforeStart("runtime_SemacquireRWMutex("), text: wants("rw", "&rw.writerSem", logformat.OnReaders)},
	{in: "Unlock", find: beforeStart("runtime_Semrelease("), text: "if i == 0 { " + ifFollowed("instrumentAdmitsReaders(instrumentAt(rw))") + " }"},
}

var reading = fmt.Sprintf("instrumentAt(rw)|%#x", logformat.AsReader)

// A descriptor has one lock for reading and one for writing, each known by its semaphore.
var descriptorPlaces = []place{
	{in: "rwlock", find: before("return true"), text: ifFollowed("instrumentLocked(instrumentAt(mutexSema), old&mutexMask != 0)")},
	{in: "rwlock", find: beforeStart("runtime_Semacquire("), text: wants("mutexSema", "mutexSema", logformat.OnDescriptor)},
	{in: "rwunlock", find: beforeStart("if old&mutexMask != 0 {\n\t\t\t\truntime_Semrelease("),
		text: ifFollowed("instrumentUnlocked(instrumentAt(mutexSema), old&mutexMask != 0, true)")},
}

// Every read and write of a descriptor comes through these two, whichever package makes it.
// Once a descriptor is closed another goroutine may get its number, so a close is reported beforehand.
var systemCallPlaces = []place{
	{in: "Syscall", find: start, text: "if instrumentFollowsStreams && (trap == SYS_CLOSE || trap == SYS_DUP3) { instrumentCalled(trap, a1, a2, a3, 0, 0) }"},
	{in: "Syscall", find: before("return"), text: "if instrumentFollowsStreams && trap != SYS_CLOSE && trap != SYS_DUP3 { instrumentCalled(trap, a1, a2, a3, 0, r1) }"},
	{in: "Syscall6", find: before("return"), text: "if instrumentFollowsStreams { instrumentCalled(trap, a1, a2, a3, a4, r1) }"},
}

// ifOn spares a program that is not recording the call.
func ifOn(call string) string { return "if instrumentShared.On { " + call + " }" }

func ifFollowed(call string) string { return "if instrumentFollowsLocks { " + call + " }" }

func wants(lock, semaphore string, cause logformat.Cause) string {
	return ifFollowed(fmt.Sprintf("instrumentWants(instrumentAt(%s), instrumentAt(%s), %d)", lock, semaphore, cause))
}

// statesByReason classifies by how a reason's name starts after "waitReason", since
// releases add reasons and renumber them. Any other is the state Other.
var statesByReason = []struct {
	state    string
	prefixes []string
}{
	{"Channel", []string{"Chan", "Select", "SynctestChan", "SynctestSelect"}},
	{"Lock", []string{"SyncMutex", "SyncRWMutex"}},
	{"Sync", []string{"SyncCond", "SyncWaitGroup", "SynctestWaitGroup", "Coroutine"}},
	{"Sleep", []string{"Sleep"}},
	{"Network", []string{"IOWait"}},
	{"GC", []string{"GC", "GarbageCollection", "WaitForGCCycle", "StoppingTheWorld", "Preempted"}},
}
