package calls

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/instrument/instrument/analyze/internal/model"
	"github.com/instrument/instrument/analyze/internal/trace"
)

// batchesInFlight lets the reader run ahead of the slowest shard.
const batchesInFlight = 16

// A pass is one reading of the logs' events.
type pass struct {
	*Selection
	shards     int // how many goroutines share a log's goroutines
	collectors []NewCollector

	mu   sync.Mutex // held for Finish and for progress
	read []float64  // the share of each source
}

// A NewCollector makes the collector for one shard of a log.
type NewCollector func(*Source) Collector

// Scan reads every traced log once, on all cores, for all these collectors.
// A goroutine's steps all go to one shard, in order.
func (sel *Selection) Scan(ctx context.Context, collectors ...NewCollector) error {
	return sel.scan(ctx, runtime.GOMAXPROCS(0), collectors)
}

// ScanInOrder is Scan with one shard, and one log after another, so that no two collectors run at once.
func (sel *Selection) ScanInOrder(ctx context.Context, collectors ...NewCollector) error {
	return sel.scan(ctx, 1, collectors)
}

func (sel *Selection) scan(ctx context.Context, cores int, collectors []NewCollector) error {
	p := &pass{Selection: sel, shards: min(cores, 8), collectors: collectors, read: make([]float64, len(sel.Sources))}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cores)
	for _, s := range sel.Sources {
		if s.Mode == model.ModeTrace {
			group.Go(func() error { return p.scanLog(ctx, s) })
		}
	}
	return group.Wait()
}

// A sharedBatch goes to every shard, and is reused when the last is done with it.
type sharedBatch struct {
	trace.Batch
	shards []int // of each run
	users  atomic.Int32
}

func (p *pass) scanLog(ctx context.Context, s *Source) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	free := make(chan *sharedBatch, batchesInFlight)
	for range batchesInFlight {
		free <- new(sharedBatch)
	}
	group, ctx := errgroup.WithContext(ctx)
	queues := make([]chan *sharedBatch, p.shards)
	for i := range queues {
		queues[i] = make(chan *sharedBatch, batchesInFlight)
		group.Go(func() error { return p.runShard(s, i, queues[i], free) })
	}
	group.Go(func() error {
		err := p.readLog(ctx, s, queues, free)
		for _, queue := range queues {
			close(queue)
		}
		return err
	})
	return group.Wait()
}

// window is the time of the query on the log's own clock. To is never less than 1, since 0 is the end.
func (p *pass) window(s *Source) trace.Window {
	window := trace.Window{From: max(0, int64(p.From)-s.Offset)}
	if p.To != 0 {
		window.To = max(1, int64(p.To)-s.Offset)
	}
	return window
}

func (p *pass) readLog(ctx context.Context, s *Source, queues []chan *sharedBatch, free chan *sharedBatch) error {
	events, err := s.log.Events(p.window(s))
	if err != nil {
		return err
	}
	defer events.Close()
	picker := shardPicker{len(queues), map[uint64]int{}}
	for n := 1; ctx.Err() == nil; n++ {
		var batch *sharedBatch
		select {
		case batch = <-free:
		case <-ctx.Done():
			return ctx.Err()
		}
		if err := events.Read(&batch.Batch); err == io.EOF {
			p.progress(s, 1)
			return nil
		} else if err != nil {
			return fmt.Errorf("reading %s: %w", s.Path, err)
		}
		batch.shards = batch.shards[:0]
		for i := range batch.Runs {
			batch.shards = append(batch.shards, picker.shard(batch.Runs[i].Goroutine.ID))
		}
		batch.users.Store(int32(len(queues)))
		for _, queue := range queues {
			queue <- batch
		}
		if n%64 == 0 {
			p.progress(s, events.Progress())
		}
	}
	return ctx.Err()
}

// A shardPicker gives each goroutine its shard. The first are assigned in turn, since a
// hash would spread a few busy workers unevenly; the rest are hashed, to bound memory.
type shardPicker struct {
	shards   int
	assigned map[uint64]int
}

func (d *shardPicker) shard(id uint64) int {
	const maxAssigned, goldenRatio = 256, 0x9e3779b97f4a7c15
	shard, ok := d.assigned[id]
	switch {
	case ok:
	case len(d.assigned) < maxAssigned:
		shard = len(d.assigned) % d.shards
		d.assigned[id] = shard
	default:
		shard = int(id*goldenRatio>>40) % d.shards
	}
	return shard
}

func (p *pass) runShard(s *Source, shard int, queue, free chan *sharedBatch) error {
	var collectors []Collector
	for _, newCollector := range p.collectors {
		collectors = append(collectors, newCollector(s))
	}
	pairer := p.newPairer(s, collectors)
	for batch := range queue {
		for i, run := range batch.Runs {
			if batch.shards[i] != shard {
				continue
			}
			if err := pairer.feed(run.Goroutine, batch.Events[run.From:run.To], batch.Notes); err != nil {
				return err
			}
		}
		if batch.users.Add(-1) == 0 {
			free <- batch
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range collectors {
		if err := c.Finish(); err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) progress(s *Source, share float64) {
	if p.Progress == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.read[s.Index] = share
	var done, all float64
	for i, other := range p.Sources {
		if other.Mode == model.ModeTrace {
			done += p.read[i] * float64(other.Size+1)
			all += float64(other.Size + 1)
		}
	}
	p.Progress(done / all)
}
