package otlp

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/graph"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/rows"
)

// A collector's file receiver drops what it cannot fit in a line of 1 MiB. So a large trace
// takes several lines, and a span has only so much of its messages.
const (
	maxLine       = 900 << 10
	maxEventBytes = 512 << 10
)

// The numbers of OTLP's enums, which its JSON does not spell out.
const (
	kindInternal = 1
	kindServer   = 2
	kindClient   = 3
	statusError  = 2
)

// The types here mirror OTLP's trace.proto. In JSON its ids are hex, and its 64-bit numbers are text.

type span struct {
	TraceID       string      `json:"traceId"`
	SpanID        string      `json:"spanId"`
	ParentSpanID  string      `json:"parentSpanId,omitempty"`
	Name          string      `json:"name"`
	Kind          int         `json:"kind"`
	Start         int64       `json:"startTimeUnixNano,string"`
	End           int64       `json:"endTimeUnixNano,string"`
	Attributes    attributes  `json:"attributes"`
	Events        []event     `json:"events,omitempty"`
	DroppedEvents int         `json:"droppedEventsCount,omitempty"`
	Status        *spanStatus `json:"status,omitempty"`
}

type event struct {
	Time int64  `json:"timeUnixNano,string"`
	Name string `json:"name"`
}

type spanStatus struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

type attributes []attribute

type attribute struct {
	Key   string `json:"key"`
	Value value  `json:"value"`
}

type value struct {
	Text   string `json:"stringValue,omitempty"`
	Number string `json:"intValue,omitempty"`
	Truth  bool   `json:"boolValue,omitempty"`
}

// add leaves out a value that is empty or false.
func (a *attributes) add(key string, v value) {
	if v != (value{}) {
		*a = append(*a, attribute{key, v})
	}
}

func (a *attributes) text(key, text string) { a.add(key, value{Text: text}) }

func (a *attributes) number(key string, n int64) { a.add(key, value{Number: strconv.FormatInt(n, 10)}) }

type lineWriter struct {
	*calls.Input
	out io.Writer
}

// write gives each process of a trace its own lines.
func (w lineWriter) write(trace []rows.Row) error {
	id := traceID(trace[0].Transaction)
	var processes []int32
	spans := map[int32][]*span{}
	add := func(process int32, s *span) {
		if spans[process] == nil {
			processes = append(processes, process)
		}
		spans[process] = append(spans[process], s)
	}
	for _, n := range arrange(trace) {
		s := w.spanOf(id, n)
		if n.isServer {
			client := w.clientSpanOf(s, n)
			s.Kind, s.ParentSpanID = kindServer, client.SpanID
			add(n.parent.Process, client)
		}
		add(n.Process, s)
	}
	for _, process := range processes {
		if err := w.writeSpans(w.Sources[process], spans[process]); err != nil {
			return err
		}
	}
	return nil
}

// clientSpanOf returns the other side of a server's span, for which there need be no call. It lasts from the write to the end of that span.
func (w lineWriter) clientSpanOf(server *span, n *node) *span {
	sum := sha256.Sum256([]byte(server.SpanID))
	client := &span{
		TraceID: server.TraceID, SpanID: fmt.Sprintf("%x", sum[:8]), ParentSpanID: server.ParentSpanID, Name: server.Name, Kind: kindClient,
		Start: min(server.Start, rows.UnixNano(&w.Processes[n.Process], n.Handover.Left)), End: server.End,
	}
	client.Attributes.text("peer.service", serviceOf(w.Sources[n.Process]))
	return client
}

func (w lineWriter) writeSpans(source *calls.Source, all []*span) error {
	resource, err := json.Marshal(resourceOf(source))
	if err != nil {
		return err
	}
	var spans []byte
	flush := func() error {
		_, err := fmt.Fprintf(w.out, `{"resourceSpans":[{"resource":{"attributes":%s},"scopeSpans":[{"scope":{"name":"instrument"},"spans":[%s]}]}]}`+"\n", resource, spans[1:])
		spans = spans[:0]
		return err
	}
	for _, s := range all {
		one, err := json.Marshal(s)
		if err == nil && len(spans) > 0 && len(spans)+len(one) > maxLine {
			err = flush()
		}
		if err != nil {
			return err
		}
		spans = append(append(spans, ','), one...)
	}
	return flush()
}

func serviceOf(s *calls.Source) string { return strings.TrimSuffix(s.Program(), ".exe") }

// traceID begins with the transaction's id. Samplers take its last bytes for random, so those are a hash.
func traceID(transaction int64) string {
	sum := sha256.Sum256([]byte(spanID(transaction)))
	return fmt.Sprintf("%s%x", spanID(transaction), sum[:8])
}

func spanID(id int64) string { return fmt.Sprintf("%016x", id) }

func resourceOf(s *calls.Source) (a attributes) {
	a.text("service.name", serviceOf(s))
	a.text("service.instance.id", rows.Identity(s))
	a.text("host.name", s.Host)
	a.number("process.pid", int64(s.PID))
	if s.GoVersion != "" {
		a.text("process.runtime.name", "go")
		a.text("process.runtime.version", s.GoVersion)
	}
	a.text("instrument.run", rows.RunOf(s))
	a.add("instrument.truncated", value{Truth: s.Truncated || s.Damaged})
	return a
}

func (w lineWriter) spanOf(trace string, n *node) *span {
	process, site := &w.Processes[n.Process], w.Sites[n.Site]
	s := &span{
		TraceID: trace, SpanID: spanID(n.ID), Name: site.Short, Kind: kindInternal,
		Start: rows.UnixNano(process, n.Start), End: rows.UnixNano(process, n.End), Attributes: attributesOf(w.Sources[n.Process], process, site, n),
	}
	if n.parent != nil {
		s.ParentSpanID = spanID(n.parent.ID)
	}
	if n.Outcome == model.Panicked {
		s.Status = &spanStatus{statusError, "panic"}
	}
	const eventFrame, mostEscaped = 64, len(`\u0000`)
	size := 0
	for _, message := range n.messages {
		if size += eventFrame + mostEscaped*len(message.Text); size > maxEventBytes {
			s.DroppedEvents++
			continue
		}
		s.Events = append(s.Events, event{rows.UnixNano(process, message.Start), message.Text})
	}
	return s
}

// attributesOf uses the names of the semantic conventions, and the prefix "instrument." where they have none.
func attributesOf(source *calls.Source, process *model.Process, site *model.Site, n *node) (a attributes) {
	if !site.Scope && !site.Request {
		a.text("code.function.name", site.Name)
	}
	if a.text("code.file.path", site.File); site.Line != 0 {
		a.number("code.line.number", int64(site.Line))
	}
	a.number("thread.id", int64(n.Goroutine))
	ours := func(column rows.Column) string { return "instrument." + column.String() }
	a.text(ours(rows.Project), site.Project)
	a.text(ours(rows.Author), site.Author)
	a.text(ours(rows.Kind), n.Kind(site))
	a.text(ours(rows.Message), n.Text)
	a.number(ours(rows.Duration), n.Duration)
	a.number(ours(rows.Self), n.Self)
	if n.Outcome != model.Returned {
		a.text(ours(rows.Outcome), n.Outcome.String())
	}
	a.add(ours(rows.Partial), value{Truth: n.Partial})
	for column := rows.FirstState; column < rows.WaitedAt && process.Hooked; column++ {
		if figure := n.Usage(column); figure != 0 || column == rows.FirstState || rows.SelfAllocs <= column && column <= rows.Bytes {
			a.number(ours(column), figure)
		}
	}
	a.text(ours(rows.WaitedAt), source.PlaceName(n.Longest.At))
	a.text(ours(rows.WokenAt), source.PlaceName(n.Longest.Waker))
	if h := n.Handover; n.around == nil && h.Kind == graph.Handoff {
		a.number("instrument.queued_ns", h.Arrived-h.Left)
	}
	return a
}
