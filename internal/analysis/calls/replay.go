package calls

import (
	"cmp"
	"context"
	"fmt"
	"io"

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

// A Replayer reads logs in their readers' order and unfiltered. It serves work that
// needs all goroutines at once, and the raw events that make no Event.
type Replayer struct {
	paired   *Selection // whose filter matters only to its Rider
	trackers map[*Source]func(share float64)
}

// Replayer prepares to read some logs, whose sizes make up the selection's Progress.
func (sel *Selection) Replayer(logs []*Source) (_ *Replayer, err error) {
	r, meter := &Replayer{sel, map[*Source]func(float64){}}, &progress{tell: sel.Progress}
	if sel.Rider == nil {
		r.paired, err = sel.Select(Query{Raw: sel.Raw, Requests: sel.Requests})
	}
	for _, s := range logs {
		r.trackers[s] = meter.track(s)
	}
	return r, err
}

// A Replay yields a window of one log, on the log's own clock. It reads ahead on a goroutine of its own.
type Replay struct {
	free, full chan *TimedBatch
	current    *TimedBatch
	rider      Collector
	stop       context.CancelFunc
	err        error // why full was closed
}

// Open begins a replay, which must be closed.
func (r *Replayer) Open(ctx context.Context, s *Source, window trace.Window) (*Replay, error) {
	const inFlight = 4
	window.Requests = r.paired.Requests
	events, err := s.log.Events(window)
	if err != nil {
		return nil, err
	}
	replay := &Replay{free: make(chan *TimedBatch, inFlight), full: make(chan *TimedBatch, inFlight)}
	for range inFlight {
		replay.free <- new(TimedBatch)
	}
	if r.paired.Rider != nil {
		replay.rider = r.paired.Rider(s)
	}
	ctx, replay.stop = context.WithCancel(ctx)
	go func() {
		defer close(replay.full)
		defer events.Close()
		replay.err = r.fill(ctx, replay, s, events)
	}()
	return replay, nil
}

// fill returns io.EOF once it has read all events.
func (r *Replayer) fill(ctx context.Context, replay *Replay, s *Source, events trace.Reader) error {
	var batch *TimedBatch
	pairer := r.paired.newPairer(s, []Collector{replay.rider, {Collect: func(in *Stretch) error {
		for i := range in.Events {
			if e := &in.Events[i]; e.IsExit() {
				batch.Exits = append(batch.Exits, Timing{e.Total, e.Self})
			}
		}
		return nil
	}}})
	pairer.timesOnly = r.paired.Rider == nil
	for n := 1; ; n++ {
		select {
		case batch = <-replay.free:
		case <-ctx.Done():
			return ctx.Err()
		}
		if err := events.Read(&batch.Batch); err == io.EOF {
			r.trackers[s](1)
			return err
		} else if err != nil {
			return fmt.Errorf("reading %s: %w", s.Path, err)
		}
		batch.Exits = batch.Exits[:0]
		for _, run := range batch.Stretches {
			if err := pairer.feed(run.Goroutine, batch.Events[run.From:run.To], &batch.Batch); err != nil {
				return err
			}
		}
		if replay.full <- batch; n%64 == 0 {
			r.trackers[s](events.Progress())
		}
	}
}

// Next returns a batch that is valid until the next call, or io.EOF after the last.
func (r *Replay) Next() (*TimedBatch, error) {
	if r.current != nil {
		r.free <- r.current
	}
	if r.current = <-r.full; r.current != nil {
		return r.current, nil
	} else if r.err == io.EOF && r.rider.Finish != nil {
		return nil, cmp.Or(r.rider.Finish(), io.EOF)
	}
	return nil, r.err
}

// Close stops the reading, and waits until the log is let go.
func (r *Replay) Close() {
	r.stop()
	for range r.full { //nolint:revive // the channel is closed when the reader has ended
	}
}
