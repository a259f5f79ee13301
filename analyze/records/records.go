// Package records streams one record for each call or message, as JSON Lines or
// CSV, for loading into a database. Memory does not grow with the logs, and
// the records are in no promised order.
package records

import (
	"bufio"
	"context"
	"io"
	"slices"
	"strconv"

	"github.com/instrument/instrument/analyze"
	"github.com/instrument/instrument/analyze/internal/require"
)

// The fields of a record, in order.
const (
	kind = iota
	pid
	goroutine
	depth
	start
	duration
	project
	author
	name
	message
	self
	outcome
	partial
	host
	unix

	// The rest are there only if a log has hooks.
	firstState
	selfAllocs = iota - 1 + int(analyze.StateCount)
	selfBytes
	allocs
	bytes
	fieldCount
)

func fieldNames(a *analyze.Analysis) []string {
	names := [fieldCount]string{
		kind: "kind", pid: "pid", goroutine: "goroutine", depth: "depth", start: "start_ns", duration: "duration_ns",
		project: "project", author: "author", name: "name", message: "message",
		self: "self_ns", outcome: "outcome", partial: "partial", host: "host", unix: "unix_ns",
		selfAllocs: "self_allocs", selfBytes: "self_bytes", allocs: "allocs", bytes: "bytes",
	}
	if !slices.ContainsFunc(a.Processes(), func(p analyze.Process) bool { return p.Hooked }) {
		return names[:firstState]
	}
	for state := range analyze.StateCount {
		names[firstState+int(state)] = state.String() + "_ns"
	}
	return names[:]
}

// A syntax is what sets one format apart from the other.
type syntax struct {
	format  string
	header  string
	before  [fieldCount]string // each field that is there
	unknown string             // stands for a number that was not measured
	end     string
	text    func(line []byte, s string) []byte
}

type writer struct {
	syntax
	line []byte
	// What many records share is spelled once.
	kinds, sites, hosts []string
	outcomes            [analyze.Cut + 1]string
	messageKind, empty  string
}

func write(ctx context.Context, out io.Writer, a *analyze.Analysis, s syntax) error {
	if err := require.Stamps(a, s.format); err != nil {
		return err
	}
	w := newWriter(a, s)
	buffer := bufio.NewWriterSize(out, 1<<16)
	_, _ = buffer.WriteString(s.header) // Flush reports errors
	err := a.Walk(ctx, func(stamp *analyze.Stamp) (err error) {
		if stamp.Kind == analyze.Exit || stamp.Kind == analyze.Message {
			_, err = buffer.Write(w.record(stamp))
		}
		return err
	})
	if err != nil {
		return err
	}
	return buffer.Flush()
}

func newWriter(a *analyze.Analysis, s syntax) *writer {
	spell := func(text string) string { return string(s.text(nil, text)) }
	w := &writer{syntax: s, messageKind: spell("message"), empty: spell("")}
	for _, site := range a.Sites() {
		w.kinds = append(w.kinds, spell(kindOf(site)))
		w.sites = append(w.sites, spell(site.Project)+s.before[author]+spell(site.Author)+s.before[name]+spell(site.Name))
	}
	for _, p := range a.Processes() {
		w.hosts = append(w.hosts, spell(p.Host))
	}
	for i := range w.outcomes {
		w.outcomes[i] = spell(analyze.Outcome(i).String())
	}
	return w
}

func kindOf(site *analyze.Site) string {
	switch {
	case site.System:
		return "system"
	case site.Scope:
		return "scope"
	}
	return "call"
}

func (w *writer) record(s *analyze.Stamp) []byte {
	what, began, how := w.kinds[s.Site.Index], s.Start, w.outcomes[s.Outcome]
	if s.Kind == analyze.Message {
		what, began, how = w.messageKind, s.Time, w.empty
	}
	var wall int64
	if !s.Process.Start.IsZero() {
		wall = s.Process.Start.UnixNano() + began - s.Process.Offset
	}
	w.line = w.line[:0]
	w.spelled(kind, what)
	w.number(pid, int64(s.Process.PID))
	w.line = strconv.AppendUint(append(w.line, w.before[goroutine]...), s.Goroutine.ID, 10)
	w.number(depth, int64(s.Depth))
	w.number(start, began)
	w.number(duration, s.Duration)
	w.spelled(project, w.sites[s.Site.Index])
	w.line = w.text(append(w.line, w.before[message]...), s.Text)
	w.number(self, s.Self)
	w.spelled(outcome, how)
	w.spelled(partial, strconv.FormatBool(s.Resumed || s.Outcome == analyze.Cut))
	w.spelled(host, w.hosts[s.Process.Index])
	w.number(unix, wall)
	if w.before[firstState] != "" {
		w.usage(s)
	}
	w.line = append(w.line, w.end...)
	return w.line
}

func (w *writer) usage(s *analyze.Stamp) {
	if !s.Process.Hooked {
		for field := firstState; field < fieldCount; field++ {
			w.spelled(field, w.unknown)
		}
		return
	}
	for state, time := range &s.States.Time {
		w.number(firstState+state, time)
	}
	w.number(selfAllocs, s.SelfAllocs.Value)
	w.number(selfBytes, s.SelfBytes.Value)
	w.number(allocs, s.Allocs.Value)
	w.number(bytes, s.Bytes.Value)
}

func (w *writer) spelled(field int, value string) {
	w.line = append(append(w.line, w.before[field]...), value...)
}

func (w *writer) number(field int, value int64) {
	w.line = strconv.AppendInt(append(w.line, w.before[field]...), value, 10)
}
