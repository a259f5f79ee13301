package summary

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/read/trace"
)

// benchmarks is the Part that fills Report.Benchmarks. Calls come from the recorder's
// counts, and so do times in time mode; in trace mode they come from the events.
type benchmarks struct {
	*calls.Selection
	all     []*benchmarkSums
	ofRound map[*calls.Source][]*benchmarkSums // parallel to each source's rounds
}

type benchmarkSums struct {
	model.Benchmark
	timed, untimed   siteSums
	noTimes, noHooks bool // in some process
}

type siteSums map[int32]*callSums

type callSums struct {
	calls, total, self int64
	usage              calls.Usage
}

// benchmarkParts returns that part, if any process ran a benchmark.
func benchmarkParts(sel *calls.Selection) []Part {
	b := &benchmarks{Selection: sel, ofRound: map[*calls.Source][]*benchmarkSums{}}
	named := map[[2]string]*benchmarkSums{}
	for _, s := range sel.Sources {
		for i, name := range roundNames(s.Process) {
			key := [2]string{s.Testing.Package, name}
			if named[key] == nil {
				named[key] = &benchmarkSums{Benchmark: model.Benchmark{Name: name, Package: s.Testing.Package}, timed: siteSums{}, untimed: siteSums{}}
				b.all = append(b.all, named[key])
			}
			b.ofRound[s] = append(b.ofRound[s], named[key])
			b.addRound(named[key], s, &s.Testing.Rounds[i])
		}
	}
	if len(b.all) == 0 {
		return nil
	}
	return []Part{b}
}

// roundNames leaves GOMAXPROCS out where it can, so that a baseline holds on another machine.
func roundNames(p *trace.Process) (names []string) {
	byProcs, unnamed := strings.Contains(model.TestFlag(p.Args, "cpu"), ","), 0
	for _, round := range p.Testing.Rounds {
		name := round.Name
		if name == "" {
			// Only b.Loop, which has one round, ends a first round with more than one iteration.
			if round.Iterations == 1 || unnamed == 0 {
				unnamed++
			}
			name = fmt.Sprint("testing.Benchmark#", unnamed)
		}
		if byProcs {
			name += fmt.Sprint("-", round.Procs)
		}
		names = append(names, name)
	}
	return names
}

func (b *benchmarks) addRound(into *benchmarkSums, s *calls.Source, round *trace.Round) {
	into.Rounds, into.Iterations, into.Elapsed = into.Rounds+1, into.Iterations+round.Iterations, into.Elapsed+round.Elapsed
	into.noTimes, into.noHooks = into.noTimes || s.Mode == model.ModeCount, into.noHooks || !s.Hooked
	if b.Narrows() {
		return
	}
	add := func(sums siteSums, rows []trace.RoundTotals) {
		for _, row := range rows {
			sum, timing := lists.At(sums, s.SiteIndex[row.Site]), b.Timing(row.Raw, row.Net)
			sum.calls, sum.total, sum.self = sum.calls+row.Calls, sum.total+timing.Total, sum.self+timing.Self
			sum.usage.Add(&calls.Usage{Waits: row.Usage.Waits, Self: row.Usage.Self, Total: row.Usage.Total}, true)
		}
	}
	add(into.timed, round.Timed)
	add(into.untimed, round.Untimed)
}

// Read adds up the calls of each round.
func (b *benchmarks) Read(ctx context.Context) error {
	return b.Scan(ctx, func(s *calls.Source) calls.Collector {
		byRound := make([][2]siteSums, len(s.Testing.Rounds))
		return calls.Collector{
			Collect: func(in *calls.Stretch) error { b.count(s, byRound, in); return nil },
			Finish: func() error {
				for r, into := range b.ofRound[s] {
					into.timed.merge(byRound[r][0])
					into.untimed.merge(byRound[r][1])
				}
				return nil
			},
		}
	})
}

// count adds each call to the sums of the round in which it ends. The first of those are timed, and the second untimed.
func (b *benchmarks) count(source *calls.Source, byRound [][2]siteSums, in *calls.Stretch) {
	rounds, countsCalls := source.Testing.Rounds, b.Narrows()
	for s := range in.CountedExits {
		t := s.Time - source.Offset
		r := sort.Search(len(rounds), func(r int) bool { return rounds[r].To >= t })
		if r == len(rounds) || t < rounds[r].From {
			continue
		}
		if byRound[r][0] == nil {
			byRound[r] = [2]siteSums{{}, {}}
		}
		spans, sums := rounds[r].Spans, byRound[r][1]
		if n := sort.Search(len(spans), func(n int) bool { return spans[n].To >= t }); n < len(spans) && spans[n].From <= t {
			sums = byRound[r][0]
		}
		sum, outermost := lists.At(sums, s.Site), s.Flags&calls.Outermost != 0
		if sum.self += s.Self; outermost {
			sum.total += s.Total
		}
		if countsCalls {
			sum.calls++
		}
		if usage := in.Usage(s); usage != nil {
			sum.usage.Add(usage, outermost)
		}
	}
}

func (s siteSums) merge(other siteSums) {
	for site, more := range other {
		sum := lists.At(s, site)
		sum.calls, sum.total, sum.self = sum.calls+more.calls, sum.total+more.total, sum.self+more.self
		sum.usage.Add(&more.usage, true)
	}
}

func (b *benchmarks) AddTo(_ context.Context, report *model.Report) error {
	for _, sums := range b.all {
		sums.Functions, sums.Untimed = sums.rows(sums.timed, report), sums.rows(sums.untimed, report)
		report.Benchmarks = append(report.Benchmarks, sums.Benchmark)
	}
	// Packages are tested side by side, so their order is chance.
	slices.SortStableFunc(report.Benchmarks, func(a, b model.Benchmark) int { return cmp.Compare(a.Package, b.Package) })
	return nil
}

// rows returns those of the report's functions.
func (b *benchmarkSums) rows(sums siteSums, report *model.Report) []model.RunTotals {
	rows := []model.RunTotals{}
	for _, f := range report.Functions {
		sum := sums[int32(f.Index)]
		if sum == nil {
			continue
		}
		row := model.RunTotals{Name: f.Name, Project: f.Project, Author: f.Author, Calls: model.Measured(sum.calls)}
		if !b.noTimes {
			self := max(sum.self, sum.usage.Waited())
			if row.Total, row.Self = model.Measured(sum.total), model.Measured(self); !b.noHooks {
				sum.usage.Idle = 0 // a benchmark waits for all that it times
				row.Usage = sum.usage.Figures(self)
			}
		}
		rows = append(rows, row)
	}
	return rows
}
