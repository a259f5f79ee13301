package html

import (
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/timeline"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/need"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/render/html/internal/browser"
)

// smoke returns the chosen call's details, whether the canvas has its colour, and the text of every tab.
const smoke = `
	const errors = [], byId = id => document.getElementById(id);
	window.addEventListener('error', event => errors.push(event.message));
	await (window.wrappedJSObject ?? window).ready;
	if (document.querySelector('.failure')) return document.querySelector('.failure').innerText;
	const canvas = byId('tracks'), pixels = canvas.getContext('2d').getImageData(canvas.width / 2, 0, 1, canvas.height).data;
	const color = byId('selected').querySelector('.swatch').style.backgroundColor;
	const drawn = Array.from({length: canvas.height}, (_, y) => 'rgb(' + [0, 1, 2].map(i => pixels[4 * y + i]).join(', ') + ')').includes(color);
	const seen = [byId('selected').innerText, 'drawn: ' + drawn];
	seen.push('sorted: ' + document.querySelector('#function-headings [aria-sort]')?.textContent);
	for (const tab of document.querySelectorAll('nav button')) {
		tab.click();
		seen.push(tab.textContent + ': ' + document.querySelector('main > section:not([hidden])').innerText);
	}
	location.hash = 'tab=flame&weight=samples&q=hot$|none';
	while (!document.querySelector('#flames .match')) await new Promise(wake => setTimeout(wake, 20));
	seen.push('sampled: ' + document.querySelector('#flames .match').innerText);
	return [...seen, 'errors: [' + errors + ']'].join(' ').replace(/\s+/g, ' ');`

func TestFirefox(t *testing.T) {
	if testing.Short() {
		t.Skip("starts Firefox")
	}
	program, err := exec.LookPath("firefox-esr")
	if err != nil {
		need.Missing(t, err)
	}
	log := smallLog()
	log.Sample(0, 2, trace.Location{Function: "chart.hot", File: "chart/hot.go", Line: 4})
	file := filepath.Join(t.TempDir(), "page.html")
	if err := os.WriteFile(file, render(t, analysisOf(t, views.Options{}, log), timeline.Standard()), 0o600); err != nil {
		t.Fatal(err)
	}
	served := serve(t, ViewerOptions{Open: func(bool) (*engine.Analysis, error) { return analysisOf(t, views.Options{}, log), nil }})
	awaitFigures(t, served)
	firefox := browser.StartFirefox(t, program)
	for _, address := range []string{(&url.URL{Scheme: "file", Path: file}).String(), served} {
		firefox.Visit(address + "#from=50006000&to=50008000&call=0_1_2_50006000_50008000&sort=functions:2_-1")
		seen := firefox.Eval(smoke)
		for _, want := range []string{"chart.Clip Duration 2.00µs", "drawn: true", "all calls 202ms", "12 functions", "sorted: calls", "sampled: chart.hot 20.0ms", "test_7.log", "errors: []"} {
			if !strings.Contains(seen, want) {
				t.Errorf("%s lacks %q:\n%s", address, want, seen)
			}
		}
	}
}
