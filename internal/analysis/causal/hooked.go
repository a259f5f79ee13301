package causal

import (
	"context"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
)

// HookedLinks yields the links that hooks have recorded with both their ends, and that so
// need no Matcher: true starts and, if wanted, wake-ups. Their heads are when the goroutine
// ran. It reads the window of a selection, and may yield links from outside that too.
func HookedLinks(ctx context.Context, sel *calls.Selection, wakeUps bool, yield func(Link) error) error {
	for _, s := range sel.Sources {
		if !s.Hooked || s.Mode != model.ModeTrace {
			continue
		}
		window := trace.Window{From: int64(sel.From), To: int64(sel.To), Landmarks: true}.Shift(-s.Offset)
		err := sel.Replay(ctx, s, window, func(b *calls.TimedBatch) error {
			for _, run := range b.Runs {
				for _, e := range b.Events[run.From:run.To] {
					if e.Kind != trace.Start && (e.Kind != trace.Wait || !wakeUps) || b.Details[e.Index].Pause.Waker == 0 {
						continue
					}
					if err := yield(hookedLink(s, run.Goroutine, e, &b.Details[e.Index].Pause)); err != nil {
						return err
					}
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func hookedLink(s *calls.Source, who trace.Goroutine, e trace.Event, pause *trace.Pause) Link {
	ran := e.Time + s.Offset
	l := Link{Kind: WakeUp, Process: s.Index, From: End{pause.Waker, ran - pause.Runnable - pause.Stopped}, To: End{who.ID, ran}, State: pause.State}
	if e.Kind == trace.Start {
		if l.Kind, l.From.Time = Start, ran-pause.Duration(); who.Origin != nil {
			l.Statement = who.Origin.Location
		}
	}
	return l
}
