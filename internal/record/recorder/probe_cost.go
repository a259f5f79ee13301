package recorder

import (
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// The recorder measures its probes by running them, on a lane that is not in the
// log. It does so at start-up and again while the program is busy, because the
// cost follows the clock speed and whatever shares the core.

const (
	trialID     = 1
	trialCalls  = 64
	trialRounds = 15 // at start-up
	// trialPause is the least time between a lane's trials, in calls' costs. It
	// holds them to under 1% of the probes' own cost.
	trialPause = 200 * trialCalls
)

var (
	trialSite Site
	trialGate word
)

//go:noinline
func probedTrial() {
	if *trialSite.gate == nil && trialSite.enter(&trialSite) != nil {
		defer deferredExit()
	}
}

//go:noinline
func plainTrial() {}

func timeTrial(f func()) float64 {
	start := now()
	for i := 0; i < trialCalls; i++ {
		f()
	}
	return float64(now()-start) / trialCalls
}

// A bench is the private memory that trials record into.
type bench struct {
	goroutine
	lane  lane
	tally logformat.Tally
}

func newBench() *bench {
	trialSite.state, trialSite.gate = &siteIDs[trialID], &trialGate
	b := &bench{tally: emptyTally()}
	b.frames, b.end, b.outermosts, b.onTrial = private(2*timedSize), timedSize, new(outermosts), true
	// One row for all octaves, so that no call needs the slow path.
	var all rows
	row := new(logformat.Row)
	for i := range all {
		all[i] = row
	}
	const words = 2 * trialCalls
	b.lane.chunk, b.lane.capacity = (*logformat.Chunk)(private(chunkHeadSize+4*words)), words
	b.lane.counts, b.lane.fastSites = private(16), 2
	b.lane.tallies = []*tally{nil, {shared: &b.tally, rows: [...]rows{all, all, all}}}
	return b
}

// trial measures once, in the place of l, which is this P's lane and stays so. It returns nothing if it was disturbed.
func (b *bench) trial(l *lane) logformat.Cost {
	kept := l.recording
	l.recording = b.lane.recording
	own := b.standIn(l)
	leaves := &b.tally.Series[logformat.Leaves]
	*counterAt(l.counts, trialID), leaves.Sum, l.chunk.Commit, l.last = 0, 0, 0, now()

	cost := logformat.Cost{Full: timeTrial(probedTrial) - timeTrial(plainTrial), Null: leaves.Sum}
	for _, event := range unsafe.Slice(wordAt(l.chunk, 0), uint32(l.chunk.Commit)) {
		if event&logformat.ExitBit != 0 {
			cost.Null += float64(event & logformat.MaxDelta)
		}
	}
	cost.Null /= trialCalls
	if l.recording = kept; b.standDown(l, own) {
		return logformat.Cost{}
	}
	return cost
}

// standIn attaches s in the place of the running goroutine's own state, and returns what hooks had for that.
// S keeps its own gate, so that the Go path serves it even if a signal closes the assembly's.
func (s *goroutine) standIn(l *lane) (own unsafe.Pointer) {
	s.id, s.gate = goidOf(getg()), &s.ownGate
	if s.attach(l); hasHooks() {
		tracked := trackedOf(getg())
		own, tracked.Recorder, tracked.Gate = tracked.Recorder, unsafe.Pointer(s), s.ownGate
	}
	return own
}

// standDown undoes standIn, and reports whether a hook has closed the gate meanwhile.
func (s *goroutine) standDown(l *lane, own unsafe.Pointer) (disturbed bool) {
	if l.detach(); hasHooks() {
		tracked := trackedOf(getg())
		disturbed = tracked.Gate != uintptr(unsafe.Pointer(l))
		tracked.Recorder, tracked.Gate = own, uintptr(unsafe.Pointer(&hooks.Closed))
	}
	return disturbed
}

// abandonTrial is the slow path during a trial, which an interruption can reach.
// That trial's result is so large that it is passed over.
func abandonTrial() bool {
	if path < pathTrace {
		return false
	}
	g := getg()
	m := pin(g)
	s := likelyState(g, m)
	l := s.attachment(g, m)
	onTrial := l != nil && s.onTrial
	if onTrial {
		s.top, *s.outermosts, l.last = 0, outermosts{}, now()
	}
	unpin(m)
	return onTrial
}

// measureCost runs during start-up, while any other goroutine's probe finds no
// lane and waits.
func measureCost(trialPath uint8) logformat.Cost {
	var nulls, fulls [trialRounds]float64
	b := newBench()
	setPath(trialPath)
	for round := range fulls {
		cost := b.trial(&lanes[min(procPin(), sharedLane)])
		procUnpin()
		nulls[round], fulls[round] = cost.Null, cost.Full
	}
	setPath(pathSlow)
	return logformat.Cost{Null: median(nulls[:]), Full: max(median(fulls[:]), median(nulls[:]))}
}

// measureSlowPath sets the costs where every probe takes the slow path. That reports its own
// time as overhead, so only the readings of the clock are left for reports to take out.
func measureSlowPath() {
	var clock [trialRounds]float64
	for round := range clock {
		clock[round] = timeTrial(func() { now() })
	}
	file.status.Flags |= logformat.SlowPath
	file.status.Cost = logformat.Cost{Null: median(clock[:]), Full: 2 * median(clock[:])}
	// Until calls have been made, the cost is that of the dearest part: finding the goroutine.
	slowProbes.count, slowProbes.ticks = 1, uint64(timeTrial(func() { self().done() }))
	renewSlowCost()
}

// slowProbes adds up the probes of a process that has no fast paths. The shared lane's lock guards it.
var slowProbes struct{ count, ticks uint64 }

// renewSlowCost needs file's lock. What finding a goroutine costs depends on the depth of its stack.
func renewSlowCost() {
	if status := &file.status; status.Flags&logformat.SlowPath != 0 {
		status.TraceCost.Full = status.Cost.Full + 2*float64(slowProbes.ticks)/float64(slowProbes.count)
	}
}

func median(values []float64) float64 {
	for i := range values {
		for j := i; j > 0 && values[j] < values[j-1]; j-- {
			values[j], values[j-1] = values[j-1], values[j]
		}
	}
	return values[len(values)/2]
}

// trials is how many the cost in the log is the mean of. File's lock guards it.
var trials float64 = 2

// retryCost makes a trial on a held lane if enough calls may have passed since its last.
// Those are also the moments to review the budget.
func (l *lane) retryCost(t uint64) {
	if l.trialDue || path == pathSlow {
		reviewBudget()
	}
	if !l.trialDue || entryPath < pathTrace || float64(int64(t-l.lastTrial)) < trialPause*file.status.Cost.Full {
		return
	}
	if l.trialDue, l.lastTrial = false, t; l.bench == nil {
		l.bench = newBench()
	}
	var cost logformat.Cost
	if uint32(procPin()) == l.number && l.number != sharedLane {
		l.bench.trial(l) // warms the caches
		cost = l.bench.trial(l)
	}
	procUnpin()

	file.acquire()
	if mean := &file.status.Cost; cost.Null > 0 && cost.Null < cost.Full && cost.Full < 2*mean.Full {
		trials++
		mean.Null += (cost.Null - mean.Null) / trials
		mean.Full += (cost.Full - mean.Full) / trials
		useCost()
		file.saveStatus()
	}
	file.release()
}

func useCost() {
	const unit = 1 << logformat.Fraction
	cost := file.status.Cost
	if settings.mode == logformat.Trace && hasFastPaths() {
		file.status.TraceCost = cost
	}
	// A charge of 0 would make a caller look like a leaf.
	null, charge = int64(cost.Null*unit+0.5), max(int64((cost.Full-cost.Null)*unit+0.5), 1)
	noticeable = uint64(4 * cost.Full)
}
