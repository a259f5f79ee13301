package html

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"
	"pgregory.net/rapid"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/filtertest"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/timeline"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
)

// An item is a call or a mark, as the script reads it from a page.
type item struct {
	PID, Goroutine, Level      int
	Name, Text                 string
	Kind                       trace.Kind
	Start, End, Duration, Self int64
}

type sum struct{ Calls, Time int64 }

type contents struct {
	Items    []item
	Previews map[string]sum // by name
}

const readContents = `(async (page, events) => {
	const contents = {items: [], previews: {}};
	if (!page.timeline) return contents;
	const {tracks, calls, previews, marks} = unpack(await inflate(events));
	const pids = page.timeline.groups.flatMap(group => Array(group.tracks).fill(page.processes[group.process].pid));
	const on = track => ({pid: pids[track], goroutine: tracks.id[track]});
	calls.start.forEach((start, i) => {
		const row = ownerOf(calls.first, i), track = ownerOf(tracks.firstRow, row), duration = calls.end[i] - start - calls.overhead[i];
		contents.items.push({...on(track), level: row - tracks.firstRow[track], name: page.sites[calls.site[i]].name, kind: %d + (calls.flags[i] & page.timeline.codes.outcomeMask),
			start, end: calls.end[i], duration, self: calls.self[i] < 0 ? duration : calls.self[i]});
	});
	marks.time.forEach((start, i) => contents.items.push({...on(ownerOf(marks.first, i)), level: marks.level[i], kind: %d + marks.kind[i] - page.timeline.codes.message, text: marks.text[i], start}));
	previews.site.forEach((site, i) => {
		const sum = contents.previews[page.sites[site].name] ??= {calls: 0, time: 0};
		sum.calls += previews.calls[i];
		sum.time += previews.time[i];
	});
	return contents;
})(%s, %q)`

func embedded(page []byte, id string) []byte {
	_, rest, _ := bytes.Cut(page, []byte(`<script id="`+id+`"`))
	_, rest, _ = bytes.Cut(rest, []byte(">"))
	text, _, _ := bytes.Cut(rest, []byte("</script>"))
	return text
}

// read unpacks any page with the script of the one that is open, which is far quicker than loading it.
func (w window) read(page []byte) contents {
	return eval[contents](w, readContents, trace.Return, trace.Message, embedded(page, "model"), embedded(page, "events"))
}

func keptItems(logs []trace.Log, filter tracetest.Filter) []item {
	var items []item
	for _, n := range tracetest.Model(logs, filter) {
		if !n.Kept {
			continue
		}
		it := item{PID: n.PID, Goroutine: int(n.Goroutine), Kind: n.Kind, Start: n.Start, Text: printable(n.Text)}
		if n.IsCall() {
			it.Name, it.End, it.Duration, it.Self = printable(n.Site.Name), n.End, n.Duration, n.Self
		}
		for above := n.Parent; above != nil; above = above.Parent {
			if above.Kept {
				it.Level++
			}
		}
		items = append(items, it)
	}
	return items
}

func countEach(items []item) map[item]int {
	counts := map[item]int{}
	for _, it := range items {
		counts[it]++
	}
	return counts
}

var anyShape = tracetest.Shape{Processes: 2, Cost: true, Losses: true}

func TestTimelineAgreesWithModel(t *testing.T) {
	w := open(t, smallLog())
	rapid.Check(t, func(rt *rapid.T) {
		logs := tracetest.Random(rt, anyShape)
		options, naive := filtertest.Random(rt, 1)
		got, want := w.read(render(t, analysisOf(t, options, logs...), timeline.Standard())), keptItems(logs, naive)
		if !maps.Equal(countEach(got.Items), countEach(want)) || len(got.Previews) > 0 {
			rt.Fatalf("the page holds\n%+v\nwant\n%+v", got, want)
		}
	})
}

func TestFiguresAgreeWithJSON(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		options, _ := filtertest.Random(rt, 1)
		options.Top = rapid.IntRange(0, 3).Draw(rt, "top")
		a := analysisOf(t, options, tracetest.Random(rt, anyShape)...)
		report, err := a.Report(t.Context(), 0)
		if err != nil {
			rt.Fatal(err)
		}
		var page struct {
			Functions int
			Sites     []model.Figures
		}
		if err := json.Unmarshal(embedded(render(t, a, timeline.Standard()), "model"), &page); err != nil {
			rt.Fatal(err)
		}
		if !slices.EqualFunc(page.Sites[:page.Functions], report.Functions, func(got model.Figures, want model.Function) bool { return got == want.Figures }) {
			rt.Fatalf("the page has %+v, and the report %+v", page, report.Functions)
		}
	})
}

func smallBudget() timeline.Budget {
	budget := timeline.Standard()
	budget.Whole, budget.Longest, budget.PerFunction, budget.Callers = 1000, 200, 300, 1000
	budget.Previews, budget.OwnPreviews = 2000, 3
	return budget
}

func TestThinningLosesNoCall(t *testing.T) {
	w := open(t, smallLog())
	rapid.Check(t, func(rt *rapid.T) {
		logs, budget := tracetest.Random(rt, anyShape), timeline.Standard()
		budget.Whole = 0
		for _, limit := range []*int{&budget.Longest, &budget.PerFunction, &budget.Callers, &budget.OwnPreviews} {
			*limit = rapid.IntRange(0, 8).Draw(rt, "limit")
		}
		got := w.read(render(t, analysisOf(t, views.Options{}, logs...), budget))
		left, calls := countEach(keptItems(logs, tracetest.Filter{})), 0
		for _, it := range got.Items {
			if left[it]--; left[it] < 0 {
				rt.Fatalf("%+v is not in the log", it)
			}
			if !it.Kind.IsNote() {
				calls++
			}
		}
		want := map[string]sum{}
		for it, n := range left {
			if n > 0 {
				want[it.Name] = sum{want[it.Name].Calls + int64(n), want[it.Name].Time + int64(n)*(it.End-it.Start)}
			}
		}
		if !maps.Equal(got.Previews, want) {
			rt.Fatalf("the previews hold %v, and the calls that were not kept are %v", got.Previews, want)
		}
		if most := budget.Longest + budget.PerFunction + budget.Callers + len(tracetest.Sites()); calls > most {
			rt.Fatalf("%d calls were kept, on a budget of %d", calls, most)
		}
	})
}

func TestThinningKeepsLongAndRareCalls(t *testing.T) {
	log := wideLog(5000)
	log.Go(9000, 1).Enter(20*ms, "web.Handle").Call(20*ms+5, 20*ms+6, "web.rare").Exit(20*ms + 10)
	w := show(t, render(t, analysisOf(t, views.Options{}, log), smallBudget()))
	w.screenshot("thinned")
	w.want("#limits", "of 15,003 calls one by one", "The others are previews")
	threshold, err := time.ParseDuration(regexp.MustCompile(`measured (\S+)`).FindStringSubmatch(w.text("#limits"))[1])
	if err != nil {
		t.Fatal(err)
	}
	kept := countEach(eval[contents](w, readContents, trace.Return, trace.Message, "model", w.events()).Items)
	long := 0
	for _, it := range keptItems([]trace.Log{log}, tracetest.Filter{}) {
		if it.Duration >= int64(threshold) {
			long++
		}
		if (it.Duration >= int64(threshold) || it.Goroutine == 9000) && kept[it] == 0 {
			t.Errorf("%+v was not kept", it)
		}
	}
	if long < 50 {
		t.Errorf("only %d calls reach the threshold of %v", long, threshold)
	}
	w.Press("/")
	w.Type("Render")
	w.want("#matches", "more in previews")
}

func (w window) events() string { return eval[string](w, `byId('events').textContent`) }

// The command that a thinned page offers must give every call of the range in view.
func TestOfferedRangeHasFullDetail(t *testing.T) {
	log := smallLog()
	log.Info.Path = "my  logs/it's.log"
	options := views.Options{Raw: true, Filter: calls.Filter{Depth: 3}}
	w := show(t, render(t, analysisOf(t, options, log), smallBudget()))
	w.want("#detail", "About 4,000 calls are in view")
	w.Eval(`view.setRange(50_000_400, 51_000_700); timeline.draw()`, nil)
	w.Hover(w.at(1, 2, 50_507_000))
	w.want("#tooltip", "chart.Clip", "only a preview")
	words, err := shellquote.Split(eval[string](w, `getSelection().selectAllChildren(byId('detail-command')), String(getSelection())`))
	want := []string{"instrument", "report", "-from", "50.00ms", "-to", "51.01ms", "-o", "detail.html", "-depth", "3", "-raw", log.Info.Path}
	if err != nil || !slices.Equal(words, want) {
		t.Fatalf("the command is %q (%v), want %q", words, err, want)
	}

	options.From, options.To = 50*ms, 51_010*us
	w = show(t, render(t, analysisOf(t, options, log), smallBudget()))
	if start, end := w.inView(); start != 50*ms || end != 51_010*us || w.text("#limits")+w.text("#detail") != "" {
		t.Errorf("the detailed page shows %v to %v, and says %q", start, end, w.text("#limits"))
	}
}

func TestLimitsOnPreviewsAndMarks(t *testing.T) {
	log := deepLog(2000)
	g := log.Go(2, 1).Enter(0, "chat.often")
	for i := range int64(1000) {
		key := trace.Note{Text: fmt.Sprint("key ", i)}
		g.Message(i*us, "again").Note(i*us, trace.Send, key).Note(i*us+1, trace.Receive, key)
	}
	g.Enter(2*ms, "chat.once").Message(2*ms, "only now").Exit(2 * ms).Exit(3 * ms)
	budget := smallBudget()
	budget.Messages, budget.ArrowEnds, budget.Callers = 101, 200, 0
	w := show(t, render(t, analysisOf(t, views.Options{}, log), budget))
	w.want("#limits", "nested too deep", "101 of 1,001 messages", "of 2,000 ends of arrows")
	items := eval[contents](w, readContents, trace.Return, trace.Message, "model", w.events()).Items
	last := slices.MaxFunc(slices.DeleteFunc(slices.Clone(items), func(it item) bool { return it.Text != "again" }),
		func(a, b item) int { return cmp.Compare(a.Start, b.Start) })
	if last.Start < 980*us || !slices.ContainsFunc(items, func(it item) bool { return it.Text == "only now" }) {
		t.Errorf("the frequent message stops at %d, or the rare one is gone", last.Start)
	}
	if counts := eval[[2]int](w, `[model.timeline.arrowEnds.kept, run.handoffs.tail.length]`); counts[1] < 50 || counts[0] != 2*counts[1] {
		t.Errorf("%d ends make %d arrows", counts[0], counts[1])
	}
}
