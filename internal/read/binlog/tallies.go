package binlog

import (
	"math"
	"slices"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/trace"
)

// unit is one tick in the recorder's net times.
const unit = 1 << logformat.Fraction

// sums is a site's tallies over all lanes, in ticks.
type sums struct {
	self, netSelf, netTotal float64
	series                  [logformat.SeriesCount]series
	open, netOpen           series // the unfinished outermost calls, which have no bins
}

type series struct {
	sum, min, max float64
	bins          []bin
}

func (s *series) add(sum, least, most float64) {
	s.sum, s.min, s.max = s.sum+sum, min(s.min, least), max(s.max, most)
}

func scaleOf(series int) float64 {
	if series == logformat.Net {
		return 1.0 / unit
	}
	return 1
}

// A bin is count calls that each took from low to high.
type bin struct {
	low, high float64
	count     int64
}

// addTallies adds the times of time mode to the totals. Damaged says what is known of the rest of the log.
func addTallies(all []trace.Totals, found *records, f *facts, damaged bool) (intact bool) {
	intact = matchesSeal(found)
	sites := make([]sums, len(all))
	for i := range sites {
		for series := range sites[i].series {
			sites[i].series[series].min = math.Inf(1)
		}
	}
	for _, r := range found.records[logformat.TagTally] {
		if tally := view[logformat.Sums](r.payload); len(tally) > 0 {
			sites[f.sites.index(r.id)].merge(&tally[0])
		}
		if tally := view[logformat.Tally](r.payload); len(tally) > 0 {
			for series, latest := range tally[0].Latest {
				if latest != 0 {
					octave, column := logformat.Bucket(latest - 1)
					sites[f.sites.index(r.id)].count(series, octave, column, 1)
				}
			}
		}
	}
	for _, r := range found.records[logformat.TagRow] {
		site, series, octave := logformat.SplitRowID(r.id)
		for column, count := range view[uint64](r.payload) {
			if count >= logformat.MaxCount {
				intact = false
			} else if count > 0 && series < logformat.SeriesCount {
				sites[f.sites.index(site)].count(series, octave, uint64(column), int64(count))
			}
		}
	}
	for _, final := range f.goroutines {
		addOpenCalls(sites, all, f, *final.timed)
	}
	for id := range sites {
		totals := &all[id]
		setTimings(totals, &f.header, &sites[id])
		intact = addsUp(totals, f, &sites[id]) && intact
		// A call that was caught half added may be among both the finished and the open.
		if damaged || !intact || f.running {
			totals.Calls = max(totals.Calls, totals.Outermost)
		}
		totals.Calls = max(totals.Calls, totals.Unfinished)
		totals.Outermost = min(totals.Outermost, totals.Calls)
	}
	return intact
}

func matchesSeal(found *records) bool {
	seals := found.records[logformat.TagSeal]
	if len(seals) == 0 || found.running || seals[len(seals)-1].id != uint32(found.count-1) {
		return true
	}
	var got logformat.Seal
	for tag, records := range found.records {
		for _, r := range records {
			got.Add(tag, view[uint64](r.payload))
		}
	}
	for _, want := range view[logformat.Seal](seals[len(seals)-1].payload) {
		if (got.Counts == want.Counts) != (got.Times == want.Times) {
			return false
		}
	}
	return true
}

func (s *sums) count(series int, octave, column uint64, calls int64) {
	low, high := logformat.BucketRange(octave, column)
	s.series[series].bins = append(s.series[series].bins, bin{low * scaleOf(series), high * scaleOf(series), calls})
}

func (s *sums) merge(t *logformat.Sums) {
	s.self += t.Self + t.Series[logformat.Leaves].Sum
	s.netSelf += (t.NetSelf + t.NetLeaves) / unit
	s.netTotal += (t.Series[logformat.Net].Sum + t.NetLeaves) / unit
	for i, from := range t.Series {
		s.series[i].add(from.Sum*scaleOf(i), float64(from.Min)*scaleOf(i), float64(from.Max)*scaleOf(i))
	}
}

// addOpenCalls ends a goroutine's calls at the last time stamp, as the recorder would have.
func addOpenCalls(sites []sums, totals []trace.Totals, f *facts, frames []logformat.TimedFrame) {
	cost := f.status.Cost
	var inner, innerNet, charge int64
	frames = slices.Clone(frames)
	for at, frame := range slices.Backward(frames) {
		frame.Children, frame.NetChildren, frame.Charged = frame.Children+inner, frame.NetChildren+innerNet, frame.Charged+charge
		ticks := int64(f.last - frame.Start)
		self, net, netSelf := frame.Times(ticks, int64(cost.Null*unit))
		if f.sites.isBody(frame.Site) { // its own time is not the iterator's, but that of the loop's holder
			own := netSelf / unit
			for between := f.sites.holderOf(frames[:at+1]) + 1; between < at; between++ {
				frames[between].Start += uint64(own)
			}
			inner, innerNet, charge = frame.Children, frame.NetChildren, (self-own)*unit+int64((cost.Full-cost.Null)*unit)
			continue
		}
		s := &sites[frame.Site]
		s.self, s.netSelf = s.self+float64(max(self, 0)), s.netSelf+float64(netSelf)/unit
		isRequest := f.sites.isRequest(frame.Site)
		if frame.Flags&logformat.Outermost != 0 || isRequest {
			s.netTotal += float64(net) / unit
			s.open.add(float64(ticks), 0, float64(ticks))
			s.netOpen.add(float64(net)/unit, 0, float64(net)/unit)
		}
		totals[frame.Site].Unfinished++
		if inner, innerNet, charge = ticks, net, int64((cost.Full-cost.Null)*unit); isRequest { // the call around it keeps its own time
			inner, innerNet, charge = frame.Children, frame.NetChildren, frame.Charged
		}
	}
}

func setTimings(totals *trace.Totals, h *header, s *sums) {
	leaves, raw, net := &s.series[logformat.Leaves], &s.series[logformat.Raw], &s.series[logformat.Net]
	totals.Raw = trace.Timing{Total: h.clock.duration(leaves.sum + raw.sum + s.open.sum), Self: h.clock.duration(s.self)}
	totals.Net = trace.Timing{Total: h.clock.duration(s.netTotal), Self: h.clock.duration(s.netSelf)}
	h.clock.addSpread(&totals.Raw, leaves, 0)
	h.clock.addSpread(&totals.Raw, raw, 0)
	h.clock.addSpread(&totals.Net, leaves, h.status.Cost.Null)
	h.clock.addSpread(&totals.Net, net, 0)
	for _, bucket := range totals.Raw.Buckets {
		totals.Outermost += bucket.Count
	}
	totals.Raw.Open, totals.Net.Open = h.clock.duration(s.open.sum), h.clock.duration(s.netOpen.sum)
	// The cost of a probe was known better at the end than when each call was added.
	if t, n := &totals.Net, totals.Outermost; n > 0 {
		finished := max(t.Total-t.Open, 0)
		t.Min, t.Max = min(t.Min, finished/n), min(max(t.Max, finished/n), finished)
		if n == 1 {
			t.Min = t.Max
		}
	}
	totals.Raw.Max = max(totals.Raw.Max, h.clock.duration(s.open.max))
	totals.Net.Max = max(totals.Net.Max, h.clock.duration(s.netOpen.max))
}

// addSpread adds the durations of a series, each shortened by less.
func (c *clock) addSpread(t *trace.Timing, s *series, less float64) {
	if len(s.bins) == 0 {
		return
	}
	least := c.duration(min(s.min, s.max) - less)
	if len(t.Buckets) == 0 || least < t.Min {
		t.Min = least
	}
	t.Max = max(t.Max, c.duration(s.max-less))
	for _, b := range s.bins {
		middle := min(max((b.low+b.high)/2, s.min), s.max)
		t.Buckets = append(t.Buckets, trace.Bucket{Duration: c.duration(middle - less), Count: b.count})
	}
}

// slack allows for rounding in sums of many floats.
const slack = 1.001

// addsUp checks a site's totals against each other, for logs that have no seal.
// The end of the process may have caught one call on each lane half added.
func addsUp(totals *trace.Totals, f *facts, s *sums) bool {
	// It may be running and far ahead in one figure, or have had no room for another.
	if !f.process.Ended || f.status.Flags&logformat.TotalsLost != 0 {
		return !math.IsNaN(s.self + s.netSelf + s.netTotal)
	}
	inFlight := float64(max(f.process.Procs, 1))
	for i := range s.series {
		if !s.series[i].matchesBins(inFlight) {
			return false
		}
	}
	leaves, raw := &s.series[logformat.Leaves], &s.series[logformat.Raw]
	bound := (leaves.sum+raw.sum+s.open.sum)*slack + inFlight*max(leaves.max, raw.max, s.open.max)
	within := func(ticks float64) bool { return 0 <= ticks && ticks <= bound }
	return float64(totals.Outermost) <= float64(totals.Calls)+inFlight && within(s.self) && within(s.netSelf) && within(s.netTotal)
}

func (s *series) matchesBins(inFlight float64) bool {
	var least, most, highest float64
	for _, b := range s.bins {
		least, most, highest = least+b.low*float64(b.count), most+b.high*float64(b.count), max(highest, b.high)
	}
	return len(s.bins) == 0 && s.sum == 0 ||
		least-inFlight*highest <= s.sum*slack && s.sum <= most*slack && 0 <= s.min && s.min <= s.max && s.max <= highest*slack
}
