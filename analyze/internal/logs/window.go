package logs

import (
	"time"

	"github.com/instrument/instrument/analyze/internal/binlog"
	"github.com/instrument/instrument/analyze/internal/trace"
)

// OpenWindow is Open for one who will read only a window of the common clock.
// It spares a log that has an index the check of its other events.
func OpenWindow(window trace.Window, paths ...string) (*Set, error) {
	set, err := openAll(binlog.OpenUnchecked, paths)
	if err != nil {
		return nil, err
	}
	for i, offset := range set.Offsets() {
		checked, err := binlog.Check(set.logs[i], window.Shift(-offset))
		if err != nil {
			_ = set.Close()
			return nil, err
		}
		set.logs[i] = checked
	}
	return set, nil
}

// Offsets returns what to add to each log's times to put them on the common
// clock, which starts with the earliest process.
func (s *Set) Offsets() []int64 {
	var epoch time.Time
	offsets := make([]int64, len(s.logs))
	for i, log := range s.logs {
		start := log.Process().Start
		// RTL text need not say when it began.
		if epoch.IsZero() {
			epoch = start
		}
		offsets[i] = int64(start.Sub(epoch))
	}
	return offsets
}
