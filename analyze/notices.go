package analyze

import (
	"fmt"
	"slices"
	"strings"

	"github.com/instrument/instrument/analyze/internal/names"
	"github.com/instrument/instrument/analyze/table"
)

// Warnings returns a sentence for all that is lost or doubtful. Report and
// Document hold them too; a format that has no place for them should print them.
func (a *Analysis) Warnings() []string {
	warnings := slices.Clone(a.logs.Warnings())
	modes := map[string]bool{}
	for _, s := range a.sources {
		modes[s.Mode] = true
		prefix := ""
		if len(a.sources) > 1 {
			prefix = s.Path + ": "
		}
		for _, warning := range append(slices.Clone(s.Warnings), a.lossWarning(s)...) {
			warnings = append(warnings, prefix+warning)
		}
	}
	if modes[modeCount] && (modes[modeTrace] || modes[modeTime]) {
		warnings = append(warnings, "Some logs were recorded in count mode: their calls are counted, but add no time.")
	}
	return append(warnings, a.unmatchedFilters()...)
}

func (a *Analysis) lossWarning(s *source) []string {
	switch {
	case s.LostCalls > 0 && a.options.narrows():
		return []string{fmt.Sprintf("No events for %s: the filters cannot place them, so they are in no figure.", table.Plural(s.LostCalls, "call"))}
	case s.LostCalls > 0:
		return []string{fmt.Sprintf("No events for %s of %s: the total call counts include them, but no time and no goroutine's table does.",
			table.FormatCount(s.LostCalls), table.Plural(a.processes[s.index].Calls, "call"))}
	case (s.Truncated || s.Damaged) && len(s.Warnings) == 0:
		return []string{"Events are missing from the log."}
	}
	return nil
}

// unmatchedFilters warns of names that are not in the logs, which are likely slips.
func (a *Analysis) unmatchedFilters() []string {
	var warnings, projects, authors []string
	for _, site := range a.catalog.sites[1:] {
		projects, authors = append(projects, site.Project), append(authors, authorsOf(site.Author)...)
	}
	check := func(flag string, wanted, known []string) {
		for _, name := range wanted {
			if !slices.Contains(known, name) {
				warnings = append(warnings, fmt.Sprintf("%s %s matches nothing in the logs%s.", flag, name, nearest(name, known)))
			}
		}
	}
	check("-project", a.options.Projects, projects)
	check("-author", a.options.Authors, authors)
	for _, root := range a.options.Roots {
		if problem := a.checkRoot(root); problem != "" {
			warnings = append(warnings, problem+".")
		}
	}
	return warnings
}

// checkRoot says why a root matches nothing, if it does not.
func (a *Analysis) checkRoot(root string) string {
	matches := names.Matcher(root)
	var known []string
	for _, site := range a.catalog.sites {
		if site.Name != "" && matches(site.Name) {
			return ""
		}
		known = append(known, site.Short)
	}
	return fmt.Sprintf("-root %s matches no function that was called%s", root, nearest(root, known))
}

func nearest(name string, known []string) string {
	if near := names.Nearest(name, known, 3); len(near) > 0 {
		return "; nearest: " + strings.Join(near, ", ")
	}
	return ""
}

// Notes returns sentences on how to read the figures: what was filtered,
// compensated and passed over. Report and Document hold these, and more.
func (a *Analysis) Notes() []string {
	var notes []string
	if flags := a.options.filterFlags(); len(flags) > 0 {
		notes = append(notes, "Filtered by "+strings.Join(flags, " ")+".")
	}
	if a.options.Stable {
		return notes
	}
	if a.probeCost > 0 && a.options.Raw {
		notes = append(notes, fmt.Sprintf("Durations are raw: they include the probes, which cost %s a call.", a.costRange()))
	} else if a.probeCost > 0 {
		notes = append(notes, fmt.Sprintf("Probes cost %s a call, which is taken out of durations; -raw leaves it in.", a.costRange()))
	}
	return append(notes, a.passedOver()...)
}

func (a *Analysis) costRange() string {
	least := a.probeCost
	for _, s := range a.sources {
		if s.Mode == modeTrace || s.Mode == modeTime {
			least = min(least, s.Cost.Full)
		}
	}
	low, high := table.FormatDuration(int64(least+0.5)), table.FormatDuration(int64(a.probeCost+0.5))
	if low == high {
		return high
	}
	return low + " to " + high
}

func (a *Analysis) passedOver() []string {
	var generated, tests, closures int
	for _, s := range a.sources {
		generated, tests, closures = max(generated, s.Build.Generated), max(tests, s.Build.Tests), max(closures, s.Build.Closures)
	}
	var kinds, options []string
	add := func(n int, noun, option string) {
		if n > 0 {
			kinds, options = append(kinds, table.Plural(n, noun)), append(options, option)
		}
	}
	add(generated, "generated function", "generated")
	add(tests, "test function", "tests")
	add(closures, "function literal", "closures")
	if len(kinds) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Wildcards passed over %s (selector option: %s).", strings.Join(kinds, ", "), strings.Join(options, ", "))}
}
