package engine_test

import (
	"testing"

	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
)

func TestUnfinishedCallsSetNoMinOrAverage(t *testing.T) {
	log := tracetest.NewLog(7)
	log.Describe(trace.Site{Name: "os.Read", Package: "os", Project: "os", Class: trace.System})
	log.Go(2, 1).Call(0, 100, "os.Read").Call(100, 400, "os.Read").Enter(8990, "os.Read").Close(9000, trace.Unfinished)
	log.Go(3, 1).Enter(0, "main.serve").Enter(1000, "os.Read").Close(9000, trace.Unfinished).Close(9000, trace.Unfinished)

	expect(t, jsonOf(views.Options{}, log),
		`"name":"os.Read".*"calls":4,"unfinished":2,"total_ns":8410,.*"outermost":2,"min_ns":100,"max_ns":8000,"avg_ns":200,"p50_ns":100,"p99_ns":300`,
		`"name":"main.serve".*"system_ns":8000,"max_ns":9000,"longest":{"process":0,"pid":7,"goroutine":3`)
	expect(t, render(analysisOf(views.Options{Views: []string{"system"}}, log)),
		`^ 4 8.41µs [\d.]+% 200ns os.Read$`, `^ 1 8.00µs [\d.]+% os.Read main.serve$`)
	expect(t, render(analysisOf(transactionsOf("Read", 0), log)), `^ 4 100ns 200ns 8.00µs$`)
	expect(t, render(analysisOf(transactionsOf("serve", 0), log)), `^ 1 9.00µs$`)
}
