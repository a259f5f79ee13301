package analyze

import (
	"github.com/instrument/instrument/analyze/internal/histogram"
	"github.com/instrument/instrument/analyze/internal/trace"
)

// A tally adds up calls. In a lane there is one for each slot.
type tally struct {
	slot    slot
	shown   bool // one of the calls is
	untimed bool // total and the distribution cannot be told
	clocked bool // from a log in time mode, which does not know system

	calls, self                         int64
	lost, unfinished, partial, panicked int64
	timed                               int64 // calls and parts of calls that have a duration

	total, system int64 // of outermost calls
	whole, sum    int64 // the number and time of those that are not partial
	min, max      int64
	durations     histogram.Histogram
	longest       Span
}

// A slot is a site, with the flags firstOfPackage and firstOfOwner of its
// calls. Keeping those apart lets one update serve function, package and owner.
type slot int32

const groupFlags = firstOfPackage | firstOfOwner

func slotOf(site int32, f flags) slot { return slot(site)<<2 | slot(f&groupFlags) }
func (s slot) site() int32            { return int32(s >> 2) }
func (s slot) has(f flags) bool       { return flags(s)&f != 0 }

// add counts an exit, and reports whether it is the longest call yet.
func (t *tally) add(s *step) (longest bool) {
	t.calls++
	t.timed++
	t.self += s.self
	t.shown = t.shown || s.flags&shown != 0
	if s.flags&outermost != 0 {
		t.total += s.total
		t.system += s.system
	}
	if (s.kind != trace.Return || s.flags&resumed != 0) && !t.addUnusual(s) || s.flags&outermost == 0 {
		return false
	}
	t.whole++
	t.sum += s.total
	t.durations.Add(s.total)
	if t.whole == 1 {
		t.min, t.max = s.total, s.total
		return true
	}
	t.min = min(t.min, s.total)
	if s.total < t.max || s.total == t.max && s.start >= t.longest.Start {
		return false
	}
	t.max = s.total
	return true
}

// addUnusual reports whether the call's duration is that of the whole call.
func (t *tally) addUnusual(s *step) bool {
	switch s.kind {
	case trace.Unfinished:
		t.unfinished++
	case trace.Panic:
		t.panicked++
	}
	if s.flags&resumed != 0 {
		t.calls--
	}
	if s.partial() {
		t.partial++
	}
	return !s.partial()
}

// mergeInner adds calls that are inside those which t's total and distribution are of.
func (t *tally) mergeInner(other *tally) {
	t.shown = t.shown || other.shown
	t.clocked = t.clocked || other.clocked
	t.calls += other.calls
	t.self += other.self
	t.lost += other.lost
	t.unfinished += other.unfinished
	t.partial += other.partial
	t.panicked += other.panicked
	t.timed += other.timed
}

func (t *tally) merge(other *tally) {
	t.mergeInner(other)
	t.total += other.total
	t.system += other.system
	if other.whole == 0 {
		return
	}
	if t.whole == 0 || other.min < t.min {
		t.min = other.min
	}
	if t.whole == 0 || other.max > t.max || other.max == t.max && other.longest.Start < t.longest.Start {
		t.max, t.longest = other.max, other.longest
	}
	t.whole += other.whole
	t.sum += other.sum
	t.durations.Merge(&other.durations)
}

// shortCallProbes is how many probes' cost an average call must outlast for its time to be trusted.
const shortCallProbes = 2

func (a *Analysis) figures(t *tally) (Figures, []histogram.Bucket) {
	f := Figures{Calls: measured(t.calls), Lost: t.lost, Partial: t.partial, Panicked: t.panicked}
	if t.timed == 0 {
		if t.lost > 0 {
			f.Unfinished = measured(t.unfinished)
		}
		return f, nil
	}
	f.Unfinished, f.Self = measured(t.unfinished), measured(t.self)
	if t.untimed {
		return f, nil
	}
	f.Total = measured(t.total)
	f.TooShort = float64(t.total)/float64(t.timed) < shortCallProbes*a.probeCost
	if a.hasSystem && !t.clocked {
		f.SystemTime = measured(t.system)
	}
	if t.whole == 0 {
		return f, nil
	}
	buckets := t.durations.Buckets()
	percentile := func(p int64) Figure { return measured(min(max(histogram.Percentile(buckets, p), t.min), t.max)) }
	f.Outermost, f.Min, f.Max, f.Avg = t.whole, measured(t.min), measured(t.max), measured(t.sum/t.whole)
	f.P50, f.P99 = percentile(50), percentile(99)
	return f, buckets
}

// recorded returns what the recorder itself added up: all calls in time and
// count mode, and in trace mode those that have no events.
func (a *Analysis) recorded(s *source) []*tally {
	var tallies []*tally
	for i := 1; i < min(len(s.Totals), len(s.sites)); i++ {
		totals := &s.Totals[i]
		t := &tally{slot: slotOf(s.sites[i], 0), calls: totals.Calls}
		switch s.Mode {
		case modeTrace:
			// Nothing says on which goroutine, or when, a lost call was.
			if a.options.narrows() {
				return nil
			}
			t.calls, t.lost, t.unfinished = totals.Lost, totals.Lost, totals.Unfinished
		case modeTime:
			t.clock(totals, a.options.Raw)
		}
		t.shown = a.catalog.traits[s.sites[i]].shown && t.max >= int64(a.options.Min) && a.options.Depth == 0
		if t.calls > 0 || t.unfinished > 0 {
			tallies = append(tallies, t)
		}
	}
	return tallies
}

func (t *tally) clock(totals *trace.Totals, raw bool) {
	timing := &totals.Net
	if raw {
		timing = &totals.Raw
	}
	t.clocked, t.timed, t.unfinished = true, totals.Calls, totals.Unfinished
	t.total, t.self = timing.Total, timing.Self
	t.whole, t.sum, t.min, t.max = totals.Outermost, timing.Total, timing.Min, timing.Max
	for _, b := range timing.Buckets {
		t.durations.AddBucket(histogram.Bucket(b))
	}
}
