package totals

import (
	"cmp"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/model"
)

// A Ranking says in what order rows come, and how many.
type Ranking struct {
	Sort   string // one of SortKeys
	Top    int    // 0 means all
	Stable bool   // nothing that differs from run to run may add a row or break a tie
}

// SortKeys returns what Options.Sort may be. All but name put the largest first.
func SortKeys() []string {
	return []string{"total", "self", "calls", "min", "max", "avg", "p50", "p99", "system", "samples", "cpu", "wait", "allocs", "bytes", "live", "name"}
}

func sortValue(f *model.Figures, key string) int64 {
	switch key {
	case "total":
		return f.Total.Value
	case "self":
		return f.Self.Value
	case "calls":
		return f.Calls.Value
	case "min":
		return f.Min.Value
	case "max":
		return f.Max.Value
	case "avg":
		return f.Avg.Value
	case "p50":
		return f.P50.Value
	case "p99":
		return f.P99.Value
	case "system":
		return f.SystemTime.Value
	case "samples":
		return f.Samples.Value
	case "cpu":
		return f.CPU().Value
	case "wait":
		return f.Wait().Value
	case "allocs":
		return f.Allocs.Value
	case "bytes":
		return f.Bytes.Value
	}
	return 0
}

// compareFigures falls back on what was measured, for logs that lack the chosen figure.
func (r Ranking) compareFigures(a, b *model.Figures) int {
	by := cmp.Compare(sortValue(b, r.Sort), sortValue(a, r.Sort))
	if r.Sort == "name" || r.Stable {
		return by
	}
	return cmp.Or(by, cmp.Compare(b.Self.Value, a.Self.Value), cmp.Compare(b.Calls.Value, a.Calls.Value), cmp.Compare(b.Samples.Value, a.Samples.Value))
}

func (r Ranking) sortFunctions(functions []model.Function) {
	slices.SortFunc(functions, func(a, b model.Function) int {
		// Allocations that probes may have caused come last.
		if (r.Sort == "allocs" || r.Sort == "bytes") && a.AllocsInDoubt() != b.AllocsInDoubt() {
			if a.AllocsInDoubt() {
				return 1
			}
			return -1
		}
		return cmp.Or(r.compareFigures(&a.Figures, &b.Figures), model.CompareSites(a.Site, b.Site))
	})
}

func (r Ranking) sortGroups(groups []model.Group) {
	slices.SortFunc(groups, func(a, b model.Group) int {
		return cmp.Or(r.compareFigures(&a.Figures, &b.Figures),
			strings.Compare(a.Package, b.Package), strings.Compare(a.Project, b.Project), strings.Compare(a.Author, b.Author))
	})
}
