package perfetto_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
	"github.com/instrument/instrument/internal/render/perfetto"
	"github.com/instrument/instrument/internal/render/readback"
)

func TestHooksGiveTrueStartsAndWakeUps(t *testing.T) {
	log := tracetest.NewLog(7)
	log.Go(1, 0).Enter(0, "main.main").Wait(90, trace.Pause{State: trace.Lock, Blocked: 30, Runnable: 10, Waker: 2}).Exit(100)
	log.Go(2, 1).Start(30, trace.Pause{State: trace.Runnable, Runnable: 20, Waker: 1}).Call(60, 85, "main.work")
	for wakeUps, want := range map[bool]string{false: "1 10 2 30", true: "1 10 2 30, 2 80 1 90"} {
		var got []string
		for _, s := range readback.Perfetto(t, readback.Export(t, perfetto.Options{WakeUps: wakeUps}.Write, views.Options{}, log)) {
			if s.From != nil {
				got = append(got, fmt.Sprint(s.From.TID, s.From.Start, s.TID, s.Start))
			}
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("with wake-ups %v: got arrows %q, want %s", wakeUps, got, want)
		}
	}
}
