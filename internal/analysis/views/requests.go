package views

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/latency"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/table"
)

// This file holds what the views of a root's calls share.

// The display caps on those.
const (
	maxRootsListed = 8
	maxGroups      = 8
)

// ByMessage is the value of Options.By that groups calls by their first message.
const ByMessage = "message"

func needsRoot(view, meaning string) func(*Options) error {
	return func(o *Options) error {
		if len(o.Roots) == 0 {
			return optionErrorf("the %s view needs -root NAME: %s", view, meaning)
		}
		return nil
	}
}

// needsRootOrRequests is for a view that takes all requests if it is given no root.
func needsRootOrRequests(view, meaning string) func(*calls.Selection) error {
	return func(sel *calls.Selection) error {
		if len(sel.Roots) == 0 && !sel.HasRequests() {
			return optionErrorf("the %s view needs -root NAME, since the logs hold no request: %s", view, meaning)
		}
		for _, p := range sel.Processes {
			if len(sel.Roots) == 0 && p.Mode != model.ModeTrace {
				return fmt.Errorf("%s: the %s view needs time stamps, and this log was recorded in %s mode; record with -mode trace", p.Log, view, p.Mode)
			}
		}
		return sel.CheckRoots()
	}
}

// groupHeading names what the groups of a comparison have in common.
func (p *presenter) groupHeading() string {
	if p.Requests || len(p.Roots) == 0 {
		return "request"
	}
	return ByMessage
}

// showsGroups is false for requests that all have one name, whose group would repeat the whole.
func (p *presenter) showsGroups(count int) bool { return count > 1 || count == 1 && p.options.By != "" }

func (p *presenter) groupsTitle() string {
	if p.groupHeading() == ByMessage {
		return "by first message"
	}
	return "by request"
}

// checkComparison needs the views to be known.
func checkComparison(o *Options) error {
	switch {
	case o.Band < 0 || o.Band >= 100 || math.IsNaN(o.Band):
		return optionErrorf("-band wants a percentile above 0 and below 100, such as p99")
	case o.By != "" && o.By != ByMessage:
		return optionErrorf("-by %q is unknown; the one choice is %s", o.By, ByMessage)
	case (o.Band != 0 || o.By != "") && !slices.ContainsFunc(named(o.Views), func(v view) bool { return v.compares }):
		return optionErrorf("-band and -by need one of these views: %s", strings.Join(namesOf(func(v view) bool { return v.compares }), ", "))
	}
	return nil
}

func (p *presenter) comparison() latency.Comparison {
	return latency.Comparison{Percentile: p.options.Band, ByMessage: p.options.By == ByMessage || len(p.options.Roots) == 0}
}

// rootsText lists the functions that the roots match.
func (p *presenter) rootsText(roots []string) string {
	if len(p.options.Roots) == 0 && len(roots) != 1 {
		return "all requests"
	}
	if len(roots) == 0 {
		return strings.Join(p.options.Roots, ", ")
	}
	var listed []string
	for i, root := range roots {
		if i == maxRootsListed && p.capped {
			return fmt.Sprintf("%s and %d more", strings.Join(listed, ", "), len(roots)-i)
		}
		listed = append(listed, cmp.Or(p.Short[root], root))
	}
	return strings.Join(listed, ", ")
}

func groupText(message string) string { return cmp.Or(message, "(no message)") }

// noMessagesNote stands in for the groups of -by message when there would be only one, of all calls.
const noMessagesNote = `No call has a message for -by to group by; give the root one in the selector, such as: enter "%s", r.URL.Path`

func shownGroups[T any](p *presenter, groups []T) []T { return model.First(p.limit(maxGroups), groups) }

func groupNotes[T any](p *presenter, groups []T) []string {
	shown := len(shownGroups(p, groups))
	return when(shown < len(groups), "The first %d are shown below; -all shows the rest.", shown)
}

func incompleteNotes(unfinished, partial int64, countedFor string) []string {
	return slices.Concat(
		when(unfinished > 0, "%s unfinished, and timed until the log ends%s.", table.FormatCount(unfinished), countedFor),
		when(partial > 0, "%s left out, being only partly in the log.", table.FormatCount(partial)))
}
