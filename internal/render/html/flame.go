package html

import (
	"cmp"
	"slices"

	"github.com/instrument/instrument/internal/analysis/model"
)

const maxPaths = 30_000 // boxes of the flame graph

// A weight is something that the flame graph's widths can stand for.
type weight struct {
	Name  string `json:"name"`
	Total int64  `json:"total"`
	// of returns a path's figure with all its callees, even those that the filters hide, and without any.
	of func(*model.Path) (total, self int64)
}

// weightsOf returns time, and what else was measured of every path. Running is the name for the time running.
func weightsOf(paths []model.Path, running string) []weight {
	weights := []weight{{Name: "time", of: func(p *model.Path) (int64, int64) { return p.Total, p.Self }}}
	if slices.ContainsFunc(paths, func(p model.Path) bool { return !p.States.Measured }) {
		return weights
	}
	return append(weights,
		weight{Name: running, of: func(p *model.Path) (int64, int64) { return p.Total - p.Waited, p.CPU().Value }},
		weight{Name: "waits", of: func(p *model.Path) (int64, int64) { return p.Waited, p.Wait().Value }},
		weight{Name: "bytes", of: func(p *model.Path) (int64, int64) { return p.Bytes.Value, p.SelfBytes.Value }},
	)
}

// flameRows adds up each weight's Total, and returns the rows of the paths that are widest by any weight, up to the limit.
func flameRows(paths []model.Path, weights []weight, number func(*model.Site) int, limit int) (rows [][]int64) {
	widths := make([]float64, len(paths))
	for w := range weights {
		weight := &weights[w]
		for i := range paths {
			if paths[i].Parent < 0 {
				weight.Total += weight.width(&paths[i])
			}
		}
		for i := range paths {
			widths[i] = max(widths[i], float64(weight.width(&paths[i]))/float64(max(1, weight.Total)))
		}
	}
	order := make([]int, len(paths))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(widths[b], widths[a]) })
	places := map[int]int64{-1: -1}
	for _, i := range slices.Sorted(slices.Values(order[:min(limit, len(order))])) {
		p := &paths[i]
		if parent, kept := places[p.Parent]; kept {
			row := []int64{parent, int64(number(p.Site)), p.Calls}
			for _, weight := range weights {
				_, self := weight.of(p)
				row = append(row, weight.width(p), self)
			}
			places[i], rows = int64(len(rows)), append(rows, row)
		}
	}
	return rows
}

// width is a path's total. At the deepest level, which also stands for those below it, its own figure may be more.
func (w *weight) width(p *model.Path) int64 {
	total, self := w.of(p)
	return max(total, self)
}
