// Package readback decodes the exports for tests, sharing no code with their
// writers. Its own test holds every format to the naive model of package tracetest.
package readback

import (
	"bytes"
	"context"
	"io"

	"github.com/instrument/instrument/analyze"
	"github.com/instrument/instrument/analyze/internal/trace"
)

// T is what testing.T and rapid.T have in common.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// A Writer writes one format.
type Writer = func(context.Context, io.Writer, *analyze.Analysis) error

// Hostile is text that must stay text in every format.
const Hostile = "=1+1;<b>&\"é世😀\"  _x0041_\t\x1b[31m\x00\u009b\u202e\uffff\xff\r\n{ a : b"

// Export returns what a writer makes of some logs.
func Export(t T, write Writer, options analyze.Options, logs ...trace.Log) []byte {
	t.Helper()
	out, err := Try(write, options, logs...)
	check(t, err)
	return out
}

// Try is Export for a writer that may refuse.
func Try(write Writer, options analyze.Options, logs ...trace.Log) ([]byte, error) {
	analysis, err := analyze.New(analyze.Join(logs...), options)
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
