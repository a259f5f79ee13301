// Package records streams one record for each call or message, as JSON Lines or
// CSV, for loading into a database. Memory does not grow with the logs, and
// the records are in no promised order.
package records

import (
	"bufio"
	"context"
	"io"
	"strconv"
	"time"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/rows"
	"github.com/instrument/instrument/internal/render/internal/require"
)

// columnNames leaves out the columns that need hooks, unless some log has them.
func columnNames(a *engine.Analysis) (names []string) {
	count := rows.FirstState
	if a.Selection().Hooked() {
		count = rows.ColumnCount
	}
	for column := range count {
		names = append(names, column.String())
	}
	return names
}

// A syntax is what sets one format apart from the other.
type syntax struct {
	format  string
	header  string
	before  [rows.ColumnCount]string // each column that is there
	unknown string                   // stands for a value that is absent
	quote   string                   // goes around text that needs no escapes
	end     string
	text    func(line []byte, s string) []byte
}

type writer struct {
	syntax
	*calls.Input
	line []byte
	// What many records share is spelled once.
	sites, hosts, runs []string
}

func write(ctx context.Context, out io.Writer, a *engine.Analysis, s syntax) error {
	if err := require.Stamps(a, s.format); err != nil {
		return err
	}
	w := newWriter(a.Selection().Input, s)
	buffer := bufio.NewWriterSize(out, 1<<16)
	_, _ = buffer.WriteString(s.header) // Flush reports errors
	err := rows.Walk(ctx, a, func(row *rows.Row) error {
		_, err := buffer.Write(w.record(row))
		return err
	})
	if err != nil {
		return err
	}
	return buffer.Flush()
}

func newWriter(in *calls.Input, s syntax) *writer {
	spell := func(text string) string { return string(s.text(nil, text)) }
	w := &writer{syntax: s, Input: in}
	for _, site := range in.Sites {
		w.sites = append(w.sites, spell(site.Project)+s.before[rows.Author]+spell(site.Author)+s.before[rows.Name]+spell(site.Name))
	}
	for _, source := range in.Sources {
		w.hosts, w.runs = append(w.hosts, spell(source.Host)), append(w.runs, spell(rows.RunOf(source)))
	}
	return w
}

func (w *writer) record(r *rows.Row) []byte {
	process, message, outcome := &w.Processes[r.Process], "", r.Outcome.String()
	if r.IsMessage {
		message, outcome = r.Text, ""
	}
	w.line = w.line[:0]
	w.word(rows.Kind, r.Kind(w.Sites[r.Site]))
	w.number(rows.PID, int64(process.PID))
	w.line = strconv.AppendUint(w.begin(rows.Goroutine), r.Goroutine, 10)
	w.number(rows.Depth, int64(r.Depth))
	w.number(rows.Start, r.Start)
	w.number(rows.Duration, r.Duration)
	w.spelled(rows.Project, w.sites[r.Site])
	w.line = w.text(w.begin(rows.Message), message)
	w.number(rows.Self, r.Self)
	w.word(rows.Outcome, outcome)
	w.spelled(rows.Partial, strconv.FormatBool(r.Partial))
	w.spelled(rows.Host, w.hosts[r.Process])
	wall := rows.UnixNano(process, r.Start)
	w.number(rows.Unix, wall)
	w.spelled(rows.Run, w.runs[r.Process])
	w.time(rows.WallStart, wall)
	w.id(rows.CallID, r.ID)
	w.id(rows.ParentID, r.Parent)
	w.id(rows.TransactionID, r.Transaction)
	for column := rows.FirstState; column < rows.WaitedAt && w.before[column] != ""; column++ {
		if column.IsKnownOf(process) {
			w.number(column, r.Usage(column))
		} else {
			w.spelled(column, w.unknown)
		}
	}
	if w.before[rows.WaitedAt] != "" {
		w.place(rows.WaitedAt, w.Sources[r.Process].PlaceName(r.Longest.At))
		w.place(rows.WokenAt, w.Sources[r.Process].PlaceName(r.Longest.Waker))
	}
	w.line = append(w.line, w.end...)
	return w.line
}

func (w *writer) begin(c rows.Column) []byte { return append(w.line, w.before[c]...) }

func (w *writer) spelled(c rows.Column, value string) { w.line = append(w.begin(c), value...) }

func (w *writer) word(c rows.Column, word string) {
	w.line = append(append(append(w.begin(c), w.quote...), word...), w.quote...)
}

func (w *writer) number(c rows.Column, value int64) {
	w.line = strconv.AppendInt(w.begin(c), value, 10)
}

func (w *writer) place(c rows.Column, name string) {
	if name == "" {
		w.spelled(c, w.unknown)
		return
	}
	w.line = w.text(w.begin(c), name)
}

// id writes text, since JavaScript and jq would round neighbouring ids to one number.
func (w *writer) id(c rows.Column, id int64) {
	if id == 0 {
		w.spelled(c, w.unknown)
		return
	}
	w.line = append(strconv.AppendInt(append(w.begin(c), w.quote...), id, 10), w.quote...)
}

// time keeps microseconds, as the time stamps of databases do.
func (w *writer) time(c rows.Column, unixNano int64) {
	if unixNano == 0 {
		w.spelled(c, w.unknown)
		return
	}
	w.line = append(time.UnixMicro(unixNano/1e3).UTC().AppendFormat(append(w.begin(c), w.quote...), time.RFC3339Nano), w.quote...)
}
