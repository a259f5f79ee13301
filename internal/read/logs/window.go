package logs

import (
	"slices"
	"time"

	"github.com/instrument/instrument/internal/read/binlog"
)

// OpenWindow is Open for one who will read only the chosen time. It spares a log that
// has an index the check of its other events, and one that is not chosen all checks.
func OpenWindow(choice Choice, paths ...string) (*Set, error) {
	set, err := openAll(binlog.OpenUnchecked, paths)
	if err != nil {
		return nil, err
	}
	chosen, window, err := set.Choose(choice)
	if err != nil {
		_ = set.Close()
		return nil, err
	}
	for i, offset := range chosen.Offsets() {
		checked, err := binlog.Check(chosen.logs[i], window.Shift(-offset))
		if err != nil {
			_ = set.Close()
			return nil, err
		}
		checked.Process().Alignment = chosen.logs[i].Process().Alignment
		set.logs[slices.Index(set.logs, chosen.logs[i])] = checked
	}
	return set, nil
}

// Offsets returns what to add to each log's times to put them on the common
// clock, which starts with the earliest process.
func (s *Set) Offsets() []int64 {
	var epoch time.Time
	offsets := make([]int64, len(s.logs))
	for i, log := range s.logs {
		start := alignedStart(log.Process())
		// RTL text need not say when it began.
		if epoch.IsZero() {
			epoch = start
		}
		offsets[i] = int64(start.Sub(epoch))
	}
	return offsets
}
