package views

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/table"
)

// The display caps on locks, and on the lines of each.
const (
	maxLocks     = 8
	maxLockLines = 5
)

func lockTables(p *presenter) (tables []*table.Table) {
	if !p.HasPlaces() {
		return remark("locks", "Locks are known only in trace and time mode, from a build with hooks that this release made.")
	}
	shown := model.First(cmp.Or(p.options.Top, p.limit(maxLocks)), p.report.Locks)
	for i := range shown {
		tables = append(tables, p.lockTable(&shown[i]))
	}
	if len(tables) == 0 {
		tables = remark("locks", "No goroutine waited for a lock.")
	}
	rest := len(p.report.Locks) - len(shown)
	return notedBelow(tables,
		when(rest > 0, "%s left out; -all without -top shows every one.", table.Plural(rest, "more lock")),
		when(p.hasMode(model.ModeTime), "Time mode records where goroutines waited, but not for which lock or whose, and leaves out channels; trace mode tells."),
		when(slices.ContainsFunc(p.Sources, func(s *calls.Source) bool { return s.Truncated }), "Waits and holds whose events are missing from the log are not counted."))
}

// A lockLine is a holder or a waiter.
type lockLine struct {
	role        string
	at          model.Place
	count, time int64
	held        table.Cell // blank for a waiter
}

func (p *presenter) lockTable(lock *model.ContendedLock) *table.Table {
	var lines []lockLine
	for _, h := range model.First(p.limit(maxLockLines), lock.Holders) {
		lines = append(lines, lockLine{"holder", h.At, h.Holds, h.Caused, table.Int(h.Held)})
	}
	for _, w := range model.First(p.limit(maxLockLines), lock.Waiters) {
		lines = append(lines, lockLine{"waiter", w.At, w.Waits, w.Time, table.Cell{}})
	}
	title := fmt.Sprintf("%s at %s: waited for %s, in %s", lock.Kind, lines[0].at, table.FormatDuration(lock.Waited), table.Plural(lock.Waits, "wait"))
	if lock.Locks > 1 {
		title += " on " + table.Plural(lock.Locks, "lock")
	}
	t := tableOf(p, title, lines,
		column[lockLine]{"role", table.Text, func(l *lockLine) table.Cell { return table.String(l.role) }},
		column[lockLine]{"waiting", table.Duration, func(l *lockLine) table.Cell { return table.Int(l.time) }},
		column[lockLine]{"share", table.Share, func(l *lockLine) table.Cell { return table.Ratio(l.time, lock.Waited) }},
		column[lockLine]{"times", table.Count, func(l *lockLine) table.Cell { return table.Int(l.count) }},
		column[lockLine]{"held", table.Duration, func(l *lockLine) table.Cell { return l.held }},
		column[lockLine]{"at", table.Text, func(l *lockLine) table.Cell { return table.String(l.at.String()) }},
	)
	for i := range lock.Holders {
		if h := &lock.Holders[i]; i == 0 || h.Caused > lock.Waited/5 {
			t.Notes = append(t.Notes, describeHolder(h))
		}
	}
	rest := len(lock.Holders) + len(lock.Waiters) - len(lines)
	return noted(t,
		when(lock.Open > 0, "%s had not ended; -view open says whether anything is stuck.", table.Plural(lock.Open, "wait")),
		when(rest > 0, "%s left out; -all shows them.", table.Plural(rest, "more line")))
}

func describeHolder(h *model.LockHolder) string {
	text := fmt.Sprintf("Others waited %s while it was held from %s.", table.FormatDuration(h.Caused), h.At)
	if h.Kept > 0 {
		text += fmt.Sprintf(" %s of that is due to %s that had not ended when the log ends.", table.FormatDuration(h.KeptCaused), table.Plural(h.Kept, "hold"))
	}
	var deeds []string
	for _, d := range model.First(3, h.Meanwhile) {
		if d.Time >= h.Held/20 {
			deeds = append(deeds, fmt.Sprintf("%s in state %s at %s", table.FormatDuration(d.Time), d.State, d.At))
		}
	}
	if len(deeds) > 0 {
		text += " The holder spent " + strings.Join(deeds, ", and ") + "."
	}
	return text
}
