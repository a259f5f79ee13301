package binlog

import (
	"cmp"
	"slices"
	"strings"
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/trace"
)

// testFacts are what a test binary says of its tests and benchmarks.
type testFacts struct {
	trace.Testing
	lacksSpans, damaged bool
}

func readTesting(found *records, sites siteTable) testFacts {
	t := readRounds(found, sites)
	t.Package = found.fields(logformat.TagBuild).Get(logformat.Tested)
	skipped := map[int64]bool{}
	for _, r := range found.records[logformat.TagSkip] {
		skipped[r.fields().Int("goroutine")] = true
	}
	for _, r := range found.records[logformat.TagTest] {
		if id, name := r.fields().Int("goroutine"), r.fields().Get("name"); name != "" {
			t.Tests = append(t.Tests, trace.Test{Goroutine: uint64(id), Name: name, Skipped: skipped[id]})
		}
	}
	return t
}

func readRounds(found *records, sites siteTable) (t testFacts) {
	const everyBenchmark = "Main" // the one that package testing runs the others from
	spanOf := func(s logformat.Span) trace.Interval {
		return trace.Interval{From: found.clock.time(s.From), To: found.clock.time(s.To)}
	}
	totals, spans := map[uint32][]logformat.RoundTotals{}, map[uint32][]trace.Interval{}
	size := int(unsafe.Sizeof(logformat.RoundTotals{}))
	if found.version < logformat.Version3 {
		size = int(unsafe.Offsetof(logformat.RoundTotals{}.Descheduled))
	}
	for _, r := range found.records[logformat.TagRoundTotals] {
		for row := range slices.Chunk(r.payload[:len(r.payload)/size*size], size) {
			totals[r.id] = append(totals[r.id], *widened[logformat.RoundTotals](row))
		}
	}
	for id, span := range valuesOf[logformat.Span](found.contents, logformat.TagSpans) {
		spans[id] = append(spans[id], spanOf(*span))
	}
	for _, r := range found.records[logformat.TagRound] {
		heads := view[logformat.Round](r.payload)
		if len(heads) == 0 {
			continue
		}
		head := heads[0]
		round := trace.Round{
			Interval: spanOf(head.Span), Name: strings.TrimRight(string(r.payload[unsafe.Sizeof(head):]), "\x00"),
			Iterations: int64(min(head.Iterations, logformat.MaxCount)), Procs: int(head.Procs),
			Elapsed: max(0, head.Nanos), Spans: spans[r.id],
		}
		if t.Benchmarked = true; round.Name == everyBenchmark {
			continue
		}
		if found.status.Mode == logformat.Trace && uint64(len(round.Spans)) < head.Spans {
			t.lacksSpans = true
		}
		for _, row := range totals[r.id] {
			switch row.Site = sites.index(row.Site); {
			case row.Calls < 0 || row.Calls >= logformat.MaxCount:
				t.damaged = true
			case !sites.isCall(row.Site):
			case row.Untimed == 0:
				round.Timed = append(round.Timed, roundTotals(&row, &found.clock))
			default:
				round.Untimed = append(round.Untimed, roundTotals(&row, &found.clock))
			}
		}
		t.Rounds = append(t.Rounds, round)
	}
	slices.SortStableFunc(t.Rounds, func(a, b trace.Round) int { return cmp.Compare(a.From, b.From) })
	return t
}

func roundTotals(row *logformat.RoundTotals, c *clock) trace.RoundTotals {
	t := trace.Totals{
		Calls: row.Calls,
		Raw:   trace.Timing{Total: c.duration(row.Total), Self: c.duration(row.Self)},
		Net:   trace.Timing{Total: c.duration(row.NetTotal), Self: c.duration(row.NetSelf)},
		Usage: trace.Usage{Self: trace.Allocations{Objects: row.SelfAllocs, Bytes: row.SelfBytes}, Total: trace.Allocations{Objects: row.Allocs, Bytes: row.Bytes}},
	}
	t.Usage.Waits[trace.Descheduled] = c.duration(row.Descheduled)
	for state, ticks := range row.Waits {
		t.Usage.Waits[states[state]] = c.duration(ticks)
	}
	return trace.RoundTotals{Site: row.Site, Totals: t}
}
