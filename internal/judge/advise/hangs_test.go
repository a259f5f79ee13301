package advise

import (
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
			l.Info.Activities[holder-waiterID].Holds = []trace.Hold{hold}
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
