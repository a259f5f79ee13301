package reference

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	semconv "go.opentelemetry.io/otel/semconv/v1.37.0"
)

// traceOf holds the spans of one line by name, as the collector's own unmarshaler reads them.
type traceOf struct {
	resource pcommon.Map
	spans    map[string]ptrace.Span
}

// record runs a program in testdata, and returns a function that exports its log with some flags.
func record(t *testing.T, binary, program string) func(flags ...string) []traceOf {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS(filepath.Join("..", "..", "testdata", program))))
	run(t, dir, nil, binary, "run", ".", "-select", program+".sel", "-log", "logs/run")
	return func(flags ...string) (traces []traceOf) {
		run(t, dir, nil, append([]string{binary, "report", "logs", "-o", "out.otlp"}, flags...)...)
		text, err := os.ReadFile(filepath.Join(dir, "out.otlp"))
		check(t, err)
		for line := range bytes.Lines(text) {
			data, err := (&ptrace.JSONUnmarshaler{DisallowUnknownFields: true}).UnmarshalTraces(line)
			check(t, err)
			traces = append(traces, checkTrace(t, data.ResourceSpans().At(0)))
		}
		return traces
	}
}

// checkTrace wants one trace with one root, and every parent before its children.
func checkTrace(t *testing.T, resource ptrace.ResourceSpans) traceOf {
	spans := resource.ScopeSpans().At(0).Spans()
	trace, seen := traceOf{resource.Resource().Attributes(), map[string]ptrace.Span{}}, map[pcommon.SpanID]bool{}
	for i, span := range spans.All() {
		if span.TraceID().IsEmpty() || span.TraceID() != spans.At(0).TraceID() || span.SpanID().IsEmpty() || seen[span.SpanID()] {
			t.Errorf("%s has the ids %s and %s", span.Name(), span.TraceID(), span.SpanID())
		}
		if i == 0 != span.ParentSpanID().IsEmpty() || i > 0 && !seen[span.ParentSpanID()] {
			t.Errorf("span %d, %s, has the parent %q", i, span.Name(), span.ParentSpanID())
		}
		if began := span.StartTimestamp().AsTime(); time.Since(began).Abs() > time.Hour || span.EndTimestamp() < span.StartTimestamp() {
			t.Errorf("%s is from %v to %v", span.Name(), began, span.EndTimestamp())
		}
		seen[span.SpanID()], trace.spans[span.Name()] = true, span
	}
	return trace
}

func valueOf[K ~string](attributes pcommon.Map, key K) any { return attributes.AsRaw()[string(key)] }

func TestOTLPIsWhatTheCollectorReads(t *testing.T) {
	binary := instrument(t)
	shop := record(t, binary, "pool")
	if all := shop("-root", "ServeHTTP"); len(all) != 101 {
		t.Errorf("%d traces for 101 requests", len(all))
	}
	slow := shop("-root", "ServeHTTP", "-band", "p99")
	at := slices.IndexFunc(slow, func(trace traceOf) bool { _, ok := trace.spans["main.(*shop).lookUpPrice"]; return ok })
	if len(slow) != 2 || at < 0 {
		t.Fatalf("the slowest are %v", slow)
	}
	host, err := os.Hostname()
	check(t, err)
	resource, root, lookUp := slow[at].resource, slow[at].spans["main.(*shop).ServeHTTP"], slow[at].spans["main.(*shop).lookUpPrice"].Attributes()
	for _, pair := range [][2]any{
		{valueOf(resource, semconv.ServiceNameKey), "pool"},
		{valueOf(resource, semconv.HostNameKey), host},
		{valueOf(resource, semconv.ProcessRuntimeNameKey), "go"},
		{valueOf(resource, semconv.ProcessPIDKey).(int64) > 0, true},
		{valueOf(lookUp, semconv.CodeFunctionNameKey), "main.(*shop).lookUpPrice"},
		{valueOf(lookUp, semconv.CodeFilePathKey), "example.com/pool/main.go"},
		{valueOf(lookUp, semconv.CodeLineNumberKey), int64(30)},
		{valueOf(lookUp, "instrument.project"), "shop"},
		{valueOf(lookUp, "instrument.channel_ns").(int64) > 100e6, true},
		{valueOf(lookUp, "instrument.self_allocs").(int64) > 0, true},
		{root.Events().At(0).Name(), "/price"},
	} {
		if pair[0] != pair[1] {
			t.Errorf("got %v, want %v, in %v and %v", pair[0], pair[1], resource.AsRaw(), lookUp.AsRaw())
		}
	}

	requests := record(t, binary, "requests")
	for root, link := range map[string][2]string{
		"viaErrgroup": {"main.viaErrgroup", "main.slowMember"},
		"handOn":      {"main.(*queue).push", "main.slowJob"},
	} {
		spans := requests("-root", root, "-slowest", "1")[0].spans
		from, to := spans[link[0]], spans[link[1]]
		if to.ParentSpanID() != from.SpanID() || valueOf(to.Attributes(), semconv.ThreadIDKey) == valueOf(from.Attributes(), semconv.ThreadIDKey) {
			t.Errorf("%s is not below %s, on another goroutine: %v", link[1], link[0], spans)
		}
	}
}
