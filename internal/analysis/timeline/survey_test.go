package timeline

import (
	"flag"
	"maps"
	"testing"

	"pgregory.net/rapid"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
)

func TestMain(m *testing.M) {
	// The same cases on every run, unless -rapid.seed says otherwise.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

type timed struct {
	pid                        int
	goroutine                  uint64
	name                       string
	start, end, duration, self int64
}

func surveyOf(t *testing.T, scale Scale, all ...trace.Log) *Survey {
	v, err := NewSurvey(calls.NewInput(logs.Join(all...), false), calls.Query{}, scale)
	if err == nil {
		err = v.Fill(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func pictureOf(t *testing.T, v *Survey, from, to int64) (picture *Timeline, kept map[timed]int) {
	picture, err := v.Picture(t.Context(), from, to)
	if err != nil {
		t.Fatal(err)
	}
	b, kept := picture.kept, map[timed]int{}
	for _, c := range b.calls {
		l := b.tracks[c.track]
		kept[timed{v.sel.Processes[b.groups[l.group].Process].PID, l.id, v.sel.Sites[c.site].Name, c.start, c.end, c.duration, c.self}]++
	}
	return picture, kept
}

func TestPicturesAgreeWithModel(t *testing.T) {
	var whole, thinned int
	rapid.Check(t, func(rt *rapid.T) {
		all := tracetest.Random(rt, tracetest.Shape{Processes: 2, Cost: true, Losses: true})
		v := surveyOf(t, Scale{rapid.IntRange(1, 30).Draw(rt, "survey"), rapid.SampledFrom([]int{3, 1000}).Draw(rt, "picture"), rapid.Int64Range(0, 20).Draw(rt, "read")}, all...)
		from := rapid.Int64Range(v.start, v.end).Draw(rt, "from")
		to := rapid.Int64Range(from, v.end).Draw(rt, "to")
		picture, kept := pictureOf(t, v, from, to)
		want, count, inAll := map[timed]int{}, int64(0), int64(0)
		for _, n := range tracetest.Model(all, tracetest.Filter{}) {
			if n.IsCall() {
				inAll++
			}
			if !n.IsCall() || n.Start > to || n.End < from {
				continue
			}
			if count++; n.End-n.Start >= picture.Threshold {
				want[timed{n.PID, n.Goroutine, n.Site.Name, n.Start, n.End, n.Duration, n.Self}]++
			}
		}
		// A preview at the edge may also hold calls from beyond it.
		if !maps.Equal(kept, want) || picture.Calls.Of < count {
			rt.Fatalf("from %d on it keeps\n%v\nof %d, want\n%v\nof %d", picture.Threshold, kept, picture.Calls.Of, want, count)
		}
		if picture.Calls.Thinned() {
			thinned++
		} else {
			whole++
		}
		if run, _ := pictureOf(t, v, v.Blank().Start, v.end); run.Calls.Of != inAll {
			rt.Fatalf("the whole run has %d calls, want %d", run.Calls.Of, inAll)
		}
	})
	if whole == 0 || thinned == 0 {
		t.Errorf("%d pictures were whole, and %d thinned", whole, thinned)
	}
}

func TestSurveyStaysWithinItsScale(t *testing.T) {
	const requests = 20_000
	log := tracetest.NewLog(7)
	for i := range int64(requests) {
		log.Go(uint64(2+i), 1).Enter(i*1000, "web.Handle").Message(i*1000, "a request").Call(i*1000+100, i*1000+600, "store.Query").Exit(i*1000 + 900)
	}
	v := surveyOf(t, Scale{Survey: 500, Picture: 200, Read: 500}, log)
	if size := len(v.spans) + len(v.previews) + len(v.marks); size > 2500 {
		t.Errorf("the survey holds %d things", size)
	}
	whole, _ := pictureOf(t, v, 0, requests*1000)
	if whole.Calls != (Portion{0, 2 * requests}) || !whole.Sampled || whole.Groups[0].Goroutines != requests {
		t.Errorf("the whole run is %+v", whole)
	}
	near, kept := pictureOf(t, v, 7_000_000, 7_009_999)
	if near.Calls != (Portion{20, 20}) || len(near.kept.marks) != 10 || kept[timed{7, 7002, "web.Handle", 7_000_000, 7_000_900, 900, 400}] != 1 {
		t.Errorf("ten requests are %+v", kept)
	}
}

func TestFindVisitsEveryMatchInOrder(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		all := tracetest.Random(rt, tracetest.Shape{Processes: 2})
		v := surveyOf(t, StandardScale(), all...)
		site := rapid.SampledFrom(v.sel.Sites).Draw(rt, "site")
		search := Search{Calls: make([]bool, len(v.sel.Sites)), Marks: make([]bool, len(v.sel.Sites)), Past: Hit{Start: -1}}
		search.Calls[site.Index] = true
		// Calls that share a start, a goroutine and a level are one place.
		places := map[[4]int64]bool{}
		for _, n := range tracetest.Model(all, tracetest.Filter{}) {
			if n.IsCall() && n.Site.Name == site.Name {
				depth := int64(0)
				for above := n.Parent; above != nil; above = above.Parent {
					depth++
				}
				places[[4]int64{n.Start, int64(n.PID), int64(n.Goroutine), depth}] = true
			}
		}
		if search.Backward = rapid.Bool().Draw(rt, "backward"); search.Backward {
			search.Past.Start = v.end + 1
		}
		for {
			hit, err := v.Find(t.Context(), search)
			if err != nil {
				rt.Fatal(err)
			} else if hit == nil {
				break
			}
			place := [4]int64{hit.Start, int64(v.sel.Processes[hit.Process].PID), int64(hit.Goroutine), int64(hit.Level)}
			if !places[place] {
				rt.Fatalf("it finds %+v", hit)
			}
			delete(places, place)
			search.Past = *hit
		}
		if len(places) > 0 {
			rt.Fatalf("it misses %v", places)
		}
	})
}
