package calls

import (
	"context"
	"fmt"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/instrument/instrument/internal/read/trace"
)

// A TimedBatch is events as their reader yields them, with the times that the pairer gives to their calls.
type TimedBatch struct {
	trace.Batch
	// Exits has one element for each exit in the batch, in order, but for those of loop bodies.
	Exits []Timing
}

// Timing is the duration and self time of a call, as in an Event.
type Timing struct{ Total, Self int64 }

// Replay passes a window of one log to visit, in the reader's order and unfiltered. It
// serves work that needs all goroutines at once, and the raw events that make no Event.
// Times are on the log's own clock. A visit may return io.EOF to stop early.
func (sel *Selection) Replay(ctx context.Context, s *Source, window trace.Window, visit func(*TimedBatch) error) error {
	const inFlight = 4
	everything, err := sel.Select(Query{Raw: sel.Raw})
	if err != nil {
		return err
	}
	events, err := s.log.Events(window)
	if err != nil {
		return err
	}
	defer events.Close()
	free, full := make(chan *TimedBatch, inFlight), make(chan *TimedBatch, inFlight)
	for range inFlight {
		free <- new(TimedBatch)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(full)
		timer := new(exitTimer)
		pairer := everything.newPairer(s, []Collector{timer})
		for n := 1; ; n++ {
			select {
			case timer.batch = <-free:
			case <-ctx.Done():
				return ctx.Err()
			}
			if err := events.Read(&timer.batch.Batch); err == io.EOF {
				return nil
			} else if err != nil {
				return fmt.Errorf("reading %s: %w", s.Path, err)
			}
			if err := timer.time(pairer); err != nil {
				return err
			}
			if full <- timer.batch; n%64 == 0 && sel.Progress != nil {
				sel.Progress(events.Progress())
			}
		}
	})
	group.Go(func() error {
		for batch := range full {
			if err := visit(batch); err != nil {
				return err
			}
			free <- batch
		}
		return nil
	})
	if err := group.Wait(); err != io.EOF {
		return err
	}
	return nil
}

// An exitTimer fills in a batch's Exits.
type exitTimer struct{ batch *TimedBatch }

func (t *exitTimer) time(p *pairer) error {
	b := t.batch
	b.Exits, p.details = b.Exits[:0], b.Details
	for _, run := range b.Runs {
		if err := p.feed(run.Goroutine, b.Events[run.From:run.To], b.Notes); err != nil {
			return err
		}
	}
	return nil
}

func (t *exitTimer) Collect(in *Stretch) error {
	for i := range in.Events {
		if s := &in.Events[i]; s.IsExit() {
			t.batch.Exits = append(t.batch.Exits, Timing{s.Total, s.Self})
		}
	}
	return nil
}

func (t *exitTimer) Finish() error { return nil }
