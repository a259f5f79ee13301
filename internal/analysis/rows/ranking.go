package rows

import (
	"context"

	"github.com/instrument/instrument/internal/analysis/latency"
	"github.com/instrument/instrument/internal/analysis/requests"
	"github.com/instrument/instrument/internal/spill/spool"
)

// A choice says which transactions are slow enough to be wanted.
type choice struct {
	percentile float64 // 0 for all
	byMessage  bool    // the percentile is within each group of one first message
	most       int64   // 0 for all
}

func (c choice) takesAll() bool { return c.percentile == 0 && c.most == 0 }

// A ranking sorts requests by duration, through a spool, so that any number can be ranked exactly.
type ranking struct {
	choice
	sorted spool.Spool
	groups map[string]int64 // indexes into counts
	counts []int64
}

func newRanking(c choice) *ranking { return &ranking{choice: c, groups: map[string]int64{}} }

func (k *ranking) close() { k.sorted.Close() }

func (k *ranking) add(r *requests.Request, order int64) error {
	var message string
	if k.byMessage {
		message = r.Message
	}
	group, known := k.groups[message]
	if !known {
		if len(k.counts) == latency.MaxGroups {
			return latency.TooManyGroups(message)
		}
		group, k.counts = int64(len(k.counts)), append(k.counts, 0)
		k.groups[message] = group
	}
	k.counts[group]++
	return k.sorted.Add(-r.Duration, spool.AppendInts(make([]byte, 0, 16), group, order))
}

// slowest yields the order of each request that is wanted.
func (k *ranking) slowest(ctx context.Context, yield func(order int64)) error {
	room, taken := k.counts, int64(0)
	for group := range room {
		if k.percentile != 0 {
			room[group] = latency.CallsInBand(room[group], k.percentile)
		}
	}
	return k.sorted.Drain(ctx, func(_ int64, record []byte) error {
		fields := spool.Ints(record)
		if group := fields.Next(); room[group] > 0 && (k.most == 0 || taken < k.most) {
			room[group]--
			taken++
			yield(fields.Next())
		}
		return nil
	})
}
