package totals

import (
	"cmp"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/histogram"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
)

// A subtotal adds up calls. In a group there is one for each key.
type subtotal struct {
	key     subtotalKey
	shown   bool // one of the calls is
	untimed bool // total and the distribution cannot be told
	clocked bool // from a log in time mode, which does not know system
	blind   bool // some of the timed calls are from a log without hooks

	calls, self                         int64
	lost, unfinished, partial, panicked int64
	unfinishedSelf                      int64 // the part of self that unfinished calls took
	timed                               int64 // calls and parts of calls that have a duration

	total, system int64 // of outermost calls
	whole, sum    int64 // the number and time of those that are neither partial nor unfinished
	min, max      int64
	durations     histogram.Histogram
	longest       model.Span

	usage *calls.Usage // nil if the calls only ran
}

// A subtotalKey is a site, with the flags FirstOfPackage and FirstOfOwner of its
// calls. Keeping those apart lets one update serve function, package and owner.
type subtotalKey int32

const groupFlags = calls.FirstOfPackage | calls.FirstOfOwner

func keyOf(site int32, f calls.Flags) subtotalKey {
	return subtotalKey(site)<<2 | subtotalKey(f&groupFlags)
}
func (s subtotalKey) site() int32            { return int32(s >> 2) }
func (s subtotalKey) has(f calls.Flags) bool { return calls.Flags(s)&f != 0 }

// add counts an exit, and reports whether it is the longest call yet.
func (t *subtotal) add(s *calls.Event) (longest bool) {
	t.calls++
	t.timed++
	t.self += s.Self
	t.shown = t.shown || s.Flags&calls.Shown != 0
	if s.Flags&calls.Outermost != 0 {
		t.total += s.Total
		t.system += s.System
	}
	if (s.Kind != trace.Return || s.Flags&calls.Resumed != 0) && !t.addUnusual(s) || s.Flags&calls.Outermost == 0 {
		return false
	}
	// An unfinished call would have gone on, so it can be the longest, but not the shortest or a typical one.
	if s.Kind != trace.Unfinished {
		if t.whole++; t.whole == 1 || s.Total < t.min {
			t.min = s.Total
		}
		t.sum += s.Total
		t.durations.Add(s.Total)
	}
	if s.Total < t.max || s.Total == t.max && t.longest.Goroutine != 0 && s.Start >= t.longest.Start {
		return false
	}
	t.max = s.Total
	return true
}

// addUnusual counts a call that did not simply return, and reports whether the log has no gap in it.
func (t *subtotal) addUnusual(s *calls.Event) bool {
	switch s.Kind {
	case trace.Unfinished:
		t.unfinished++
		t.unfinishedSelf += s.Self
	case trace.Panic:
		t.panicked++
	default:
	}
	if s.Flags&calls.Resumed != 0 {
		t.calls--
	}
	if s.Partial() {
		t.partial++
	}
	return !s.Partial()
}

// mergeInner adds calls that are inside those which t's total and distribution are of.
func (t *subtotal) mergeInner(other *subtotal) {
	t.mergeCounts(other)
	calls.AddUsage(&t.usage, other.usage, false)
}

func (t *subtotal) mergeCounts(other *subtotal) {
	t.blind = t.blind || other.blind
	t.shown = t.shown || other.shown
	t.clocked = t.clocked || other.clocked
	t.calls += other.calls
	t.self += other.self
	t.lost += other.lost
	t.unfinished += other.unfinished
	t.unfinishedSelf += other.unfinishedSelf
	t.partial += other.partial
	t.panicked += other.panicked
	t.timed += other.timed
}

func (t *subtotal) merge(other *subtotal) {
	t.mergeCounts(other)
	calls.AddUsage(&t.usage, other.usage, true)
	t.total += other.total
	t.system += other.system
	// An unfinished call can set max with no whole one.
	if other.max > t.max || other.max == t.max && isEarlier(other.longest, t.longest) {
		t.max, t.longest = other.max, other.longest
	}
	if other.whole == 0 {
		return
	}
	if t.whole == 0 || other.min < t.min {
		t.min = other.min
	}
	t.whole += other.whole
	t.sum += other.sum
	t.durations.Merge(&other.durations)
}

// isEarlier breaks a tie between longest calls, either of which may be unknown.
func isEarlier(a, b model.Span) bool {
	if a.Goroutine == 0 || b.Goroutine == 0 {
		return a.Goroutine != 0
	}
	return cmp.Or(cmp.Compare(a.Start, b.Start), a.Process-b.Process, cmp.Compare(a.Goroutine, b.Goroutine)) < 0
}

// ShortCallProbes is how many probes' cost an average call must outlast for its time to be trusted.
const ShortCallProbes = 2

func (m *Sums) figures(t *subtotal) (model.Figures, []histogram.Bucket) {
	f := model.Figures{Calls: model.Measured(t.calls), Lost: t.lost, Partial: t.partial, Panicked: t.panicked}
	if t.timed == 0 {
		if t.lost > 0 {
			f.Unfinished = model.Measured(t.unfinished)
		}
		return f, nil
	}
	f.Unfinished, f.Self = model.Measured(t.unfinished), model.Measured(t.self)
	if !t.blind {
		f.Usage = t.usage.Figures(t.self)
	}
	if t.untimed {
		f.Allocs, f.Bytes = model.Figure{}, model.Figure{}
		return f, nil
	}
	f.Total = model.Measured(t.total)
	f.TooShort = float64(t.total)/float64(t.timed) < ShortCallProbes*m.ProbeCost
	if m.HasSystem && !t.clocked {
		f.SystemTime = model.Measured(t.system)
	}
	if t.whole == 0 {
		if t.max > 0 {
			f.Max = model.Measured(t.max)
		}
		return f, nil
	}
	buckets := t.durations.Buckets()
	percentile := func(p int64) model.Figure {
		return model.Measured(min(max(histogram.Percentile(buckets, p), t.min), t.max))
	}
	f.Outermost, f.Min, f.Max, f.Avg = t.whole, model.Measured(t.min), model.Measured(t.max), model.Measured(t.sum/t.whole)
	f.P50, f.P99 = percentile(50), percentile(99)
	return f, buckets
}

// recorded returns what the recorder itself added up: all calls in time and
// count mode, and in trace mode those that have no events.
func recorded(sel *calls.Selection, s *calls.Source) []*subtotal {
	var subtotals []*subtotal
	idle := s.RecordedIdle()
	for i := 1; i < min(len(s.Totals), len(s.SiteIndex)); i++ {
		own := &s.Totals[i]
		t := &subtotal{key: keyOf(s.SiteIndex[i], 0), calls: own.Calls}
		switch s.Mode {
		case model.ModeTrace:
			// Nothing says on which goroutine, or when, a lost call was.
			if sel.Narrows() {
				return nil
			}
			t.calls, t.lost, t.unfinished = own.Lost, own.Lost, own.Unfinished
		case model.ModeTime:
			if t.clock(own, sel.Timing(own.Raw, own.Net)); s.Hooked {
				t.setUsage(calls.RecordedUsage(own, idle[i]))
			}
			t.blind = !s.Hooked
		}
		t.calls, t.lost = t.calls+own.Counted, t.lost+own.Counted
		t.shown = sel.Traits[s.SiteIndex[i]].Shown && t.max >= int64(sel.Min) && sel.Depth == 0
		if t.calls > 0 || t.unfinished > 0 {
			subtotals = append(subtotals, t)
		}
	}
	return subtotals
}

func (t *subtotal) clock(own *trace.Totals, timing trace.Timing) {
	t.clocked, t.timed, t.unfinished = true, own.Calls, own.Unfinished
	t.total, t.self, t.unfinishedSelf = timing.Total, timing.Self, min(timing.Self, timing.Open)
	t.whole, t.sum, t.min, t.max = own.Outermost, timing.Total-timing.Open, timing.Min, timing.Max
	for _, b := range timing.Buckets {
		t.durations.AddBucket(histogram.Bucket(b))
	}
	if own.Outermost+own.Unfinished == 0 && own.Raw.Total == 0 {
		t.timed = 0 // the log had room for the count alone, and no time is not a time of zero
	}
}

// setUsage gives back what compensation took from waits: probes cost only running time.
func (t *subtotal) setUsage(u *calls.Usage) {
	taken := max(0, u.Waited()-t.self)
	t.usage, t.self, t.total = u, t.self+taken, t.total+taken
}

// A subtotalSet has a subtotal for each key in use.
type subtotalSet struct {
	subtotals []*subtotal
	byKey     map[subtotalKey]*subtotal // once there are too many to search
}

func (set *subtotalSet) merge(subtotals []*subtotal) {
	for _, t := range subtotals {
		set.subtotal(t.key).merge(t)
	}
}

func (set *subtotalSet) subtotal(key subtotalKey) *subtotal {
	if t := set.byKey[key]; t != nil {
		return t
	}
	if set.byKey == nil {
		for _, t := range set.subtotals {
			if t.key == key {
				return t
			}
		}
	}
	t := &subtotal{key: key}
	set.subtotals = append(set.subtotals, t)
	if set.byKey != nil {
		set.byKey[key] = t
	} else if len(set.subtotals) > 16 {
		set.byKey = map[subtotalKey]*subtotal{}
		for _, t := range set.subtotals {
			set.byKey[t.key] = t
		}
	}
	return t
}
