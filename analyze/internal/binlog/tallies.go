package binlog

import (
	"math"
	"slices"

	"github.com/instrument/instrument/analyze/internal/trace"
	"github.com/instrument/instrument/runtime/logformat"
)

// sums is a site's tallies over all lanes, in ticks.
type sums struct {
	logformat.Tally
	bins [logformat.SeriesCount][]bin
}

// A bin is count calls that each took from low to high.
type bin struct {
	low, high float64
	count     int64
}

// readTallies fills in the totals of time mode.
func (l *log) readTallies(found *contents) {
	sites := make([]sums, len(l.process.Sites))
	for i := range sites {
		for series := range sites[i].Series {
			sites[i].Series[series].Min = math.Inf(1)
		}
	}
	for _, r := range found.records[logformat.TagTally] {
		if tally := view[logformat.Tally](r.payload); len(tally) > 0 {
			sites[l.site(r.id)].merge(&tally[0])
		}
	}
	for _, r := range found.records[logformat.TagRow] {
		site, series, octave := logformat.SplitRowID(r.id)
		for column, count := range view[uint32](r.payload) {
			if count > 0 && series < logformat.SeriesCount {
				low, high := logformat.BucketRange(octave, uint64(column))
				bins := &sites[l.site(site)].bins[series]
				*bins = append(*bins, bin{low, high, int64(count)})
			}
		}
	}
	for _, final := range l.goroutines {
		l.addOpenCalls(sites, final.frames)
	}
	for id := range sites {
		totals := &l.process.Totals[id]
		l.setTimings(totals, &sites[id])
		if !l.addsUp(totals, &sites[id]) {
			l.process.Damaged = true
		}
		totals.Calls = max(totals.Calls, totals.Outermost, totals.Unfinished)
	}
}

func (s *sums) merge(t *logformat.Tally) {
	s.Self, s.NetSelf, s.NetTotal = s.Self+t.Self, s.NetSelf+t.NetSelf, s.NetTotal+t.NetTotal
	for i, from := range t.Series {
		into := &s.Series[i]
		into.Sum, into.Min, into.Max = into.Sum+from.Sum, min(into.Min, from.Min), max(into.Max, from.Max)
	}
}

// addOpenCalls ends a goroutine's calls at the last time stamp, as the recorder would have.
func (l *log) addOpenCalls(sites []sums, frames []logformat.TimedFrame) {
	cost := l.status.Cost
	var inner, innerNet, charge float64
	for _, frame := range slices.Backward(frames) {
		frame.Children, frame.NetChildren, frame.Charged = frame.Children+inner, frame.NetChildren+innerNet, frame.Charged+charge
		ticks := float64(l.last - frame.Start)
		net, self, netSelf := frame.Times(ticks, cost.Null)
		s, call := &sites[frame.Site], logformat.Tally{Self: self, NetSelf: netSelf}
		call.Series[logformat.Leaves].Min, call.Series[logformat.Raw].Min, call.Series[logformat.Net].Min = math.Inf(1), math.Inf(1), math.Inf(1)
		if frame.Flags&logformat.Outermost != 0 {
			call.NetTotal = net
			for series, value := range map[int]float64{logformat.Raw: ticks, logformat.Net: net} {
				call.Series[series] = logformat.Series{Sum: value, Min: value, Max: value}
				s.bins[series] = append(s.bins[series], bin{value, value, 1})
			}
		}
		s.merge(&call)
		l.process.Totals[frame.Site].Unfinished++
		inner, innerNet, charge = ticks, net, cost.Full-cost.Null
	}
}

func (l *log) setTimings(totals *trace.Totals, s *sums) {
	totals.Raw = l.timing(s, logformat.Raw, 0)
	totals.Raw.Total = l.clock.duration(s.Series[logformat.Leaves].Sum + s.Series[logformat.Raw].Sum)
	totals.Raw.Self = l.clock.duration(s.Self)
	totals.Net = l.timing(s, logformat.Net, l.status.Cost.Null)
	totals.Net.Total, totals.Net.Self = l.clock.duration(s.NetTotal), l.clock.duration(s.NetSelf)
	for _, bucket := range totals.Raw.Buckets {
		totals.Outermost += bucket.Count
	}
}

// timing returns the spread of one series together with the leaves, each of which is less by null.
func (l *log) timing(s *sums, series int, null float64) trace.Timing {
	t := trace.Timing{Min: math.MaxInt64}
	for _, part := range []struct {
		series int
		less   float64
	}{{logformat.Leaves, null}, {series, 0}} {
		low, high := s.Series[part.series].Min, s.Series[part.series].Max
		for _, b := range s.bins[part.series] {
			middle := min(max((b.low+b.high)/2, low), high)
			t.Buckets = append(t.Buckets, trace.Bucket{Duration: l.clock.duration(middle - part.less), Count: b.count})
			t.Min, t.Max = min(t.Min, l.clock.duration(low-part.less)), max(t.Max, l.clock.duration(high-part.less))
		}
	}
	t.Min = min(t.Min, t.Max)
	return t
}

// addsUp checks a site's totals against each other, since no sum protects them.
// The end of the process may have caught one call on each lane half added.
func (l *log) addsUp(totals *trace.Totals, s *sums) bool {
	if !l.process.Ended {
		return !math.IsNaN(s.Self + s.NetSelf + s.NetTotal) // it may be running, and far ahead in one figure
	}
	const slack = 1.001
	inFlight := float64(max(l.process.Procs, 1))
	var raw, longest float64
	for i, series := range s.Series {
		var least, most, lowest, highest float64 = 0, 0, math.Inf(1), 0
		for _, b := range s.bins[i] {
			least, most = least+b.low*float64(b.count), most+b.high*float64(b.count)
			lowest, highest = min(lowest, b.low), max(highest, b.high)
		}
		if len(s.bins[i]) > 0 && !(least-inFlight*highest <= series.Sum*slack && series.Sum <= most*slack && series.Min <= series.Max && series.Min*slack >= lowest/2 && series.Max <= 2*highest) {
			return false
		}
		if longest = max(longest, highest); i != logformat.Net {
			raw += series.Sum
		}
	}
	bound := raw*slack + inFlight*longest
	return totals.Outermost <= totals.Calls && s.Self <= bound && s.NetTotal <= bound && s.NetSelf <= bound && s.NetSelf >= 0 && s.NetTotal >= 0
}
