package trace

import (
	"context"
	"fmt"
	"io"
)

// EachStretch makes a pass over a window of a log. The events are valid only during the visit.
func EachStretch(ctx context.Context, log Log, window Window, visit func(Goroutine, []Event, *Batch) error) error {
	events, err := log.Events(window)
	if err != nil {
		return err
	}
	defer events.Close()
	var batch Batch
	for ctx.Err() == nil {
		if err := events.Read(&batch); err == io.EOF {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading %s: %w", log.Process().Path, err)
		}
		for _, stretch := range batch.Stretches {
			if err := visit(stretch.Goroutine, batch.Events[stretch.From:stretch.To], &batch); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}
