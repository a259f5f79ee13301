package advise

import (
	"slices"
	"testing"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
)

const waiterID, busyID, endedID = 2, 3, 4

// lockHeldBy has main.get wait a second, until the end, for a lock that was taken in main.set.
func lockHeldBy(holder uint64) scene {
	return func(l *tracetest.Log) {
		hold := trace.Hold{Lock: 8, Taken: l.Backtrace(trace.Location{Function: "main.set", File: "app.go", Line: 5})}
		cause := trace.Cause{Object: 8, Operation: trace.OnMutex, Backtrace: l.Backtrace(trace.Location{Function: "main.get", File: "app.go", Line: 9})}
		waiter := l.Go(waiterID, 1).Enter(0, "main.get").Wait(second, trace.Pause{State: trace.Lock, Blocked: second, Cause: cause}).Close(second, trace.Unfinished)
		l.Info.HasPlaces = true
		l.Info.Activities = []trace.Activity{{Goroutine: waiter.Goroutine, State: trace.Lock, Cause: cause}, {Goroutine: trace.Goroutine{ID: busyID}}}
		if holder == endedID {
			l.Info.LeftLocks = []trace.LeftLock{{Hold: hold, Goroutine: trace.Goroutine{ID: endedID}}}
		} else {
			l.Info.Activities[holder-waiterID].Lists = &trace.Lists{Holds: []trace.Hold{hold}}
		}
	}
}

// orphans are three goroutines whose parent has ended, and that have waited for a second on one channel.
func orphans(operation trace.Operation) scene {
	return func(l *tracetest.Log) {
		at := l.Backtrace(trace.Location{Function: "main.relay", File: "app.go", Line: 7})
		l.Info.HasPlaces = true
		for id := range uint64(3) {
			g := l.Go(10+id, endedID).Enter(0, "main.relay").Block(0, second, trace.Channel).Close(second, trace.Unfinished)
			cause := trace.Cause{Object: 8, Operation: operation, Sending: operation == trace.OnSend, Backtrace: at}
			l.Info.Activities = append(l.Info.Activities, trace.Activity{Goroutine: g.Goroutine, State: trace.Channel, Cause: cause})
		}
	}
}

func TestTheCauseIsWhereTheLockWasTaken(t *testing.T) {
	want := model.Place{Function: "main.set", File: "app.go", Line: 5}
	for rule, holder := range map[string]uint64{"deadlock": waiterID, "lock_contention": busyID, "abandoned_lock": endedID} {
		if got := lockHeldBy(holder).advise(t).Advice[0]; got.Rule != rule || got.Cause != want {
			t.Errorf("got %+v, want %s first, at %v", got, rule, want)
		}
	}
}

// A line such as a call of http.Get waits both for its answer and, very briefly, for the library's locks.
func TestATailIsNotBlamedOnALockThatWasHardlyWaitedFor(t *testing.T) {
	r := scene(func(l *tracetest.Log) {
		get := at(l, "main.get:9 main.serve:3")
		g, now := l.Go(1, 0), int64(0)
		for i := range 100 {
			g.Enter(now, "main.serve")
			if now += 100 * us; i%40 == 1 {
				now += 200 * ms
				g.Wait(now, trace.Pause{State: trace.Channel, Blocked: 200 * ms, Waker: busyID, Cause: trace.Cause{Backtrace: get}})
			}
			g.Exit(now)
		}
		l.Go(busyID, 1).Call(0, now, "main.compact")
		cause := trace.Cause{Object: 8, Operation: trace.OnMutex, Backtrace: get}
		waiter := l.Go(waiterID, 1).Enter(now-ms, "main.get").Wait(now, trace.Pause{State: trace.Lock, Blocked: ms, Cause: cause}).Close(now, trace.Unfinished)
		l.Info.Activities = []trace.Activity{
			{Goroutine: waiter.Goroutine, State: trace.Lock, Since: now - ms, Cause: cause},
			{Goroutine: trace.Goroutine{ID: busyID}, Lists: &trace.Lists{Holds: []trace.Hold{{Lock: 8, Taken: at(l, "main.set:5")}}}},
		}
	}).advise(t)
	tail := slices.IndexFunc(r.Advice, func(a Advice) bool { return a.Rule == "latency_tail" })
	if tail < 0 || r.Advice[tail].Cause.Function == "main.set" || r.Advice[tail].Root != "main.serve" {
		t.Errorf("got %+v", r.Advice)
	}
}
