package tune

import (
	"fmt"
	"strings"

	"github.com/instrument/instrument/internal/table"
)

// Apply returns a selector's text with the plan's exclusions at its end, where
// they override every rule. Nothing else changes.
func (p *Plan) Apply(selector string) string {
	if len(p.Inlined) > 0 {
		selector += "\n# The compiler inlines these, which a probe would prevent.\n!" + strings.Join(p.Inlined, "\n!") + "\n"
	}
	// Exclusions that already end the file need no repeating.
	present := map[string]bool{}
	for line := range strings.Lines(selector) {
		rule, _, _ := strings.Cut(line, "#")
		if rule = strings.TrimSpace(rule); strings.HasPrefix(rule, "!") {
			present[rule[1:]] = true
		} else if rule != "" {
			clear(present)
		}
	}
	var added strings.Builder
	width := 0
	for _, drop := range p.Drops {
		width = max(width, min(len(drop.Name), 80))
	}
	for _, drop := range p.Drops {
		if !present[drop.Name] {
			fmt.Fprintf(&added, "!%-*s  # %s\n", width, drop.Name, drop.Reason())
		}
	}
	if added.Len() == 0 {
		return selector
	}
	if !strings.HasSuffix(selector, "\n") {
		selector += "\n"
	}
	return fmt.Sprintf("%s\n# Dropped by instrument tune, for a budget of %.3g%%: the predicted overhead goes from %s to %s.\n%s",
		selector, 100*p.Budget, percent(p.Before.Overhead), percent(p.After.Overhead), &added)
}

// Reason says why the function is dropped.
func (d Drop) Reason() string {
	calls := table.FormatCount(d.Calls) + " calls"
	if d.SwitchedOff {
		return "the run's budget switched it off after " + calls
	}
	if d.PerCall.Measured && d.PerCall.Value == 0 {
		calls += ", too short to time"
	} else if d.PerCall.Measured {
		calls += " of " + table.FormatDuration(d.PerCall.Value)
	}
	return calls + "; its probes add " + percent(d.Overhead)
}

func (p Prediction) String() string {
	size, unit := float64(p.LogSize), "bytes"
	for _, larger := range []string{"KB", "MB", "GB", "TB"} {
		if size >= 999.5 {
			size, unit = size/1000, larger
		}
	}
	return fmt.Sprintf("%s calls, %s overhead, %.3g %s of events in the log", table.FormatCount(p.Calls), percent(p.Overhead), size, unit)
}

func percent(share float64) string {
	switch {
	case share >= 0.1:
		return fmt.Sprintf("%.0f%%", 100*share)
	case share < 0.0001:
		return "under 0.01%"
	}
	return fmt.Sprintf("%.2g%%", 100*share)
}
