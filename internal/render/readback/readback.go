// Package readback decodes the exports for tests, sharing no code with their
// writers. Its own test holds every format to the naive model of package tracetest.
package readback

import (
	"bytes"
	"context"
	"io"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/trace"
)

// T is what testing.T and rapid.T have in common.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// A Writer writes one format.
type Writer = func(context.Context, io.Writer, *engine.Analysis) error

// Hostile is text that must stay text in every format.
const Hostile = "=1+1;<b>&\"é世😀\"  _x0041_\t\x1b[31m\x00\u009b\u202e\uffff\xff\r\n{ a : b"

// Export returns what a writer makes of some logs.
func Export(t T, write Writer, options views.Options, logs ...trace.Log) []byte {
	t.Helper()
	out, err := Try(write, options, logs...)
	check(t, err)
	return out
}

// Try is Export for a writer that may refuse.
func Try(write Writer, options views.Options, traces ...trace.Log) ([]byte, error) {
	analysis, err := engine.New(logs.Join(traces...), options)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = write(context.Background(), &out, analysis)
	return out.Bytes(), err
}

func check(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}
