package engine_test

import (
	"testing"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
)

// programIn is a process whose main.main is in this file, and is sampled so often in main.helper, which has no probe.
func programIn(file string, pid, samples int) *tracetest.Log {
	log := tracetest.NewLog(pid)
	site := log.Describe(trace.Site{Name: "main.main", Package: "main", Project: "main", File: file})
	log.Go(1, 0).Open(0, trace.Enter, site).Exit(1000)
	log.Sample(0, samples, trace.Location{Function: "main.helper"}, trace.Location{Function: "main.main"})
	return log
}

func TestProgramsStayApart(t *testing.T) {
	api, worker := programIn("shop/api/main.go", 1, 3), programIn("shop/worker/main.go", 2, 5)
	expect(t, jsonOf(views.Options{Filter: calls.Filter{Roots: []string{"main.main"}}}, api, worker),
		`"name":"shop/api.helper","samples":3,`, `"name":"shop/worker.helper","samples":5,`, `"name":"shop/worker.main","samples":0,"within":5`, `!"name":"main\.`)
	// Programs that are built from named files all have one import path.
	expect(t, jsonOf(views.Options{}, programIn("command-line-arguments/a.go", 1, 1), programIn("command-line-arguments/b.go", 2, 1)),
		`"name":"command-line-arguments/a.main"`, `"name":"command-line-arguments/b.main"`)
	// A function that moves to another file is still that program's.
	expect(t, jsonOf(views.Options{}, api, programIn("shop/api/start.go", 2, 5)),
		`"name":"main.main".*"calls":2,`, `"name":"main.helper","samples":8,`, `!"program"`)
}
