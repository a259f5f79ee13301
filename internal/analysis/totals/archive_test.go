package totals

import (
	"context"
	"flag"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
)

func TestMain(m *testing.M) {
	// The same cases on every run, unless -rapid.seed says otherwise.
	check(flag.Set("rapid.seed", "1"))
	check(flag.Set("rapid.nofailfile", "true"))
	m.Run()
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func addUp(filter calls.Filter, plan Plan, from ...trace.Log) (*Sums, *model.Report) {
	sel, err := calls.NewInput(logs.Join(from...), false).Select(calls.Query{Filter: filter})
	check(err)
	sums, report := NewSums(sel, Ranking{Sort: "name"}, plan), &model.Report{}
	check(sums.Read(context.Background()))
	check(sums.AddTo(context.Background(), report))
	return sums, report
}

// withWorkers adds a log of goroutines that keep leaving their outermost call, and often do the same.
func withWorkers(t *rapid.T) ([]trace.Log, calls.Filter) {
	from := tracetest.Random(t, tracetest.Shape{Processes: 2, Cost: true, Losses: true})
	log := tracetest.NewLog(7)
	log.RunLength = rapid.IntRange(1, 6).Draw(t, "run length")
	for id := range uint64(30) {
		g, now := log.Go(id+2, 1), int64(id*100)
		for _, job := range rapid.SliceOfN(rapid.IntRange(0, 3), 1, 3).Draw(t, "jobs") {
			g.Enter(now, "main.work")
			switch job {
			case 0, 1:
				g.Message(now+1, fmt.Sprint("job ", job))
			case 2:
				for i := range int64(70) { // more than a histogram keeps exactly
					g.Call(now+i*i, now+i*i+i, "main.step")
				}
			}
			now += 5000
			g.Close(now, rapid.SampledFrom([]trace.Kind{trace.Return, trace.Return, trace.Panic}).Draw(t, "exit"))
		}
	}
	filters := []calls.Filter{{}, {Min: 30}, {Depth: 1}, {From: 3000, To: 9000}, {Roots: []string{"main.step"}}, {Projects: []string{"chart"}}}
	return append(from, log), rapid.SampledFrom(filters).Draw(t, "filter")
}

func TestSpooledGoroutinesHaveTheFiguresOfThoseHeldApart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		from, filter := withWorkers(t)
		apart, wantReport := addUp(filter, Plan{Grouping: Apart}, from...)
		spooled, gotReport := addUp(filter, Plan{Grouping: Spooled, Idle: 1}, from...)
		var got, want []model.Goroutine
		for _, group := range apart.Groups {
			if g := apart.goroutine(group); len(g.Functions) > 0 || len(group.subtotals) == 0 {
				want = append(want, g)
			}
		}
		check(spooled.EachGoroutine(context.Background(), func(g model.Goroutine) error {
			got = append(got, g)
			return nil
		}))
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("goroutines:\ngot  %+v\nwant %+v", got, want)
		}
		for i := range min(len(gotReport.Functions), len(wantReport.Functions)) {
			if got, want := gotReport.Functions[i], wantReport.Functions[i]; got.Figures != want.Figures {
				t.Fatalf("%s: got %+v, want %+v", want.Name, got.Figures, want.Figures)
			}
		}
		if len(gotReport.Functions) != len(wantReport.Functions) {
			t.Fatalf("%d functions, want %d", len(gotReport.Functions), len(wantReport.Functions))
		}
	})
}

// stableLines spells each goroutine of the groups without its id and times.
func stableLines(sums *Sums) []string {
	var lines []string
	for _, g := range sums.Groups {
		var statement string
		if g.First.Origin != nil {
			statement = g.First.Origin.Function
		}
		line := fmt.Sprintln(g.Source.Index, calls.IsMain(g.First), statement, g.Listing.Omitted)
		for _, f := range sums.Functions(g) {
			line += fmt.Sprintln(f.Name, f.Calls, f.Panicked)
		}
		for _, row := range g.Listing.Rows {
			if line += fmt.Sprintln(row.Site, row.Level, row.Kind, row.Resumed, row.IsExit); row.IsNote() {
				line += g.Listing.Texts[row.Duration]
			}
		}
		lines = append(lines, slices.Repeat([]string{line}, g.Copies)...)
	}
	slices.Sort(lines)
	return lines
}

func TestFoldingLikeGoroutinesLosesNothingStable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		from, filter := withWorkers(t)
		stamps, exits := rapid.SampledFrom([]int{3, 1000}).Draw(t, "stamps"), rapid.Bool().Draw(t, "exits")
		apart, _ := addUp(filter, Plan{Grouping: Apart, Stamps: stamps, Exits: exits}, from...)
		alike, _ := addUp(filter, Plan{Grouping: Alike, Stamps: stamps, Exits: exits, Idle: 1}, from...)
		if got, want := stableLines(alike), stableLines(apart); !slices.Equal(got, want) {
			t.Fatalf("got  %q\nwant %q", got, want)
		}
	})
}

func TestAShardHoldsFewOfTheGoroutinesThatHaveEnded(t *testing.T) {
	const goroutines, idle = 1000, 10
	log := tracetest.NewLog(7)
	for id := range uint64(goroutines) {
		log.Go(id+2, 1).Call(int64(id*10), int64(id*10+id%7), "main.serve")
	}
	sel, err := calls.NewInput(logs.Join(log), false).Select(calls.Query{})
	check(err)
	for _, grouping := range []Grouping{Alike, Spooled} {
		sums := NewSums(sel, Ranking{}, Plan{Grouping: grouping, Idle: idle})
		var shard *groupCollector
		most := 0
		check(sel.ScanInOrder(context.Background(),
			func(s *calls.Source) calls.Collector {
				shard = sums.newShard(s)
				return calls.Collector{Collect: shard.collect, Finish: shard.finish}
			},
			sel.Walker(func(*model.Stamp) error { most = max(most, len(shard.groups), len(shard.own)); return nil })))
		if most > idle {
			t.Errorf("grouping %d held %d goroutines at once, want at most %d", grouping, most, idle)
		}
		if sums.settle(); grouping == Alike && (len(sums.Groups) != 1 || sums.Groups[0].Copies != goroutines) {
			t.Errorf("like goroutines make %d groups, want one with %d copies", len(sums.Groups), goroutines)
		}
	}
}
