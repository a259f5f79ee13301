package diff

import (
	"fmt"
	"slices"

	"github.com/instrument/instrument/internal/analysis/model"
)

// checkRestraint keeps gates from judging figures that a budget or a pause has left
// partial. A call that was only counted has no event, so it is missing if counts come from those.
func (s *Side) checkRestraint(log string, p model.Process, fromEvents bool) {
	if cause := p.Interruption(); cause != "" {
		s.badCounts = append(s.badCounts, log+" "+cause+", so its counts are lower bounds.")
		return
	}
	if p.Lowered == 0 {
		return
	}
	// Filters on names leave the other functions' counts as they are, but not their times.
	short := slices.IndexFunc(s.shownSites, func(site *model.Site) bool {
		return site.Throttled == model.ThrottledOff
	})
	if !fromEvents {
		s.doubtsOfProbes++
	}
	switch {
	case short >= 0:
		s.badCounts = append(s.badCounts, fmt.Sprintf("%s kept to its budget by lowering %s, whose count is a lower bound; record with -budget off, or name it exactly.", log, s.shownSites[short].Name))
	case fromEvents:
		s.badCounts = append(s.badCounts, log+" kept to its budget by lowering some functions, whose counts under these filters are lower bounds; record with -budget off.")
	default:
		s.badTimes = append(s.badTimes, log+" kept to its budget by lowering some functions, whose time and allocations fell to their callers; record with -budget off.")
	}
}
