package views

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/graph"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/table"
)

// This file puts the steps of a path into words.

// maxListed is how many wakers, causes or lines a sentence names.
const maxListed = 3

var stepPhrases = map[string]string{
	"running": "%s running", "runnable": "%s waiting for a CPU", "channel": "%s waiting on a channel", "lock": "%s waiting for a lock",
	"sync": "%s waiting in package sync", "sleep": "%s asleep", "network": "%s waiting for the network", "syscall": "%s in system calls",
	"gc": "%s held up by the garbage collector", "queued": "spent queued for %s", "unknown": "in %s, in an unknown state",
	"descheduled": "%s kept off the CPU by the system",
}

func (p *presenter) stepText(step *model.PathPlace) string {
	return StepText(step, p.stepName(step.Name).Short)
}

// StepText words a step, whose function is spelled as name. It follows "was".
func StepText(step *model.PathPlace, name string) string {
	text := fmt.Sprintf(cmp.Or(stepPhrases[step.State], "%s waiting"), name)
	if at := stepPlace(step); at != "" {
		text += " at " + at
	}
	if step.Program != "" {
		text += ", in " + step.Program
	}
	if step.TimedOut {
		text += " until it timed out"
	}
	if step.Uncertain {
		text += fmt.Sprintf(" (on a shared connection to %s, so the cause is uncertain)", cmp.Or(step.Peer, "a peer"))
	} else if step.Peer != "" {
		text += fmt.Sprintf(" (the other end is %s)", step.Peer)
	}
	return text
}

// placeIn spells a place beside the name of a function, which it does not repeat.
func placeIn(function string, at model.Place) string {
	switch at.Function {
	case "":
		return ""
	case function:
		return fmt.Sprintf("%s:%d", path.Base(at.File), at.Line)
	}
	return at.String()
}

// stepPlace is empty for a step that has only the first line of its function, since it need not have been there.
func stepPlace(step *model.PathPlace) string {
	if step.IsVague {
		return ""
	}
	return placeIn(step.Name, step.At)
}

func stateCell(step *model.PathPlace) table.Cell {
	text := step.State
	if step.TimedOut {
		text += ", timed out"
	}
	if step.Uncertain {
		text += ", cause uncertain"
	} else if step.Peer != "" {
		text += ", " + step.Peer
	}
	return table.String(text)
}

func programCell(step *model.PathPlace) table.Cell { return table.String(step.Program) }

func nestedNotes(nested int64) []string {
	return when(nested > 0, "%s served others from across a socket or a pipe, and counted as parts of those.", table.Plural(nested, "further call"))
}

// peerNotes say why a path stops at a wait for the network, if that takes a tenth of the time or more.
func peerNotes(whole *model.CriticalPath) (notes []string) {
	var uncertain, unlogged int64
	var peers []string
	for _, step := range whole.Steps {
		if step.Uncertain {
			uncertain += step.Time
		} else if step.Peer != "" && step.OtherSide == nil {
			if unlogged += step.Time; !slices.Contains(peers, step.Peer) {
				peers = append(peers, step.Peer)
			}
		}
	}
	if unlogged > whole.Total/10 {
		notes = append(notes, fmt.Sprintf("No write in these logs ended the waits for %s. If that end is a Go program, record it too, and read logs of the same time together.", strings.Join(model.First(maxListed, peers), ", ")))
	}
	if uncertain > whole.Total/10 {
		notes = append(notes, "Where the cause is uncertain, several calls shared a connection, and the logs do not tell which of the peer's work was for which. "+
			"Give each call a key with send and receive, or a connection of its own.")
	}
	if whole.LogsApart > 0 {
		notes = append(notes, fmt.Sprintf("More than %d logs overlap in time, so up to %d were not joined to the others. Choose fewer with -host or -pid.", graph.MaxTalkingLogs, whole.LogsApart))
	}
	return notes
}

// visible leaves out the rows that would show as 0.0% of a whole, unless all are wanted.
func visible[T any](p *presenter, rows []T, whole int64, time func(*T) int64) []T {
	if !p.capped {
		return rows
	}
	return slices.DeleteFunc(slices.Clone(rows), func(row T) bool { return max(time(&row), -time(&row)) < whole/2000 })
}

// stepNotes give the hot lines and the other side of the steps that take a tenth of the time or more.
func (p *presenter) stepNotes(sum *model.PathSum) (notes []string) {
	for _, step := range sum.Steps {
		if step.Time < sum.Total/10 {
			break
		}
		var listed []string
		for _, line := range model.First(maxListed, step.Lines) {
			listed = append(listed, fmt.Sprintf("%s %.0f%%", line.Place, 100*float64(line.Samples)/float64(step.Samples)))
		}
		if listed != nil {
			notes = append(notes, fmt.Sprintf("%s ran in %s, by %s.", p.stepName(step.Name).Short, strings.Join(listed, ", "), table.Plural(step.Samples, "CPU sample")))
		}
		ending := "had not ended"
		if step.TimedOut {
			ending = "timed out"
		}
		for _, other := range model.First(maxListed, step.OtherSide) {
			notes = append(notes, fmt.Sprintf("In %s of %s that %s, the other side was %s.", table.Plural(other.Calls, "wait"), p.stepName(step.Name).Short, ending, p.stepText(&other.PathPlace)))
		}
	}
	return notes
}

func (p *presenter) wakerNotes(g *model.CriticalPath) []string {
	var wakers []string
	for _, w := range model.First(maxListed, g.Wakers) {
		text, details := p.stepName(w.Name).Short, table.Plural(w.Waits, "wait")
		if at := placeIn(w.Name, w.At); at != "" {
			text += " at " + at
		}
		if w.WaitedAt.Function != "" {
			details += " in " + w.WaitedAt.String()
		}
		wakers = append(wakers, fmt.Sprintf("%s (%s, %s)", text, details, table.FormatDuration(w.Time)))
	}
	switch {
	case wakers == nil:
		return nil
	case g.AllCalls == 1:
		return []string{"The call was woken by " + strings.Join(wakers, ", ") + "."}
	}
	return []string{"The slow calls were woken by " + strings.Join(wakers, ", ") + "."}
}

func (p *presenter) causesTable(g *model.CriticalPath) *table.Table {
	return rankedTable(p, "the slow calls, by the largest step of each", maxExcessRows/2, g.Causes,
		column[model.PathCause]{"calls", table.Count, func(c *model.PathCause) table.Cell { return table.Int(c.Calls) }},
		column[model.PathCause]{"average", table.Duration, func(c *model.PathCause) table.Cell { return table.Int(c.Time / c.Calls) }},
		column[model.PathCause]{"state", table.Text, func(c *model.PathCause) table.Cell { return stateCell(&c.PathPlace) }},
		column[model.PathCause]{"program", table.Text, func(s *model.PathCause) table.Cell { return programCell(&s.PathPlace) }},
		column[model.PathCause]{"function", table.Name, func(c *model.PathCause) table.Cell { return p.stepName(c.Name) }},
		column[model.PathCause]{"at", table.Text, func(c *model.PathCause) table.Cell { return table.String(stepPlace(&c.PathPlace)) }},
	)
}

func (p *presenter) causesSentence(g *model.CriticalPath) string {
	var listed []string
	for _, c := range model.First(maxListed, g.Causes) {
		listed = append(listed, fmt.Sprintf("%s took %s, mostly %s", table.Plural(c.Calls, "call"), table.FormatDuration(c.Time/c.Calls), p.stepText(&c.PathPlace)))
	}
	return fmt.Sprintf("Against the median's %s, %s.", table.FormatDuration(g.Median.Total/g.Median.Calls), strings.Join(listed, "; "))
}

// pieceStateCell spells out a piece that stands for several states.
func pieceStateCell(piece *model.PathPiece) table.Cell {
	if !piece.Busy.Measured || piece.Time == 0 {
		return stateCell(&piece.PathPlace)
	}
	return mainStates(piece.Busy.Time)
}
