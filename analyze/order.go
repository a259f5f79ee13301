package analyze

import (
	"cmp"
	"slices"
	"strings"
)

// SortKeys returns what Options.Sort may be. All but name put the largest first.
func SortKeys() []string {
	return []string{"total", "self", "calls", "min", "max", "avg", "p50", "p99", "system", "samples", "name"}
}

func (f *Figures) sortValue(key string) int64 {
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
	}
	return 0
}

// compareFigures falls back on what was measured, for logs that lack the chosen figure.
func (o *Options) compareFigures(a, b *Figures) int {
	by := cmp.Compare(b.sortValue(o.Sort), a.sortValue(o.Sort))
	if o.Sort == "name" || o.Stable {
		return by
	}
	return cmp.Or(by, cmp.Compare(b.Self.Value, a.Self.Value), cmp.Compare(b.Calls.Value, a.Calls.Value), cmp.Compare(b.Samples.Value, a.Samples.Value))
}

func compareSites(a, b *Site) int {
	return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Project, b.Project), strings.Compare(a.Author, b.Author))
}

func (o *Options) sortFunctions(functions []Function) {
	slices.SortFunc(functions, func(a, b Function) int {
		return cmp.Or(o.compareFigures(&a.Figures, &b.Figures), compareSites(a.Site, b.Site))
	})
}

func (o *Options) sortGroups(groups []Group) {
	slices.SortFunc(groups, func(a, b Group) int {
		return cmp.Or(o.compareFigures(&a.Figures, &b.Figures),
			strings.Compare(a.Package, b.Package), strings.Compare(a.Project, b.Project), strings.Compare(a.Author, b.Author))
	})
}

// first returns the first n of rows, or all of them if n is 0.
func first[T any](n int, rows []T) []T {
	if n > 0 && len(rows) > n {
		return rows[:n]
	}
	return rows
}
