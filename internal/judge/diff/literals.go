package diff

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/model"
)

// literalNumber is what a function literal's name adds to that of the function around it.
var literalNumber = regexp.MustCompile(`\.func\d+(\.\d+)*$`)

// oldMark follows the name of a literal that is gone, if another has its number.
const oldMark = " (old)"

// alignLiterals gives each function literal of the old side the name that it has on the
// new one. Go numbers literals in order, so adding or moving one renames its neighbours.
// A side that was recorded without fingerprints can only go by those numbers.
func alignLiterals(before, after *Side) *Side {
	later := after.literals()
	renamed := map[string]*model.Site{}
	for outer, old := range before.literals() {
		successors := matchLiterals(old, later[outer])
		for _, site := range old {
			spelled := *site
			if next := successors[site]; next != nil {
				spelled.Name, spelled.Short = next.Name, next.Short
			} else if slices.ContainsFunc(later[outer], func(other *model.Site) bool { return other.Name == site.Name }) {
				spelled.Name, spelled.Short = site.Name+oldMark, cmp.Or(site.Short, site.Name)+oldMark
			}
			if spelled.Name != site.Name {
				renamed[site.Name] = &spelled
			}
		}
	}
	if len(renamed) == 0 {
		return before
	}
	return before.respelled(func(site *model.Site) *model.Site { return cmp.Or(renamed[site.Name], site) })
}

// literals returns those with fingerprints, in the order of the source, by the function around them.
func (s *Side) literals() map[string][]*model.Site {
	byOuter, seen := map[string][]*model.Site{}, map[string]bool{}
	for _, report := range s.reports {
		for _, f := range report.Functions {
			if f.Literal != "" && !seen[f.Name] {
				outer := literalNumber.ReplaceAllString(f.Name, "")
				byOuter[outer], seen[f.Name] = append(byOuter[outer], f.Site), true
			}
		}
	}
	for _, sites := range byOuter {
		slices.SortFunc(sites, func(a, b *model.Site) int {
			return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, len(a.Name)-len(b.Name), cmp.Compare(a.Name, b.Name))
		})
	}
	return byOuter
}

// matchLiterals pairs those that are the same, then those with the same body, then those
// with the same use. Like ones pair in order, and so do the rest if they are equally many.
func matchLiterals(old, later []*model.Site) map[*model.Site]*model.Site {
	successors := map[*model.Site]*model.Site{}
	old, later = slices.Clone(old), slices.Clone(later)
	pairBy := func(key func(use, body string) string) {
		keyOf := func(site *model.Site) string {
			use, body, _ := strings.Cut(site.Literal, "/")
			return key(use, body)
		}
		waiting, taken := map[string][]*model.Site{}, map[*model.Site]bool{}
		for _, site := range later {
			waiting[keyOf(site)] = append(waiting[keyOf(site)], site)
		}
		for _, site := range old {
			if like := waiting[keyOf(site)]; len(like) > 0 {
				successors[site], taken[like[0]], waiting[keyOf(site)] = like[0], true, like[1:]
			}
		}
		old = slices.DeleteFunc(old, func(site *model.Site) bool { return successors[site] != nil })
		later = slices.DeleteFunc(later, func(site *model.Site) bool { return taken[site] })
	}
	pairBy(func(use, body string) string { return use + body })
	pairBy(func(_, body string) string { return body })
	pairBy(func(use, _ string) string { return use })
	if len(old) == len(later) {
		pairBy(func(_, _ string) string { return "" })
	}
	return successors
}
