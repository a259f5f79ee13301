package calls

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/names"
	"github.com/instrument/instrument/internal/nearest"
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
	matches := names.Matcher(root)
	var known []string
	for _, site := range sel.Sites {
		if model.Matches(site, matches) {
			return ""
		}
		known = append(known, site.Short)
	}
	return fmt.Sprintf("-root %s matches no function that was called%s", root, hint(root, known))
}

func hint(name string, known []string) string {
	if near := nearest.Names(name, known, nearest.AnyDistance); len(near) > 0 {
		return "; nearest: " + strings.Join(near, ", ")
	}
	return ""
}
