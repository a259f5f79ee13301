package hooks

// places lists every edit to package runtime. A runtime that lacks one of them gets no hooks.
var places = []place{
	{files: []string{"proc.go", "coro.go"}, find: statusSwap, least: 7, text: "instrumentSwap("},
	{in: "malg", find: expression("new(g)"), text: "&new(instrumentG).g"},

	// Where a goroutine runs again. It has a P there, and no lock of the runtime is held.
	{in: "execute", find: before("gogo(&gp.sched)"), text: "instrumentResume(gp)"},
	{in: "exitsyscall", find: after("gp.throwsplit = false"), text: "instrumentReturned()"},
	{in: "coroswitch_m", find: start, text: "instrumentPartner := gp.goid"},
	{in: "coroswitch_m", find: before("gogo(&gnext.sched)"), text: "instrumentSwitched(gnext, instrumentPartner)"},

	// The recorder's own system calls keep their P, on every platform.
	{in: "reentersyscall", find: start, text: "if instrumentIsHeld() { return }"},
	{in: "exitsyscall", find: start, text: "if instrumentIsHeld() { return }"},

	{in: "newproc1", find: expression("isSystemGoroutine(newg, false)"), text: "instrumentNoteSystem(newg, isSystemGoroutine(newg, false))"},
	{in: "newproc1", find: before("return newg"), text: "instrumentCreated(newg, callergp, fn)"},
	{in: "goexit1", find: start, text: "instrumentEnding()"},
	{in: "coroexit", find: start, text: "instrumentEnding()"},

	// The scheduler's stack has no other use for its field timer.
	{in: "unlockAndRun", find: before("f(arg, seq, delay)"), text: "getg().timer = t"},
	{in: "unlockAndRun", find: after("f(arg, seq, delay)"), text: "getg().timer = nil"},
	{in: "newTimer", find: before("t.modify(when, period, f, arg, 0)"), text: "if c == nil { instrumentArmed(t) }"},
	{in: "resetTimer", find: start, text: "if !t.isChan { instrumentArmed(t) }"},
	{in: "timeTimer", find: afterField("init"), text: "instrumentArmedAt [7]byte"},
	{in: "timer", find: beforeField("when"), text: "instrumentArmedBy uint32"},
	{in: "timer", find: afterField("isSending"), text: "instrumentTicket uint32"},

	{in: "postMallocgcDebug", find: start, text: "instrumentAllocated(x, elemsize, typ)"},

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

const collecting = "if instrumentCollecting() { defer instrumentCollected() }"

// Edited are the files that hold the places, and the reasons for waiting.
var Edited = []string{"coro.go", "malloc.go", "mgc.go", "mgcmark.go", "proc.go", "runtime2.go", "signal_unix.go", "time.go"}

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
