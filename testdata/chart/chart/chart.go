// Package chart draws line charts as SVG.
package chart

import (
	"fmt"
	"slices"
	"sync"
)

// The size of a chart, and of the space around its plot, in pixels.
const width, height, margin = 720, 360, 48

// A Series is values at even intervals, in hundredths. It must not be empty.
type Series struct {
	Name   string
	Values []int
}

// A Chart is series that have been laid out.
type Chart struct {
	title string
	y     *Axis
	lines []line
}

type line struct {
	name   string
	points []point
}

type point struct{ x, y int }

// BuildChart lays out each series on a goroutine of its own.
func BuildChart(title string, series []Series) *Chart {
	c := &Chart{title: title, y: NewAxis(series), lines: make([]line, len(series))}
	var workers sync.WaitGroup
	for i, s := range series {
		i, s := i, s // the example builds with Go 1.21, where iterations share these
		workers.Add(1)
		go func() {
			defer workers.Done()
			c.lines[i] = layOut(s, c.y)
		}()
	}
	workers.Wait()
	return c
}

func (c *Chart) String() string {
	points := 0
	for _, l := range c.lines {
		points += len(l.points)
	}
	return fmt.Sprintf("%s, %d lines through %d points", c.title, len(c.lines), points)
}

// layOut turns a series into the few points that keep its shape.
func layOut(s Series, y *Axis) line {
	const radius, tolerance = 30, 100
	points := simplify(smooth(s.Values, radius), tolerance)
	for i, p := range points {
		points[i] = point{margin + p.x*(width-2*margin)/len(s.Values), y.Scale(p.y)}
	}
	return line{s.Name, points}
}

// smooth replaces each value by the mean of those around it.
func smooth(values []int, radius int) []point {
	points := make([]point, len(values))
	for i := range values {
		window := values[max(0, i-radius):min(len(values), i+radius+1)]
		sum := 0
		for _, v := range window {
			sum += v
		}
		points[i] = point{i, sum / len(window)}
	}
	return points
}

// simplify keeps the point furthest from the straight line between the ends,
// and then does the same on each side of it.
func simplify(points []point, tolerance int) []point {
	first, last := points[0], points[len(points)-1]
	furthest, distance := 0, 0
	for i, p := range points {
		d := p.y - first.y - (last.y-first.y)*(p.x-first.x)/max(1, last.x-first.x)
		if d = max(d, -d); d > distance {
			furthest, distance = i, d
		}
	}
	if distance <= tolerance {
		return []point{first, last}
	}
	left, right := simplify(points[:furthest+1], tolerance), simplify(points[furthest:], tolerance)
	return append(slices.Clone(left), right[1:]...)
}
