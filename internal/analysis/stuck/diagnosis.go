package stuck

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/read/trace"
)

const (
	// A shorter wait than moment may just have been caught by the end of the log.
	moment = int64(50 * time.Millisecond)
	// Where the process goes on, or the log lacks events, nothing is inferred from a shorter wait than patience.
	patience = int64(time.Second)
	// So many goroutines at one line are a pile.
	pileSize = 10
	// Of the goroutines that could wake another in one way, so many are remembered.
	remembered = 8
	// A goroutine begins in a literal of testAlarm when go test's -timeout has passed.
	testAlarm = "testing.(*M).startAlarm."
)

// A diagnosis is about one process.
type diagnosis struct {
	*calls.Source
	goroutines []goroutine // parallel to Activities
	lines      []line      // by backtrace
	holders    map[resource]*holders
	peers      map[use]*peers // has a key for all that is awaited and is no lock
	families   map[family]relatives
	functions  map[string]int32 // numbers the functions of families
	ended      calls.IDSet      // those whose end is in the log
	errands    errands
	timedOut   bool // package testing has ended the process for taking too long
	knowsPast  bool // all events have been read, and none is missing
}

// A goroutine was alive at the end.
type goroutine struct {
	*trace.Activity
	parent  uint64     // 0 if unknown
	culprit *goroutine // whom it waits for, if that one is hopeless too
	root    *goroutine // where its chain of culprits ends; one member stands for a cycle
	index   int32
	// The next of its siblings, and of its parent's children, that is remembered; see relatives.
	nextSibling, nextChild int32
	lastChild              *child // the latest that it started, if it has ended

	served        bool // it has used this very channel in this way before
	repeats       bool // an earlier wait at this backtrace has ended
	selectsWidely bool // it has waited in a select with more channels than the log lists
	wanted        bool // it holds something that another waits for
	hopeless      bool
	guessed       bool // its culprit is only a relative
	onCycle       bool
	reported      bool
}

// A line is what is known of all waits at one backtrace.
type line struct {
	oldest  int64 // the longest wait that has not ended
	waiters int
	// These count up to pileSize among the waiters.
	objects, parents []uint64
	youngest         int64

	wakers    []*goroutine      // the living that have ended a wait here
	wokenFrom trace.BacktraceID // where one of any was ended
	longest   int64             // of the waits here that a goroutine has ended
	service   bool              // several goroutines have served one of its channels
	passedOn  bool              // a lock that was taken here has been released by another goroutine
}

// diagnose returns nil if no goroutine waits for another.
func diagnose(ctx context.Context, s *calls.Source, readEvents bool) (*diagnosis, error) {
	if !s.HasPlaces || len(s.Activities) == 0 {
		return nil, nil
	}
	d := &diagnosis{Source: s, goroutines: make([]goroutine, len(s.Activities)), lines: make([]line, len(s.Backtraces)+1), ended: calls.IDSet{}}
	for i := range s.Activities {
		d.goroutines[i] = goroutine{Activity: &s.Activities[i], index: int32(i), parent: s.Activities[i].Goroutine.Parent}
		d.timedOut = d.timedOut || IsTestAlarm(s.Activities[i].Goroutine)
	}
	d.findLockHolders()
	d.measureLines()
	suspect := false
	for i := 0; i < len(d.goroutines) && !suspect; i++ {
		suspect = d.isSuspect(&d.goroutines[i])
	}
	if !suspect {
		return d, nil
	}
	if readEvents && s.Mode == model.ModeTrace {
		if err := d.readHistory(ctx); err != nil {
			return nil, err
		}
	}
	d.findFamilies()
	d.spreadHope()
	d.blame()
	return d, nil
}

// IsTestAlarm reports whether package testing started a goroutine to end the process for taking too long.
func IsTestAlarm(who trace.Goroutine) bool {
	return who.Birth != nil && strings.HasPrefix(who.Birth.Runs, testAlarm)
}

// find returns nil for a goroutine that is not listed.
func (d *diagnosis) find(id uint64) *goroutine {
	if i, found := d.FindActivity(id); found {
		return &d.goroutines[i]
	}
	return nil
}

func (d *diagnosis) hasEnded(id uint64) bool {
	return id != 0 && d.find(id) == nil && (!d.ActivitiesLost || d.ended.Has(id))
}

func (d *diagnosis) lineAt(id trace.BacktraceID) *line { return &d.lines[min(int(id), len(d.lines)-1)] }

func (d *diagnosis) age(g *goroutine) int64 { return d.Elapsed - g.Since }

func (d *diagnosis) measureLines() {
	for i := range d.goroutines {
		if g := &d.goroutines[i]; g.isBlocked() && d.age(g) >= moment {
			l := d.lineAt(g.Backtrace)
			l.oldest, l.youngest = max(l.oldest, d.age(g)), min(cmp.Or(l.youngest, d.age(g)), d.age(g))
			l.waiters, l.objects = l.waiters+1, lists.AddOnce(l.objects, uint64(g.Object), pileSize)
		}
	}
}

// isSuspect is a quick test that no symptom fails. It spares the logs of most healthy programs a reading.
func (d *diagnosis) isSuspect(g *goroutine) bool {
	switch {
	case !g.isBlocked():
		return false
	case d.Deadlocked || g.Operation.IsLock() || g.Operation == trace.OnNothing:
		return true
	case d.age(g) < moment || d.isLibrarys(g):
		return false
	}
	waiters := d.lineAt(g.Backtrace).waiters
	return g.sends() || !g.MayBeWoken || g.isTest() || g.Object.IsBuffered() || waiters >= pileSize || g.Operation == trace.OnCond && waiters == 1
}

// isSettled reports whether a goroutine has waited long enough for anything to be inferred.
func (d *diagnosis) isSettled(g *goroutine) bool {
	return d.Deadlocked || d.age(g) >= moment && (d.timedOut || d.Ended && d.knowsPast || d.lineAt(g.Backtrace).oldest >= patience)
}

// isBlocked reports whether only another goroutine can wake it.
func (g *goroutine) isBlocked() bool { return g.Operation != trace.OnOther && !g.HasTimer }

func (g *goroutine) isMain() bool { return calls.IsMain(g.Goroutine) }

func (g *goroutine) isTest() bool { return g.Goroutine.Origin != nil && g.Goroutine.Origin.Test != "" }

func (g *goroutine) sends() bool {
	return g.Sending || slices.ContainsFunc(g.Others(), func(u trace.Use) bool { return u.Sending })
}

// isRoutine reports whether it is in a loop that has come round before, as a ticker's or a worker's is.
func (g *goroutine) isRoutine() bool { return g.HasTimer || g.repeats || g.served || g.MayBeWoken }

// waitingFrame is the innermost frame outside the packages that implement waits.
func (d *diagnosis) waitingFrame(g *goroutine) *trace.Place {
	for _, frame := range d.Backtrace(g.Backtrace).Frames {
		if !frame.Standard || frame.Package != "runtime" && frame.Package != "sync" && !strings.HasPrefix(frame.Package, "internal/") {
			return frame
		}
	}
	return &trace.Place{Standard: true}
}

// isLibrarys reports whether the wait is the standard library's own affair, such as a
// client's for its response. The two ends of an io.Pipe are both the program's.
func (d *diagnosis) isLibrarys(g *goroutine) bool {
	frame := d.waitingFrame(g)
	return frame.Standard && (frame.Package != "io" || d.LockFrame(g.Backtrace).Standard)
}

// joins reports whether it waits for other goroutines to finish.
func (d *diagnosis) joins(g *goroutine) bool {
	return g.Operation == trace.OnWaitGroup || !g.Operation.IsLock() && d.waitingFrame(g).Package == "testing"
}

// hasLeft reports whether a goroutine is known to be outside a function.
func (d *diagnosis) hasLeft(g *goroutine, function string) bool {
	if g.State == trace.Running {
		return d.Ended && g.isMain() && function != "main.main" && !d.isOpenInMain(function)
	}
	backtrace := d.Backtrace(g.Backtrace)
	return backtrace.Whole && !hasFunction(backtrace, function)
}

// isOpenInMain finds the calls from which the main goroutine ended the process. Its stack comes first, if it has one.
func (d *diagnosis) isOpenInMain(function string) bool {
	for first := range d.Open {
		return calls.IsMain(first.Goroutine) && slices.ContainsFunc(first.Frames, func(f trace.Frame) bool { return d.Sites[f.Site].Name == function })
	}
	return false
}

func hasFunction(backtrace *trace.Backtrace, function string) bool {
	return slices.ContainsFunc(backtrace.Frames, func(frame *trace.Place) bool { return frame.Function == function })
}

// functionAt returns that of a backtrace's place, or "".
func (d *diagnosis) functionAt(id trace.BacktraceID) string {
	if at := d.LockFrame(id); at != nil {
		return at.Function
	}
	return ""
}

// starter is the function that asked for a goroutine, or "".
func starter(who trace.Goroutine) string {
	if who.Origin == nil {
		return ""
	}
	return cmp.Or(who.Origin.AskedBy.Function, who.Origin.Function)
}
