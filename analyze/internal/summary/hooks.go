package summary

import (
	"fmt"
	"slices"

	"github.com/instrument/instrument/analyze/internal/model"
	"github.com/instrument/instrument/analyze/table"
)

// hookNotes say which states are unknown, and how to read those that are known.
func hookNotes(r *model.Report) []string {
	var notes, reasons []string
	var hooked, blind int
	var cpu int64
	cpuKnown := true
	for _, p := range r.Processes {
		switch {
		case p.Hooked:
			hooked, cpu = hooked+1, cpu+p.UserTime+p.SystemTime
			// Unless it ended, its CPU time was read some while before its last stamp.
			cpuKnown = cpuKnown && p.Ended && p.UserTime+p.SystemTime > 0
		case p.Timed():
			if blind++; p.NoHooks != "" && !slices.Contains(reasons, p.NoHooks) {
				reasons = append(reasons, p.NoHooks)
			}
		}
	}
	if hooked > 0 && blind > 0 {
		notes = append(notes, fmt.Sprintf("Hooks are missing from %d of %s, so rows with calls from there have no states or allocations.", blind, table.Plural(hooked+blind, "log")))
	}
	for _, reason := range reasons {
		notes = append(notes, "States and allocations are unknown: the Go runtime had no hooks, because "+reason+".")
	}
	if r.Unknown > 0 {
		notes = append(notes, fmt.Sprintf("Events are missing for %s inside calls, which counts as the state other.", table.FormatDuration(r.Unknown)))
	}
	// The kernel may count CPU time in ticks of this length.
	const tick = 10e6
	if running := r.Usage.CPU().Value; cpuKnown && running > cpu+cpu/4+int64(hooked)*tick {
		notes = append(notes, fmt.Sprintf("Calls were running for %s, but got at most %s of CPU time: the rest went to other processes or to page faults, so cpu figures are too high.",
			table.FormatDuration(running), table.FormatDuration(cpu)))
	}
	return notes
}
