package engine_test

import (
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
)

func TestAReportSaysWhatKeptCallsOffTheCPU(t *testing.T) {
	for stopped, want := range map[int64]string{
		0:           `300ms, which is in their times but not in running: other threads or processes had the CPU`,
		100 * milli: `a part is due to the container's limit of 0.5 CPUs.* and otherwise other threads`,
		290 * milli: `the main cause is the container's limit of 0.5 CPUs, for which the kernel stopped it in 6 periods, for 290ms(?s).*"cpu_limited": true`,
	} {
		log := tracetest.NewLog(1)
		log.Info.UserTime, log.Info.Quota = 100*milli, trace.Quota{CPUs: 0.5, Periods: 6, Throttled: stopped}
		log.Go(1, 0).Enter(0, "main.main").Block(0, 300*milli, trace.Descheduled).Exit(400 * milli)
		got := jsonOf(views.Options{}, log)
		if expect(t, got, want); strings.Contains(got, "cpu_limited") != (stopped > 150*milli) || strings.Contains(got, "got at most") {
			t.Errorf("stopped for %d ns: %s", stopped, got)
		}
	}
}
