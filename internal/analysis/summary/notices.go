package summary

import (
	"fmt"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/table"
)

func filterFlags(sel *calls.Selection, stable bool) []string {
	if stable {
		return sel.StableFlags()
	}
	return sel.Flags()
}

// Warnings returns a sentence for all that is lost or doubtful.
func Warnings(sel *calls.Selection) []string {
	warnings := slices.Clone(sel.Warnings)
	modes := map[string]bool{}
	for _, s := range sel.Sources {
		modes[s.Mode] = true
		prefix := ""
		if len(sel.Sources) > 1 {
			prefix = s.Path + ": "
		}
		for _, warning := range append(slices.Clone(s.Warnings), lossWarning(sel, s)...) {
			warnings = append(warnings, prefix+warning)
		}
	}
	if modes[model.ModeCount] && (modes[model.ModeTrace] || modes[model.ModeTime]) {
		warnings = append(warnings, "Some logs were recorded in count mode: their calls are counted, but add no time.")
	}
	return append(warnings, sel.Unmatched()...)
}

func lossWarning(sel *calls.Selection, s *calls.Source) []string {
	switch {
	case s.LostCalls > 0 && sel.Narrows():
		return []string{fmt.Sprintf("No events for %s: the filters cannot place them, so they are in no figure.", table.Plural(s.LostCalls, "call"))}
	case s.LostCalls > 0:
		return []string{fmt.Sprintf("No events for %s of %s: the total call counts include them, but no time and no goroutine's table does.",
			table.FormatCount(s.LostCalls), table.Plural(sel.Processes[s.Index].Calls, "call"))}
	case (s.Truncated || s.Damaged) && len(s.Warnings) == 0:
		return []string{"Events are missing from the log."}
	}
	return nil
}

// Notes returns sentences on how to read the figures: what was filtered,
// compensated and passed over.
func Notes(sel *calls.Selection, stable bool) []string {
	var notes []string
	if flags := filterFlags(sel, stable); len(flags) > 0 {
		notes = append(notes, "Filtered by "+strings.Join(flags, " ")+".")
	}
	if stable {
		return notes
	}
	if sel.ProbeCost > 0 && sel.Raw {
		notes = append(notes, fmt.Sprintf("Durations are raw: they include the probes, which cost %s a call.", costRange(sel)))
	} else if sel.ProbeCost > 0 {
		notes = append(notes, fmt.Sprintf("Probes cost %s a call, which is taken out of durations; -raw leaves it in.", costRange(sel)))
	}
	return slices.Concat(notes, sel.Notes, passedOver(sel))
}

func costRange(sel *calls.Selection) string {
	least := sel.ProbeCost
	for _, s := range sel.Sources {
		if s.Mode == model.ModeTrace || s.Mode == model.ModeTime {
			least = min(least, s.Cost.Whole())
		}
	}
	low, high := table.FormatDuration(int64(least+0.5)), table.FormatDuration(int64(sel.ProbeCost+0.5))
	if low == high {
		return high
	}
	return low + " to " + high
}

func passedOver(sel *calls.Selection) (notes []string) {
	var generated, tests, closures, inlined int
	for _, s := range sel.Sources {
		b := &s.Build
		generated, tests, closures, inlined = max(generated, b.Generated), max(tests, b.Tests), max(closures, b.Closures), max(inlined, b.Inlined)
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
	if len(kinds) > 0 {
		notes = append(notes, fmt.Sprintf("Wildcards passed over %s (selector option: %s).", strings.Join(kinds, ", "), strings.Join(options, ", ")))
	}
	if inlined > 0 {
		notes = append(notes, fmt.Sprintf("Under -budget, wildcards passed over %s that the compiler inlines; such a function's time is its callers'.", table.Plural(inlined, "function")))
	}
	return notes
}
