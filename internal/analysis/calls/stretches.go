package calls

import (
	"context"
	"fmt"
	"io"

	"github.com/instrument/instrument/internal/read/trace"
)

// EachStretch reads a window of the log on its own, with no filter and no pairing of calls. The events
// are on the log's clock and have the log's names, and are valid only during the visit.
func (s *Source) EachStretch(ctx context.Context, window trace.Window, visit func(trace.Goroutine, []trace.Event, *trace.Batch) error) error {
	events, err := s.log.Events(window)
	if err != nil {
		return err
	}
	defer events.Close()
	var batch trace.Batch
	for ctx.Err() == nil {
		if err := events.Read(&batch); err == io.EOF {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading %s: %w", s.Path, err)
		}
		for _, stretch := range batch.Stretches {
			if err := visit(stretch.Goroutine, batch.Events[stretch.From:stretch.To], &batch); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}
