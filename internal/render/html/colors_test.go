package html

import (
	"bytes"
	"fmt"
	"image/color"
	"image/png"
	"math"
	"testing"

	"github.com/instrument/instrument/internal/read/tracetest"
)

// lab converts sRGB to CIELAB, in which a distance of about 2 can just be seen.
func lab(c color.Color) [3]float64 {
	linear := func(v uint32) float64 {
		if x := float64(v) / 0xffff; x > 0.04045 {
			return math.Pow((x+0.055)/1.055, 2.4)
		}
		return float64(v) / 0xffff / 12.92
	}
	curve := func(v float64) float64 {
		if v > 0.008856 {
			return math.Cbrt(v)
		}
		return 7.787*v + 16.0/116
	}
	red, green, blue, _ := c.RGBA()
	r, g, b := linear(red), linear(green), linear(blue)
	x, y, z := curve((0.4124*r+0.3576*g+0.1805*b)/0.9505), curve(0.2126*r+0.7152*g+0.0722*b), curve((0.0193*r+0.1192*g+0.9505*b)/1.089)
	return [3]float64{116*y - 16, 500 * (x - y), 200 * (y - z)}
}

func TestColorBlindTellCostliestApart(t *testing.T) {
	const functions, least = 12, 10
	log := tracetest.NewLog(7)
	g := log.Go(1, 0)
	for i := range int64(functions) {
		g.Call(i*ms, (i+1)*ms-i, fmt.Sprint("p.f", i))
	}
	w := open(t, log)
	for _, deficiency := range []string{"none", "protanopia", "deuteranopia", "tritanopia"} {
		w.Simulate(deficiency)
		picture, err := png.Decode(bytes.NewReader(w.Screenshot()))
		if err != nil {
			t.Fatal(err)
		}
		var seen [][3]float64
		for i := range int64(functions) {
			at := w.at(1, 0, i*ms+ms/2)
			this := lab(picture.At(int(at.X), int(at.Y)+7))
			for j, other := range seen {
				if distance := math.Hypot(this[0]-other[0], math.Hypot(this[1]-other[1], this[2]-other[2])); distance < least {
					t.Errorf("with %s, colours %d and %d are only %.1f apart", deficiency, j, i, distance)
				}
			}
			seen = append(seen, this)
		}
	}
}
