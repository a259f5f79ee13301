package chart

import (
	"bytes"
	"fmt"
	"html"
	"io"
)

var palette = []string{"#d95f02", "#1b9e77", "#7570b3"}

// Render returns the chart as an SVG document.
func (c *Chart) Render() []byte {
	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif">`, width, height)
	fmt.Fprintf(&svg, `<text x="%d" y="%d">%s</text>`, margin, margin/2, html.EscapeString(c.title))
	RenderGrid(&svg, c.y)
	for i, l := range c.lines {
		drawLine(&svg, l, palette[i%len(palette)])
	}
	drawLegend(&svg, c.lines)
	svg.WriteString("</svg>\n")
	return svg.Bytes()
}

// RenderGrid draws a labelled rule at each tick of an axis.
func RenderGrid(w io.Writer, axis *Axis) {
	fmt.Fprintf(w, `<g><desc>%s</desc>`, axis)
	for _, tick := range axis.Ticks() {
		y := axis.Scale(tick)
		fmt.Fprintf(w, `<path d="M%d %dH%d" stroke="#ddd"/><text x="12" y="%d">%d</text>`, margin, y, width-margin, y+5, tick/100)
	}
	fmt.Fprint(w, `</g>`)
}

func drawLine(w io.Writer, l line, color string) {
	fmt.Fprintf(w, `<polyline fill="none" stroke="%s" stroke-width="2" points="`, color)
	for _, p := range l.points {
		fmt.Fprintf(w, "%d,%d ", p.x, p.y)
	}
	fmt.Fprint(w, `"/>`)
}

func drawLegend(w io.Writer, lines []line) {
	for i, l := range lines {
		fmt.Fprintf(w, `<text x="%d" y="%d" fill="%s">%s</text>`,
			margin+80*i, height-margin/3, palette[i%len(palette)], html.EscapeString(l.name))
	}
}
