package recorder

import (
	"runtime"
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// Package testing reports on a benchmark's timer. The totals of all lanes are read
// whenever that starts or stops, so a probe does no more in a benchmark than elsewhere.

// round is the one that is under way. Package testing runs one at a time. File's lock guards it.
var round struct {
	logformat.Round
	benchmark any // its *testing.B, or nil
	id        uint32
	timing    bool
	since     uint64 // when the timer started

	// By site: the totals at each end, less those at each start.
	whole, timed []logformat.RoundTotals
	spans        [256]logformat.Span // the last of them, which are not in the log yet
}

// A totalsRecord is one that probes add to.
type totalsRecord struct {
	tag     logformat.Tag
	id      uint32
	payload unsafe.Pointer
	size    uintptr
	next    *totalsRecord
}

var totalsRecords *totalsRecord // guarded by file's lock

func rememberTotals(tag logformat.Tag, id uint32, payload unsafe.Pointer, size uintptr) {
	if tag == logformat.TagCounts || tag == logformat.TagTally || tag == logformat.TagUsage {
		totalsRecords = &totalsRecord{tag, id, payload, size, totalsRecords}
	}
}

func countsCalls() bool { return isRecording() && settings.mode != logformat.Baseline }

// resetTimer also begins a round, since package testing resets the timer first. The round of
// a benchmark that runs others is thus dropped: what it does itself, it does only once.
//
//go:linkname resetTimer instrument_probe.resetTimer
func resetTimer(b any) {
	if !countsCalls() {
		return
	}
	id := newID()
	file.acquire()
	if round.benchmark != b {
		round.benchmark, round.timing, round.From = b, false, now()
		round.whole = addTotals(nil, -1)
	}
	// The new id disowns the spans that are in the log already.
	round.id, round.Spans = id, 0
	for i := range round.timed {
		round.timed[i] = logformat.RoundTotals{}
	}
	if round.timing {
		beginSpan()
	}
	file.release()
}

//go:linkname startTimer instrument_probe.startTimer
func startTimer(b any) {
	if !countsCalls() {
		return
	}
	if file.acquire(); round.benchmark == b && !round.timing {
		beginSpan()
	}
	file.release()
}

//go:linkname stopTimer instrument_probe.stopTimer
func stopTimer(b any) {
	if !countsCalls() {
		return
	}
	if file.acquire(); round.benchmark == b && round.timing {
		endSpan()
	}
	file.release()
}

func beginSpan() {
	round.timed = addTotals(round.timed, -1)
	round.timing, round.since = true, now()
}

func endSpan() {
	const room = uint64(len(round.spans))
	t := max(now(), round.since)
	round.timed = addTotals(round.timed, +1)
	round.spans[round.Spans%room] = logformat.Span{From: round.since, To: t}
	round.timing = false
	if round.Spans++; round.Spans%room == 0 {
		writeSpans(room)
	}
}

func writeSpans(count uint64) {
	if size := uintptr(count) * unsafe.Sizeof(round.spans[0]); size > 0 && settings.mode == logformat.Trace {
		file.add(logformat.TagSpans, round.id, size, bytesAt(unsafe.Pointer(&round.spans), size), rankSamples)
	}
}

// endRound is deferred, so it is given the addresses of the results. Even b.N is one, under b.Loop.
//
//go:linkname endRound instrument_probe.endRound
func endRound(b any, name string, iterations *int, nanos *int64) {
	if !countsCalls() {
		return
	}
	procs := runtime.GOMAXPROCS(0)
	if file.acquire(); round.benchmark == b {
		if round.timing {
			endSpan()
		}
		writeSpans(round.Spans % uint64(len(round.spans)))
		writeRoundTotals()
		round.benchmark, round.To = nil, now()
		round.Iterations, round.Nanos, round.Procs = uint64(*iterations), *nanos, uint64(procs)
		head, name := bytesAt(unsafe.Pointer(&round.Round), unsafe.Sizeof(round.Round)), name[:min(len(name), MaxMessage)]
		content := make([]byte, len(head)+len(name))
		move(content, head)
		move(content[len(head):], bytesOf(name))
		file.add(logformat.TagRound, round.id, uintptr(len(content)), content, rankCounts)
	}
	file.release()
}

func writeRoundTotals() {
	whole, timed := addTotals(round.whole, +1), withAllSites(round.timed)
	rows, n := make([]logformat.RoundTotals, 2*len(whole)), 0
	for site := range whole {
		for untimed, row := range [...]logformat.RoundTotals{timed[site], without(whole[site], &timed[site])} {
			if row.Calls != 0 || row.Total >= 1 || row.SelfAllocs != 0 {
				row.Site, row.Untimed = uint32(site), uint32(untimed)
				rows[n] = row
				n++
			}
		}
	}
	if size := uintptr(n) * unsafe.Sizeof(rows[0]); n > 0 {
		file.add(logformat.TagRoundTotals, round.id, size, bytesAt(unsafe.Pointer(&rows[0]), size), rankCounts)
	}
}

func without(t logformat.RoundTotals, part *logformat.RoundTotals) logformat.RoundTotals {
	t.Calls, t.Self, t.NetSelf = t.Calls-part.Calls, t.Self-part.Self, t.NetSelf-part.NetSelf
	t.Total, t.NetTotal = t.Total-part.Total, t.NetTotal-part.NetTotal
	t.SelfAllocs, t.SelfBytes = t.SelfAllocs-part.SelfAllocs, t.SelfBytes-part.SelfBytes
	t.Allocs, t.Bytes = t.Allocs-part.Allocs, t.Bytes-part.Bytes
	t.Descheduled -= part.Descheduled
	for state := range t.Waits {
		t.Waits[state] -= part.Waits[state]
	}
	return t
}

func withAllSites(sums []logformat.RoundTotals) []logformat.RoundTotals {
	if len(sums) > int(siteCount) {
		return sums
	}
	return grown(sums, int(siteCount)+1)
}

// addTotals adds to sums what the log says of each site now, times sign.
func addTotals(sums []logformat.RoundTotals, sign int64) []logformat.RoundTotals {
	sums = withAllSites(sums)
	for r := totalsRecords; r != nil; r = r.next {
		switch {
		case r.tag == logformat.TagCounts:
			for site := uintptr(1); site < min(r.size/8, uintptr(len(sums))); site++ {
				sums[site].Calls += sign * int64(*counterAt(r.payload, site)*logformat.CountInverse)
			}
		case int(r.id) >= len(sums):
		case r.tag == logformat.TagTally:
			addTally(&sums[r.id], (*logformat.Sums)(r.payload), float64(sign))
		default:
			addUsage(&sums[r.id], (*logformat.Usage)(r.payload), sign)
		}
	}
	return sums
}

func addTally(sum *logformat.RoundTotals, t *logformat.Sums, sign float64) {
	const tick = 1 << logformat.Fraction
	leaves := t.Series[logformat.Leaves].Sum
	sum.Self += sign * (t.Self + leaves)
	sum.Total += sign * (t.Series[logformat.Raw].Sum + leaves)
	sum.NetSelf += sign * (t.NetSelf + t.NetLeaves) / tick
	sum.NetTotal += sign * (t.Series[logformat.Net].Sum + t.NetLeaves) / tick
}

func addUsage(sum *logformat.RoundTotals, u *logformat.Usage, sign int64) {
	sum.Descheduled += float64(sign) * u.Descheduled
	for state := range sum.Waits {
		sum.Waits[state] += float64(sign) * u.Ticks[state]
	}
	sum.SelfAllocs, sum.SelfBytes = sum.SelfAllocs+sign*int64(u.SelfAllocs), sum.SelfBytes+sign*int64(u.SelfBytes)
	sum.Allocs, sum.Bytes = sum.Allocs+sign*int64(u.Allocs), sum.Bytes+sign*int64(u.Bytes)
}
