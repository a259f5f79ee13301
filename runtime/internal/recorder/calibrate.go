package recorder

import (
	"unsafe"

	"github.com/instrument/instrument/runtime/logformat"
)

// The recorder measures its probes by running them, on a lane that is not in the log.

const (
	trialCalls  = 128
	trialRounds = 15
)

var trialSite Site

//go:noinline
func probedTrial() {
	if off == nil && enter(&trialSite) != nil {
		defer exit()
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

// measureCost runs during start-up, while any other goroutine's probe finds no
// lane and waits.
func measureCost(trial uint8) logformat.Cost {
	if !layoutKnown {
		// The slow path reports its own time, all but the reading of the clock.
		reading := timeTrial(func() { now() })
		return logformat.Cost{Null: reading, Full: 2 * reading}
	}
	const words = 2 * trialCalls
	trialSite.state = &siteIDs[1]
	s := &goroutine{id: goidOf(getg()), shared: new(logformat.Goroutine)}
	s.frames, s.end, s.active = private(2*timedSize), timedSize, new([256]uint16)
	counts := &counters{private(16), 2}
	scratch := lane{
		current: s, counting: counts, counts: counts.base, fastSites: counts.size,
		chunk: (*logformat.Chunk)(private(chunkHeadSize + 4*words)), capacity: words,
		tallies: []*tally{nil, trialTally()},
	}

	var nulls, fulls [trialRounds]float64
	path = trial
	for round := range fulls {
		number := procPin()
		l := &lanes[min(number, sharedLane)]
		*l, s.lane = scratch, l
		l.chunk.Commit, l.last = 0, now()
		leaves := &l.tallies[1].shared.Series[logformat.Leaves]
		leaves.Sum = 0
		fulls[round] = timeTrial(probedTrial) - timeTrial(plainTrial)
		nulls[round] = (leaves.Sum + exitTicks(l.chunk)) / trialCalls
		*l = lane{}
		procUnpin()
	}
	path = pathSlow
	cost := logformat.Cost{Null: median(nulls[:]), Full: median(fulls[:])}
	cost.Full = max(cost.Full, cost.Null)
	return cost
}

// trialTally has one row for all octaves, so that no call needs the slow path.
func trialTally() *tally {
	shared, rows, row := emptyTally(), new([logformat.Octaves]*logformat.Row), new(logformat.Row)
	for i := range rows {
		rows[i] = row
	}
	y := &tally{shared: &shared}
	y.rows[logformat.Leaves] = rows
	return y
}

// exitTicks adds up the durations of the empty calls in a chunk.
func exitTicks(c *logformat.Chunk) float64 {
	var sum float64
	for _, event := range unsafe.Slice(wordAt(c, 0), uint32(c.Commit)) {
		if event&logformat.ExitBit != 0 {
			sum += float64(event & logformat.MaxDelta)
		}
	}
	return sum
}

// abandonTrial is the slow path during a trial, which an interruption can reach.
// It spoils that round, and the median passes over it.
func abandonTrial() {
	if l, s := attached(getg()); s != nil {
		s.top, l.last = 0, now()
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
