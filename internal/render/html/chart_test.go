package html

import (
	"bytes"
	"flag"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

var update = flag.Bool("update", false, "rewrite docs/timeline.png")

// TestChartExample goes the user's whole way: from a program's source to its page in a browser.
func TestChartExample(t *testing.T) {
	needBrowser(t)
	example := buildExample(t, "chart", "greenhouse", "-select", "chart.sel")
	runIn(t, example, "./greenhouse", "-env:INSTRUMENT_LOG=run")
	runIn(t, example, command(t), "report", ".", "-o", "run.html")
	page, err := os.ReadFile(filepath.Join(example, "run.html"))
	if err != nil {
		t.Fatal(err)
	}

	w := show(t, page)
	w.Resize(1280, 700, 1.5)
	w.want("nav", "Findings Timeline Flame graph Functions", "Advice")
	w.Click("nav button", "Timeline")
	if colors := eval[[]string](w, `categories.all.map(category => category.color)`); len(slices.Compact(slices.Sorted(slices.Values(colors)))) != len(colors) {
		t.Errorf("some functions have the same colour: %v", colors)
	}
	w.Press("/")
	w.Type("store.(*DB).Query")
	w.want("#matches", "3 matches")
	w.Press("Enter", "Enter")
	w.want("#selection", "store (@data-team)", "store/store.go:", `sensor="bench"`, "cache miss", "rows=")
	if arrows := eval[int](w, `view.fit(), arrows.starts().length`); arrows != 3 {
		t.Errorf("%d arrows lead to the three goroutines that lay out series", arrows)
	}
	if *update {
		w.Eval(`state.query = ''; byId('query').blur(); matches.update()`, nil)
		if err := os.WriteFile("../../../docs/timeline.png", shrink(t, w.Screenshot()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// shrink keeps a picture's 256 commonest colours, which makes its file a third of the size.
func shrink(t *testing.T, data []byte) []byte {
	picture, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	bounds, uses := picture.Bounds(), map[color.Color]int{}
	for i := range bounds.Dx() * bounds.Dy() {
		uses[picture.At(i%bounds.Dx(), i/bounds.Dx())]++
	}
	colors := slices.SortedFunc(maps.Keys(uses), func(a, b color.Color) int { return uses[b] - uses[a] })
	small := image.NewPaletted(bounds, colors[:min(256, len(colors))])
	draw.Draw(small, bounds, picture, image.Point{}, draw.Src)
	var out bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&out, small); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}
