package parquet

import (
	"slices"
	"sort"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/rows"
	"github.com/instrument/instrument/internal/read/trace"
)

// An extent says which calls of a process a file stands for. In the file's metadata its times are
// the recorder's stamps, on which all logs of the process agree. In memory they are one log's times.
type extent struct {
	// The folder has every call that was open at some time in a span.
	Spans  []span `json:"spans"`
	Pieces []call `json:"pieces,omitempty"` // the file's rows that lack an entry or an exit
	// Outdone are the ids of other files' pieces whose calls this file has whole.
	Outdone []int64 `json:"outdone,omitempty"`
}

// A span lasts from the first to the last event of a time in which a log lacks none.
type span struct {
	First bound `json:"first"`
	Last  bound `json:"last"`
	// isRough is for the file of an earlier release, which has the ends of calls only less the cost of probes.
	isRough bool
}

// A bound is the end of a span. Another goroutine may have an event in the same nanosecond, on either side of it.
type bound struct {
	Time       int64    `json:"time"`
	Goroutines []uint64 `json:"goroutines"` // that have an event near that time
}

// rounding is by how many nanoseconds a time may change on its way from one log to another.
const rounding = 1

func isNear(a, b int64) bool { return max(a-b, b-a) <= rounding }

func (s *span) holds(time int64, goroutine uint64) bool {
	for _, b := range []*bound{&s.First, &s.Last} {
		if isNear(time, b.Time) {
			return slices.Contains(b.Goroutines, goroutine)
		}
	}
	return s.First.Time < time && time < s.Last.Time
}

// stretch moves the bound outwards, which is the sign of the direction, to take in an event.
func (b *bound) stretch(outwards, time int64, goroutine uint64) {
	const margin = 2*rounding + 1
	switch beyond := outwards * (time - b.Time); {
	case len(b.Goroutines) == 0 || beyond > margin:
		b.Time, b.Goroutines = time, append(b.Goroutines[:0], goroutine)
	case beyond >= -margin:
		if b.Time += outwards * max(beyond, 0); !slices.Contains(b.Goroutines, goroutine) {
			b.Goroutines = append(b.Goroutines, goroutine)
		}
	}
}

// addEvents widens the spans, of which there is one for each time between the gaps, to the row's own events.
func (e *extent) addEvents(row *rows.Row, gaps []trace.Interval) {
	add := func(time int64) {
		s := &e.Spans[sort.Search(len(gaps), func(i int) bool { return gaps[i].To > time })]
		s.First.stretch(-1, time, row.Goroutine)
		s.Last.stretch(1, time, row.Goroutine)
	}
	if !row.Partial {
		add(row.Start)
	}
	if hasExit(row) {
		add(row.End)
	}
}

// converted returns a copy with other times, and without the spans that have no event.
func (e *extent) converted(convert func(int64) int64) *extent {
	to := &extent{Outdone: e.Outdone}
	for _, s := range e.Spans {
		if len(s.First.Goroutines) > 0 {
			s.First.Time, s.Last.Time = convert(s.First.Time), convert(s.Last.Time)
			to.Spans = append(to.Spans, s)
		}
	}
	for _, c := range e.Pieces {
		c.Began, c.End = convert(c.Began), convert(c.End)
		to.Pieces = append(to.Pieces, c)
	}
	return to
}

// conversions lead from a log's times to stamps, and back. Text has only times.
func conversions(log *calls.Source) (toStamp, toTime func(int64) int64) {
	if log.Clock == nil {
		same := func(time int64) int64 { return time }
		return same, same
	}
	return func(time int64) int64 { return int64(log.Clock.Ticks(time)) }, func(stamp int64) int64 { return log.Clock.Time(uint64(stamp)) }
}

// isLost reports whether the log has no event between two times.
func isLost(log *calls.Source, from, to int64) bool {
	return slices.ContainsFunc(log.Unkept, func(gap trace.Interval) bool { return gap.From+rounding < from && to+rounding < gap.To })
}

// isKept reports whether the log has every event between two times.
func isKept(log *calls.Source, from, to int64) bool {
	return !slices.ContainsFunc(log.Unkept, func(gap trace.Interval) bool { return from+rounding < gap.To && gap.From+rounding < to })
}
