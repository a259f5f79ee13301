package html

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

var viewerEvents = flag.Int("viewer-events", 500_000_000, "the size of the viewer's log, at four bytes an event")

// moves times zooms and pans, each until its picture is drawn: down from the whole run to some
// microseconds and up again, at three places. Reading a pixel makes the browser finish drawing.
const moves = `(async () => {
	const times = [], copy = new OffscreenCanvas(1, 1).getContext('2d', {willReadFrequently: true});
	const time = async move => {
		await new Promise(requestAnimationFrame);
		const start = performance.now();
		move();
		await feed.settle();
		timeline.draw();
		copy.drawImage(byId('tracks'), 0, 0);
		copy.getImageData(0, 0, 1, 1);
		if (!feed.current) throw Error(byId('trouble').textContent);
		times.push(performance.now() - start);
	};
	for (const place of [0.2, 0.5, 0.7]) {
		while (view.end - view.start > 5000) {
			await time(() => view.zoom(0.5, view.gutter + place * view.plotWidth));
			await time(() => view.pan((times.length % 4 < 2 ? 1 : -1) * view.plotWidth, 0));
		}
		while (!view.fits) await time(() => view.zoom(8));
	}
	return times;
})()`

// Targets, on a log of 2 GB: the first picture within 3 s of the command's start; zooms and pans
// within 200 ms at the 95th percentile, once the log has been read; under 500 MB in the server and in the page.
func BenchmarkTargetViewer(b *testing.B) {
	needBrowser(b)
	dir := buildExample(b, "load", "load", "-select", "load.sel", "-select", "busy.sel")
	runIn(b, dir, "./load", "-env:INSTRUMENT_LOG=run", "-env:INSTRUMENT_LIMIT=4GB", "-events", strconv.Itoa(*viewerEvents))
	open(b, smallLog()) // the browser's own start is not the page's
	for b.Loop() {
		began := time.Now()
		address, pid := start(b, dir, command(b), "view", "-open=false", ".")
		w := visit(b, address+"#tab=timeline")
		w.await(`run.calls.start.length + run.previews.start.length > 0`)
		first := time.Since(began).Seconds()
		w.screenshot("viewer-first")
		if eval[bool](w, `Boolean(model.draft)`) {
			w.AwaitReload(func() {})
			w.Eval(`ready`, nil)
		}
		tables := time.Since(began).Seconds()
		for eval[bool](w, `Boolean(model.partial)`) {
			time.Sleep(time.Second / 2)
		}
		read := time.Since(began).Seconds()
		w.screenshot("viewer-whole")
		times := slices.Sorted(slices.Values(eval[[]float64](w, "%s", moves)))
		p95, server, page := times[len(times)*95/100], peakMB(pid), 0.0
		for _, renderer := range w.Renderers() {
			page = max(page, peakMB(renderer))
		}
		if server == 0 || page == 0 {
			b.Fatal("the memory of a process cannot be read")
		}
		for unit, value := range map[string]float64{
			"first-picture-s": first, "first-picture/target": first / 3, "tables-s": tables, "all-tabs-s": read,
			"median-move-ms": times[len(times)/2], "p95-move-ms": p95, "p95-move/target": p95 / 200,
			"server-MB": server, "page-MB": page, "memory/target": max(server, page) / 500,
		} {
			b.ReportMetric(value, unit)
		}
	}
}

func peakMB(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes float64
	_, _ = fmt.Sscan(rest, &kilobytes)
	return kilobytes / 1024
}
