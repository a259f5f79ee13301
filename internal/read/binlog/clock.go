package binlog

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/instrument/instrument/internal/logformat"
)

// A clock turns ticks into nanoseconds since the process started, on the monotonic clock.
type clock struct {
	first  uint64
	tick   float64 // its mean length in nanoseconds, jumps aside
	pieces []piece // in order, without gaps; the last has no end
	jumps  []jump
}

// A piece is a stretch of ticks that all have the same length.
type piece struct {
	from, until uint64
	start       int64 // the time at from
	tick        float64
}

// A jump is a stretch of time in which the counter gained on the monotonic clock, or lost.
type jump struct{ from, to, gain time.Duration }

// maxNanos keeps sums of the times in a forged log from overflowing. It is over a year.
const maxNanos = 1 << 55

// readMarks returns the intact marks, and whether that is all of them. A kill can tear one.
func readMarks(found *contents) (marks []logformat.Mark, intact bool) {
	intact = true
	for _, mark := range valuesOf[logformat.Mark](found, logformat.TagClock) {
		if mark.Check == mark.Sum() {
			marks = append(marks, *mark)
		} else if *mark != (logformat.Mark{}) {
			intact = false
		}
	}
	return marks, intact
}

// newClock joins the readings by straight lines. Where the counter ran ahead, the
// recorder noticed at the first event after the jump, so the events up to that
// reading came before it: time runs at the usual rate, and then stands still.
func newClock(status *logformat.Status, marks []logformat.Mark) clock {
	marks = inOrder(status, marks)
	c := clock{first: status.First.Ticks, tick: steadyTick(marks)}
	timeOf := func(mark logformat.Mark) int64 { return mark.Nanos - status.First.Nanos }
	for i, to := range marks[1:] {
		from := marks[i]
		p := piece{from.Ticks, to.Ticks, timeOf(from), float64(to.Nanos-from.Nanos) / float64(to.Ticks-from.Ticks)}
		if to.Jump != 0 {
			c.jumps = append(c.jumps, jump{time.Duration(timeOf(from)), time.Duration(timeOf(to)), time.Duration(to.Jump)})
		}
		if to.Jump > 0 && p.tick < c.tick {
			p.until, p.tick = min(from.Ticks+uint64(float64(to.Nanos-from.Nanos)/c.tick)+1, to.Ticks), c.tick
			c.pieces = append(c.pieces, p)
			p = piece{p.until, to.Ticks, timeOf(to), 0}
		}
		c.pieces = append(c.pieces, p)
	}
	if len(marks) == 2 && len(c.jumps) == 0 {
		marks, c.pieces = marks[:1], nil // one line serves, before the last reading and after
	}
	last := marks[len(marks)-1]
	c.pieces = append(c.pieces, piece{last.Ticks, math.MaxUint64, timeOf(last), c.tick})
	return c
}

// stretch makes all times longer by a share. No piece then begins before the last has ended, whatever the rounding.
func (c *clock) stretch(share float64) {
	c.tick *= 1 + share
	for i := 0; share != 0 && i < len(c.pieces); i++ {
		p := &c.pieces[i]
		if p.tick *= 1 + share; i > 0 {
			p.start = c.pieces[i-1].time(p.from)
		}
	}
}

// inOrder adds the status's readings to the marks, and keeps those in which both clocks have moved on.
func inOrder(status *logformat.Status, marks []logformat.Mark) []logformat.Mark {
	marks = append(marks, logformat.Mark{Reading: status.Last})
	slices.SortStableFunc(marks, func(a, b logformat.Mark) int { return cmp.Compare(a.Nanos, b.Nanos) })
	kept := []logformat.Mark{{Reading: status.First}}
	for _, mark := range marks {
		before := kept[len(kept)-1]
		ticks, nanos := int64(mark.Ticks-before.Ticks), mark.Nanos-before.Nanos
		if mark.Ticks > before.Ticks && ticks > 0 && nanos > 0 && nanos/ticks < 1e6 && uint64(mark.Nanos-status.First.Nanos) < maxNanos {
			kept = append(kept, mark)
		}
	}
	return kept
}

func steadyTick(marks []logformat.Mark) float64 {
	var ticks, nanos float64
	for i, to := range marks[1:] {
		if to.Jump == 0 {
			ticks, nanos = ticks+float64(to.Ticks-marks[i].Ticks), nanos+float64(to.Nanos-marks[i].Nanos)
		}
	}
	if ticks == 0 {
		return 1 // the clock was the monotonic one, and has not moved
	}
	return nanos / ticks
}

// duration converts a length of time whose place in the log is unknown.
func (c *clock) duration(ticks float64) int64 {
	if nanos := ticks*c.tick + 0.5; nanos > 0 {
		return int64(min(nanos, 1<<62))
	}
	return 0
}

// time converts a time stamp. The result never falls as ticks rises, and is from 0 to maxNanos.
func (c *clock) time(ticks uint64) int64 {
	if ticks < c.first {
		return 0
	}
	p := c.piece(ticks)
	if float64(p.start)+float64(ticks-p.from)*p.tick > maxNanos || ticks-p.from > math.MaxInt64 {
		return maxNanos
	}
	return p.time(ticks)
}

// piece returns the one that holds ticks, for a loop over many time stamps in order.
func (c *clock) piece(ticks uint64) piece {
	low := 0
	for n := len(c.pieces); n > 1; n -= n / 2 {
		if c.pieces[low+n/2].from <= ticks {
			low += n / 2
		}
	}
	return c.pieces[low]
}

// time is clock.time for a time stamp from p.from to just under p.until, less the check against maxNanos.
func (p piece) time(ticks uint64) int64 { return p.start + int64(float64(int64(ticks-p.from))*p.tick) }

// ticks returns the earliest time stamp whose time is nanos or later.
func (c *clock) ticks(nanos int64) uint64 {
	nanos = min(nanos, maxNanos)
	var earlier uint64 // how many time stamps have an earlier time
	for step := uint64(1) << 62; step > 0; step /= 2 {
		if c.time(c.first+earlier+step-1) < nanos {
			earlier += step
		}
	}
	return c.first + earlier
}

// Time and Ticks make it a trace.Clock.
func (c *clock) Time(ticks uint64) int64  { return c.time(ticks) }
func (c *clock) Ticks(nanos int64) uint64 { return c.ticks(nanos) }
