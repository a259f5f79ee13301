package summary

import (
	"fmt"
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/table"
)

// HookNotes say which states are unknown, and how to read those that are known.
func HookNotes(r *model.Report) []string {
	var notes, reasons []string
	var hooked, blind int
	for _, p := range r.Processes {
		switch {
		case p.Hooked:
			hooked++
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
	return append(notes, clockNotes(r)...)
}

// CPUTime returns what the system charged the processes with hooks, or 0 if that is not known of them all.
func CPUTime(r *model.Report) (cpu int64) {
	for _, p := range r.Processes {
		if !p.Hooked {
			continue
		}
		if cpu += p.UserTime + p.SystemTime; p.UserTime+p.SystemTime == 0 {
			return 0
		}
	}
	return cpu
}

// SureAllocations returns the objects and bytes that calls allocated, less those that probes may have caused.
func SureAllocations(whole *model.Usage, functions []model.Function) trace.Allocations {
	sure := trace.Allocations{Objects: whole.SelfAllocs.Value, Bytes: whole.SelfBytes.Value}
	for i := range functions {
		if f := &functions[i]; f.AllocsAtMost && whole.SelfAllocs.Measured {
			sure.Objects, sure.Bytes = sure.Objects-f.SelfAllocs.Value, sure.Bytes-f.SelfBytes.Value
		}
	}
	return sure
}

// EscapeNote warns that the plain program may allocate less, for a log that has only a guess at what is inlined.
func EscapeNote(sel *calls.Selection, r *model.Report) []string {
	inlinable := len(lists.Where(sel.Sites, func(s *model.Site) bool { return s.Small }))
	if inlinable == 0 || !sel.Hooked() || r.Usage.SelfAllocs == model.Measured(0) {
		return nil
	}
	return []string{fmt.Sprintf("Probes stop the inlining of up to %s, so some values may escape that do not in a plain build.", table.Plural(inlinable, "small function"))}
}
