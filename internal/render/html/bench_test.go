package html

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/instrument/instrument/internal/analysis/timeline"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/trace"
)

// The targets are 15 MB, 2 s until the first drawing, and 50 ms for a redraw.
func BenchmarkTargetMillionCalls(b *testing.B) {
	b.Run("8goroutines", func(b *testing.B) { benchmarkPage(b, newBusyLog(1_000_000), 15e6, true) })
	b.Run("333333goroutines", func(b *testing.B) { benchmarkPage(b, wideLog(333_333), 15e6, true) })
}

// The target is 25 MB.
func BenchmarkTargetFiftyMillionCalls(b *testing.B) {
	benchmarkPage(b, newBusyLog(50_000_000), 25e6, false)
}

// redraws times frames of the whole run, which cost most, and then of a zoom into it.
// Reading a pixel back makes the browser finish the drawing that it has queued.
const redraws = `(async () => {
	const times = [], copy = new OffscreenCanvas(1, 1).getContext('2d', {willReadFrequently: true});
	for (let frame = 0; frame < 40; frame++) {
		await new Promise(requestAnimationFrame);
		const start = performance.now();
		view.zoom(frame < 20 ? 0.999 : 0.6);
		timeline.draw();
		copy.drawImage(byId('tracks'), 0, 0);
		copy.getImageData(0, 0, 1, 1);
		times.push(performance.now() - start);
	}
	return times;
})()`

// benchmarkPage reports each figure, and its ratio to the target, which should stay below 1.
func benchmarkPage(b *testing.B, log trace.Log, maxSize float64, whole bool) {
	needBrowser(b)
	open(b, smallLog()) // the browser's own start is not the page's
	var page []byte
	for b.Loop() {
		page = render(b, analysisOf(b, views.Options{}, log), timeline.Standard())
	}
	start := time.Now()
	w := show(b, page)
	first := time.Since(start)
	if limits := w.text("#limits"); strings.Contains(limits, "calls one by one") == whole {
		b.Fatalf("whole is %v, but the page says %q", whole, limits)
	}
	w.screenshot(strings.ReplaceAll(b.Name(), "/", "-"))
	times := eval[[]float64](w, "%s", redraws)
	redraw := slices.Sorted(slices.Values(times[:20]))[10]

	b.ReportMetric(float64(len(page))/1e6, "MB")
	b.ReportMetric(float64(len(page))/maxSize, "size/target")
	b.ReportMetric(first.Seconds()*1000, "first-draw-ms")
	b.ReportMetric(first.Seconds()/2, "first-draw/target")
	b.ReportMetric(redraw, "redraw-ms")
	b.ReportMetric(slices.Max(times), "worst-redraw-ms")
	b.ReportMetric(redraw/50, "redraw/target")
}
