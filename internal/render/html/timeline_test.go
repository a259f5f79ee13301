package html

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
	"github.com/instrument/instrument/internal/render/html/internal/browser"
)

func (w window) want(selector string, parts ...string) {
	w.t.Helper()
	text := w.text(selector)
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.t.Errorf("%s says %q, which lacks %q", selector, text, part)
		}
	}
}

func count(pixels []string, color string) int {
	return len(slices.DeleteFunc(slices.Clone(pixels), func(pixel string) bool { return pixel != color }))
}

func TestBarsAndHover(t *testing.T) {
	w := open(t, smallLog())
	w.screenshot("small")
	for name, pixels := range map[string][]string{
		"main.main": w.column(1, 0, 90*ms), "store.Load": w.column(1, 1, 27*ms), "os.ReadFile": w.column(1, 2, 27*ms),
		"store.Save": w.column(18, 1, 65*ms),
	} {
		if count(pixels, w.colorOf(name)) != len(pixels) {
			t.Errorf("%s is %s in the legend, but its bar is %v", name, w.colorOf(name), pixels)
		}
	}
	if got := w.colorOf("query users"); got != "#1b9e77" {
		t.Errorf("the category that was defined mid-run is %s, not the colour that it was given", got)
	}

	w.Hover(w.at(1, 1, 10*ms))
	w.want("#tooltip", "store.Load", "Duration 29.0ms", "Self 4.00ms", "store (ann)", "store/store.go:30", "+1.00ms cache is cold")
	w.Hover(w.at(1, 1, 90*ms))
	w.want("#tooltip", "chart.Draw", "A panic unwound it")
	w.Hover(w.at(19, 0, 90*ms))
	w.want("#tooltip", "had not returned")
	mark := w.at(1, 1, 2*ms)
	w.Hover(browser.Point{X: mark.X, Y: mark.Y - 7})
	w.want("#tooltip", "Time 2.000000ms", "cache is cold")
	if w.Hover(w.at(1, 2, 90*ms)); w.text("#tooltip") != "" {
		t.Errorf("over nothing, the tooltip says %q", w.text("#tooltip"))
	}
	w.ClickAt(w.at(18, 0, 40*ms), 1)
	w.want("#selection", "store.Work", "goroutine 18", "received job 1")
}

// In RTL text, which counts milliseconds, neighbours often share a time stamp.
func TestMessagesStayWithTheirCall(t *testing.T) {
	log := tracetest.NewLog(7)
	log.Go(1, 0).Enter(0, "p.f").Message(ms, "first").Exit(ms).Enter(ms, "p.f").Message(ms, "second").Exit(2 * ms)
	w := open(t, log)
	for time, want := range map[int64]string{ms / 2: "+1.00ms first", ms + ms/2: "+0ns second"} {
		if w.Hover(w.at(1, 0, time)); w.text("#tooltip ul") != want {
			t.Errorf("the messages are %q, want %q", w.text("#tooltip ul"), want)
		}
	}
}

func TestPreviewsShowShares(t *testing.T) {
	w := open(t, smallLog())
	pixels := w.column(1, 2, 50*ms)
	for name, share := range map[string]float64{"chart.Scale": 0.6, "chart.Clip": 0.2} {
		if got, want := float64(count(pixels, w.colorOf(name))), share*float64(len(pixels)); math.Abs(got-want) > 1 {
			t.Errorf("the band of %s is %v pixels tall, want %v", name, got, want)
		}
	}
	w.Hover(w.at(1, 2, 50*ms))
	w.want("#tooltip", "calls in", "chart.Scale", "chart.Clip", "Zoom in")

	w.Eval(`view.setRange(50e6, 50.02e6); timeline.draw()`, nil)
	if pixels := w.column(1, 2, 50*ms+7900); count(pixels, w.colorOf("chart.Clip")) != len(pixels) {
		t.Errorf("zoomed in, a call of chart.Clip is %v", pixels)
	}
}

func TestZoomAndPan(t *testing.T) {
	w := open(t, smallLog())
	wholeStart, wholeEnd := w.inView()
	wantRange := func(action string, wantStart, wantEnd float64) {
		t.Helper()
		if start, end := w.inView(); math.Abs(start-wantStart) > (end-start)/200 || math.Abs(end-wantEnd) > (end-start)/200 {
			t.Errorf("after %s the view is %.0f to %.0f, want %.0f to %.0f", action, start, end, wantStart, wantEnd)
		}
	}

	pointer := w.at(1, 0, 25*ms)
	w.Wheel(pointer, -200)
	start, end := w.inView()
	if moved := w.at(1, 0, 25*ms).X - pointer.X; end-start > 70*ms || math.Abs(moved) > 1 {
		t.Errorf("the wheel left %.0f ns in view, and moved what was under the pointer by %.1f", end-start, moved)
	}
	w.Drag(w.at(1, 0, 40*ms), w.at(1, 0, 30*ms))
	wantRange("a drag", start+10*ms, end+10*ms)
	w.Press("0")
	wantRange("0", wholeStart, wholeEnd)

	w.Press("w", "+")
	start, end = w.inView()
	if math.Abs((end-start)/(wholeEnd-wholeStart)-4.0/9) > 0.001 {
		t.Errorf("two keys zoomed to %.0f ns", end-start)
	}
	w.Press("d", "ArrowRight", "a")
	wantRange("panning keys", start+(end-start)/8, end+(end-start)/8)
	w.Press("s", "s", "-")
	wantRange("zooming out past the run", wholeStart, wholeEnd)

	w.ClickAt(w.at(18, 1, 50*ms), 2)
	wantRange("a double click", 45*ms, 67*ms)
	ruler := w.at(1, 0, 0).Y - 25
	w.Drag(browser.Point{X: w.at(1, 0, 60*ms).X, Y: ruler}, browser.Point{X: w.at(1, 0, 50*ms).X, Y: ruler})
	wantRange("a drag along the ruler", 50*ms, 60*ms)
	w.Click("#fit", "")
	wantRange("Fit", wholeStart, wholeEnd)

	w.Press(slices.Repeat([]string{"w"}, 50)...)
	if start, end := w.inView(); math.Round(end-start) != 20 {
		t.Errorf("zooming in stops at %v ns", end-start)
	}
}

func TestLegend(t *testing.T) {
	w := open(t, smallLog())
	const rows = "#legend-rows tr"
	wantFirst := func(cells ...string) {
		t.Helper()
		if got := w.rows(rows)[0][1:5]; !slices.Equal(got, cells) {
			t.Errorf("the legend begins with %q, want %q", got, cells)
		}
	}
	// 202 ms were traced: 100 on the main goroutine, and 36 and 66 on the others.
	wantFirst("store.Work", "2", "50.5%", "40.6%")
	w.Click("#legend th", "count")
	wantFirst("chart.Scale", "2,001", "6.0%", "6.0%")
	w.Click("#legend th", "name")
	w.Click("#legend th", "name")
	wantFirst("store.Work", "2", "50.5%", "40.6%")

	w.Click(`[aria-label="Show store.Load"]`, "")
	if pixels := w.column(1, 1, 27*ms); count(pixels, "#ffffff") != len(pixels) {
		t.Errorf("a hidden category is drawn as %v", pixels)
	}
	w.Click(`[aria-label="Show chart.Scale"]`, "")
	if pixels := w.column(1, 2, 50*ms); count(pixels, w.colorOf("chart.Scale")) > 0 || count(pixels, w.colorOf("chart.Clip")) == 0 {
		t.Errorf("with chart.Scale hidden, a preview is %v", pixels)
	}
	w.Click("#show-all", "")
	w.Eval(`(input => { input.value = '#123456'; input.dispatchEvent(new Event('input')); })(document.querySelector('[aria-label="Colour of store.Load"]'))`, nil)
	if pixels := w.column(1, 1, 27*ms); count(pixels, "#123456") != len(pixels) {
		t.Errorf("shown again and recoloured, it is %v", pixels)
	}

	// Save runs inside Work, and must not be counted twice.
	w.Click("#group-by button", "Project")
	wantFirst("store", "5", "68.8%", "56.4%")
	if load, save := w.column(1, 1, 27*ms)[0], w.column(18, 1, 65*ms)[0]; load != w.colorOf("store") || save != load {
		t.Errorf("the project is %s, and its bars %s and %s", w.colorOf("store"), load, save)
	}
	w.Click("#group-by button", "Author")
	if got := w.rows(rows); len(got) != 3 || !slices.Equal(got[1][1:5], []string{"bob", "1", "4.0%", "4.0%"}) {
		t.Errorf("by author the legend is %q", got)
	}
}

func TestSearch(t *testing.T) {
	w := open(t, smallLog())
	w.Press("/")
	w.Type("BLINK")
	w.want("#matches", "3 matches")
	for i, want := range []string{"no blink here", "Duration 3ns", "Duration 0ns", "no blink here"} {
		w.Press("Enter")
		w.want("#selection", want)
		w.want("#matches", []string{"1", "2", "3"}[i%3]+" of 3")
	}
	w.Press("Shift+Enter", "Shift+Enter")
	w.want("#matches", "2 of 3")
	if left, right := w.at(1, 2, 61*ms), w.at(1, 2, 61*ms+3); right.X-left.X < 20 || left.X < 184 || right.X > 1000 {
		t.Errorf("the call of 3 ns is drawn from %.0f to %.0f", left.X, right.X)
	}

	w.Click(`[aria-label="Search chart.blink"]`, "")
	w.want("#matches", "1 match")
	w.Click(`[aria-label="Show store.Work"]`, "")
	w.want("#matches", "No matches")
}

func TestArrows(t *testing.T) {
	w := open(t, smallLog())
	const ends = `arrows.%s().map(pair => pair.flatMap(end => [run.tracks.id[end.track], end.level, end.start / 1e6]))`
	if got := eval[[][6]int](w, ends, "starts"); !slices.Equal(got, [][6]int{{1, 0, 32, 18, 0, 32}, {1, 0, 34, 19, 0, 34}}) {
		t.Errorf("the arrows of creation are %v", got)
	}
	if got := eval[[][6]int](w, ends, "handoffs"); !slices.Equal(got, [][6]int{{1, 1, 35, 18, 0, 45}}) {
		t.Errorf("the flows are %v", got)
	}
	const picture = `byId('tracks').toDataURL()`
	with := eval[string](w, picture)
	if w.Click("#arrows", ""); eval[string](w, picture) == with {
		t.Error("the canvas is the same without arrows")
	}
}

func TestNoArrowToGoroutineOlderThanTheLog(t *testing.T) {
	log := tracetest.NewLog(7)
	log.Go(1, 0).Call(0, 100, "main.main")
	log.Go(2, 1).Open(0, trace.Resume, log.Site("main.old")).Exit(50)
	log.Go(3, 1).Call(20, 50, "main.new")
	w := open(t, log)
	if got := eval[[]int](w, `arrows.starts().map(([, head]) => run.tracks.id[head.track])`); !slices.Equal(got, []int{3}) {
		t.Errorf("arrows lead to goroutines %v", got)
	}
	w.Hover(w.at(2, 0, 30))
	w.want("#tooltip", "It began earlier")
}

func TestArrowsOfOneKey(t *testing.T) {
	log := tracetest.NewLog(7)
	key := trace.Note{Text: "job"}
	log.Go(1, 0).Note(10, trace.Send, key).Note(20, trace.Send, key)
	log.Go(2, 1).Note(5, trace.Receive, key).Note(40, trace.Receive, key)
	log.Go(3, 1).Note(30, trace.Receive, key).Note(50, trace.Receive, key)
	other := tracetest.NewLog(8)
	other.Go(1, 0).Note(25, trace.Receive, key)
	got := eval[[][2]int](open(t, log, other), `arrows.handoffs().map(pair => pair.map(end => end.start))`)
	if want := [][2]int{{10, 30}, {20, 40}}; !slices.Equal(got, want) {
		t.Errorf("the arrows are %v, want %v", got, want)
	}
}

func TestWideRun(t *testing.T) {
	w := open(t, wideLog(3000))
	w.screenshot("wide")
	tracks := func() int { return eval[int](w, `view.slots.length`) }
	if tracks() != 2 || count(w.column(100, 1, 50*ms), w.colorOf("store.Query")) == 0 {
		t.Errorf("there are %d tracks, and the group's second row is %v", tracks(), w.column(100, 1, 50*ms))
	}
	heading := browser.Point{X: 60, Y: w.at(100, 0, 0).Y}
	w.Hover(heading)
	w.want("#tooltip", "3,000 goroutines", "app/main.go:20")
	if w.ClickAt(heading, 1); tracks() != 3002 {
		t.Errorf("expanded, there are %d tracks", tracks())
	}
	w.Wheel(heading, 300)
	if top, bar := eval[int](w, `state.top`), eval[int](w, `byId('scroll').scrollTop`); top != 300 || bar != 300 {
		t.Errorf("the wheel scrolled the lanes by %d, and their bar by %d", top, bar)
	}

	w.Click("nav button", "Functions")
	w.Click("#function-rows button", "")
	w.screenshot("wide-zoomed")
	if w.want("#selection", "web.Handle"); tracks() > 250 {
		t.Errorf("zoomed to one request, there are still %d tracks", tracks())
	}
	at := eval[[2]int64](w, `(({track, start, end}) => [run.tracks.id[track], Math.round((start + end) / 2)])(run.place(choice.selected))`)
	w.Hover(w.at(int(at[0]), 1, at[1]))
	w.want("#tooltip", "store.Query")
}

func TestDeepRun(t *testing.T) {
	w := open(t, deepLog(20_000))
	w.screenshot("deep")
	if height := eval[int](w, `view.bottom`); height > 600 {
		t.Errorf("the lane is %d pixels tall before it is unfolded", height)
	}
	w.Press("/")
	w.Type("leaf")
	w.Press("Enter")
	w.screenshot("deep-leaf")
	w.Hover(w.at(1, 20_000, 220*ms))
	w.want("#tooltip", "parser.leaf", "40.0ms")
	w.ClickAt(browser.Point{X: 60, Y: 400}, 1)
	if top := eval[int](w, `state.top`); top != 0 {
		t.Errorf("folded again, the lane is scrolled by %d", top)
	}
	w.Click("nav button", "Flame graph")
	w.want("#flames", "parser.expression 340ms")
	w.want("#flame-panel .note", "deeper than 512 levels")
}

func TestThemes(t *testing.T) {
	w := open(t, smallLog())
	paper := func() string { return w.column(1, 2, 90*ms)[0] }
	light := paper()
	w.Prefer("dark")
	w.screenshot("dark")
	dark := paper()
	w.Click("#theme", "")
	if light != "#ffffff" || dark > "#300000" || paper() != light {
		t.Errorf("the canvas is %s when light, %s when dark, and %s when switched back", light, dark, paper())
	}
}

func TestSmallSharpWindow(t *testing.T) {
	w := open(t, smallLog())
	w.Resize(600, 800, 2)
	w.screenshot("narrow")
	w.Settle()
	if !eval[bool](w, `byId('tracks').width === 1200 && document.documentElement.scrollWidth === 600`) {
		t.Error("the canvas does not fill the window at its full resolution")
	}
	w.Hover(w.at(1, 1, 20*ms))
	w.want("#tooltip", "store.Load")
}
