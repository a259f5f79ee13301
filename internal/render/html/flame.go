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
	self  func(*model.Path) int64
}

// weightsOf returns time, and what else was measured of every path. Running is the name for the time running.
func weightsOf(paths []model.Path, running string) []weight {
	weights := []weight{{Name: "time", self: func(p *model.Path) int64 { return p.Self }}}
	if slices.ContainsFunc(paths, func(p model.Path) bool { return !p.States.Measured }) {
		return weights
	}
	return append(weights,
		weight{Name: running, self: func(p *model.Path) int64 { return p.CPU().Value }},
		weight{Name: "waits", self: func(p *model.Path) int64 { return p.Wait().Value }},
		weight{Name: "bytes", self: func(p *model.Path) int64 { return p.SelfBytes.Value }},
	)
}

// addPaths keeps the paths that are widest by any weight, up to the limit.
func (m *pageModel) addPaths(paths []model.Path, running string, limit int) {
	m.Weights = weightsOf(paths, running)
	totals, widths := make([][]int64, len(m.Weights)), make([]float64, len(paths))
	for w := range m.Weights {
		weight, total := &m.Weights[w], make([]int64, len(paths))
		for i := range slices.Backward(paths) {
			p := &paths[i]
			// Time includes that of callees which the filters hide.
			if total[i] += weight.self(p); w == 0 {
				total[i] = p.Total
			}
			if p.Parent < 0 {
				weight.Total += total[i]
			} else {
				total[p.Parent] += total[i]
			}
		}
		for i := range paths {
			widths[i] = max(widths[i], float64(total[i])/float64(max(1, weight.Total)))
		}
		totals[w] = total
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
			row := []int64{parent, int64(m.number(p.Site)), p.Calls}
			for w, weight := range m.Weights {
				row = append(row, totals[w][i], weight.self(p))
			}
			places[i], m.Paths = int64(len(m.Paths)), append(m.Paths, row)
		}
	}
}
