package calls

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/nearest"
	"github.com/instrument/instrument/internal/table"
)

// Unmatched warns of names that are not in the logs, which are likely slips.
func (sel *Selection) Unmatched() []string {
	var warnings, projects, authors []string
	for _, site := range sel.Sites[1:] {
		projects, authors = append(projects, site.Project), append(authors, authorsOf(site.Author)...)
	}
	check := func(flag string, wanted, known []string) {
		for _, name := range wanted {
			if !slices.Contains(known, name) {
				warnings = append(warnings, fmt.Sprintf("%s %s matches nothing in the logs%s.", flag, name, hint(name, known)))
			}
		}
	}
	check("-project", sel.Projects, projects)
	check("-author", sel.Authors, authors)
	for _, root := range sel.Roots {
		if problem := sel.CheckRoot(root); problem != "" {
			warnings = append(warnings, problem+".")
		}
	}
	return warnings
}

// CheckRoots fails if a root matches nothing, for results that would then be empty.
func (sel *Selection) CheckRoots() error {
	for _, root := range sel.Roots {
		if problem := sel.CheckRoot(root); problem != "" && sel.Traced() {
			return errors.New(problem)
		}
	}
	return nil
}

// CheckRoot says why a root matches nothing, if it does not.
func (sel *Selection) CheckRoot(root string) string {
	if len(sel.named(root)) > 0 {
		return ""
	}
	known := lists.Map(sel.Sites, func(s *model.Site) string { return s.Short })
	what, remedy := "no function that was called", sel.passedOverHint(root)
	if sel.HasRequests() {
		if what = "no request, and " + what; strings.HasPrefix(root, "/") || strings.Contains(root, " ") { // as no function's name does
			remedy = ". -view requests lists the requests' names"
		}
	}
	return fmt.Sprintf("-root %s matches %s%s%s", root, what, hint(root, known), remedy)
}

// passedOverHint says how to select a function that wildcards left out. A log has only the number of those.
func (sel *Selection) passedOverHint(name string) string {
	var inlined, others int
	for _, s := range sel.Sources {
		inlined, others = max(inlined, s.Build.Inlined), max(others, s.Build.Generated+s.Build.Tests+s.Build.Closures)
	}
	how := fmt.Sprintf("record again with -select and a file that has the lines %q and %q", "*", name)
	switch {
	case inlined > 0:
		return fmt.Sprintf(". The build passed over %s that the compiler inlines; if this is one, %s, or with -budget off", table.Plural(inlined, "function"), how)
	case others > 0:
		return ". Wildcards passed over generated functions, tests or function literals; if this is one, " + how
	}
	return ""
}

func hint(name string, known []string) string {
	if near := nearest.Names(name, known, nearest.AnyDistance); len(near) > 0 {
		return "; nearest: " + strings.Join(near, ", ")
	}
	return ""
}
