package chart

import (
	"slices"
	"strings"
	"testing"
)

func TestSimplifyKeepsThePeak(t *testing.T) {
	got := simplify([]point{{0, 0}, {1, 51}, {2, 100}, {3, 49}, {4, 0}}, 5)
	if want := []point{{0, 0}, {2, 100}, {4, 0}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRenderDrawsEachSeries(t *testing.T) {
	svg := BuildChart("a < b", []Series{{"a", []int{100, 200}}, {"b", []int{900, 700}}}).Render()
	if got := strings.Count(string(svg), "<polyline"); got != 2 {
		t.Errorf("got %d lines, want 2:\n%s", got, svg)
	}
}
