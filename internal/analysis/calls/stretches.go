package calls

import (
	"context"

	"github.com/instrument/instrument/internal/read/trace"
)

// EachStretch reads a window of the log on its own, with no filter and no pairing of calls. The events
// are on the log's clock and have the log's names, and are valid only during the visit.
func (s *Source) EachStretch(ctx context.Context, window trace.Window, visit func(trace.Goroutine, []trace.Event, *trace.Batch) error) error {
	return trace.EachStretch(ctx, s.log, window, visit)
}
