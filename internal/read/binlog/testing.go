package binlog

import (
	"cmp"
	"slices"
	"strings"
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/trace"
)

// readTesting needs the sites and the clock.
func (l *log) readTesting(found *contents) {
	t := &l.process.Testing
	for _, r := range found.records[logformat.TagBuild] {
		t.Package = r.fields().Get(logformat.Tested)
	}
	skipped := map[int64]bool{}
	for _, r := range found.records[logformat.TagSkip] {
		skipped[r.fields().Int("goroutine")] = true
	}
	for _, r := range found.records[logformat.TagTest] {
		if id, name := r.fields().Int("goroutine"), r.fields().Get("name"); name != "" {
			t.Tests = append(t.Tests, trace.Test{Goroutine: uint64(id), Name: name, Skipped: skipped[id]})
		}
	}
	l.readRounds(found)
}

func (l *log) readRounds(found *contents) {
	const everyBenchmark = "Main" // the one that package testing runs the others from
	t := &l.process.Testing
	totals, spans := map[uint32][]logformat.RoundTotals{}, map[uint32][]trace.Span{}
	for _, r := range found.records[logformat.TagRoundTotals] {
		totals[r.id] = view[logformat.RoundTotals](r.payload)
	}
	for _, r := range found.records[logformat.TagSpans] {
		for _, span := range view[logformat.Span](r.payload) {
			spans[r.id] = append(spans[r.id], l.span(span))
		}
	}
	for _, r := range found.records[logformat.TagRound] {
		heads := view[logformat.Round](r.payload)
		if len(heads) == 0 {
			continue
		}
		head := heads[0]
		round := trace.Round{
			Span: l.span(head.Span), Name: strings.TrimRight(string(r.payload[unsafe.Sizeof(head):]), "\x00"),
			Iterations: int64(min(head.Iterations, logformat.MaxCount)), Procs: int(head.Procs),
			Elapsed: max(0, head.Nanos), Spans: spans[r.id],
		}
		if t.Benchmarked = true; round.Name == everyBenchmark {
			continue
		}
		if l.status.Mode == logformat.Trace && uint64(len(round.Spans)) < head.Spans {
			l.process.Truncated = true
		}
		for _, row := range totals[r.id] {
			switch {
			case row.Calls < 0 || row.Calls >= logformat.MaxCount:
				l.process.Damaged = true
			case l.process.Sites[l.site(row.Site)].Class == trace.LoopBody:
			case row.Untimed == 0:
				round.Timed = append(round.Timed, l.roundTotals(&row))
			default:
				round.Untimed = append(round.Untimed, l.roundTotals(&row))
			}
		}
		t.Rounds = append(t.Rounds, round)
	}
	slices.SortStableFunc(t.Rounds, func(a, b trace.Round) int { return cmp.Compare(a.From, b.From) })
}

func (l *log) span(s logformat.Span) trace.Span {
	return trace.Span{From: l.clock.time(s.From), To: l.clock.time(s.To)}
}

func (l *log) roundTotals(row *logformat.RoundTotals) trace.RoundTotals {
	t := trace.Totals{
		Calls: row.Calls,
		Raw:   trace.Timing{Total: l.clock.duration(row.Total), Self: l.clock.duration(row.Self)},
		Net:   trace.Timing{Total: l.clock.duration(row.NetTotal), Self: l.clock.duration(row.NetSelf)},
		Usage: trace.Usage{Self: trace.Allocations{Objects: row.SelfAllocs, Bytes: row.SelfBytes}, Total: trace.Allocations{Objects: row.Allocs, Bytes: row.Bytes}},
	}
	for state, ticks := range row.Waits {
		t.Usage.Waits[states[state]] = l.clock.duration(ticks)
	}
	return trace.RoundTotals{Site: l.site(row.Site), Totals: t}
}
