package chart

import (
	"fmt"
	"slices"
)

const tickStep = 500

// An Axis maps values to heights on the page.
type Axis struct{ low, high int }

// NewAxis returns an axis from zero, or below, that fits all the series.
func NewAxis(series []Series) *Axis {
	a := &Axis{high: tickStep}
	for _, s := range series {
		for a.low > slices.Min(s.Values) {
			a.low -= tickStep
		}
		for a.high < slices.Max(s.Values) {
			a.high += tickStep
		}
	}
	return a
}

// Scale returns a value's distance from the top of the page.
func (a *Axis) Scale(value int) int {
	return height - margin - (value-a.low)*(height-2*margin)/(a.high-a.low)
}

// Ticks returns the values that get a label.
func (a *Axis) Ticks() []int {
	var ticks []int
	for value := a.low; value <= a.high; value += tickStep {
		ticks = append(ticks, value)
	}
	return ticks
}

func (a *Axis) String() string { return fmt.Sprintf("%d to %d", a.low/100, a.high/100) }
