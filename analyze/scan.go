package analyze

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/instrument/instrument/analyze/internal/trace"
)

// batchesInFlight lets the reader run ahead of the slowest shard.
const batchesInFlight = 16

// A pass is one reading of the logs' events.
type pass struct {
	*Analysis
	shards     int // how many goroutines share a log's goroutines
	collectors func(*source) []collector

	mu   sync.Mutex // held for finish and for progress
	read []float64  // the share of each source
}

// scan reads every traced log on all cores. It makes collectors for each shard
// of each log, and a goroutine's steps all go to one shard, in order.
func (a *Analysis) scan(ctx context.Context, collectors func(*source) []collector) error {
	return a.scanWith(ctx, runtime.GOMAXPROCS(0), collectors)
}

// scanWith is scan on so many cores. With one, no two collectors run at once.
func (a *Analysis) scanWith(ctx context.Context, cores int, collectors func(*source) []collector) error {
	p := &pass{Analysis: a, shards: min(cores, 8), collectors: collectors, read: make([]float64, len(a.sources))}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cores)
	for _, s := range a.sources {
		if s.Mode == modeTrace {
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

func (p *pass) scanLog(ctx context.Context, s *source) error {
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

func (p *pass) readLog(ctx context.Context, s *source, queues []chan *sharedBatch, free chan *sharedBatch) error {
	events, err := s.log.Events(trace.Window{})
	if err != nil {
		return err
	}
	defer events.Close()
	dealer := dealer{len(queues), map[uint64]int{}}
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
			batch.shards = append(batch.shards, dealer.shard(batch.Runs[i].Goroutine.ID))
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

// A dealer gives each goroutine its shard. The first are dealt in turn, since a
// hash would spread a few busy workers unevenly; the rest are hashed, to bound memory.
type dealer struct {
	shards int
	dealt  map[uint64]int
}

func (d *dealer) shard(id uint64) int {
	const maxDealt, goldenRatio = 256, 0x9e3779b97f4a7c15
	shard, ok := d.dealt[id]
	switch {
	case ok:
	case len(d.dealt) < maxDealt:
		shard = len(d.dealt) % d.shards
		d.dealt[id] = shard
	default:
		shard = int(id*goldenRatio>>40) % d.shards
	}
	return shard
}

func (p *pass) runShard(s *source, shard int, queue, free chan *sharedBatch) error {
	collectors := p.collectors(s)
	pairer := p.newPairer(s, collectors)
	for batch := range queue {
		for i, run := range batch.Runs {
			if batch.shards[i] != shard {
				continue
			}
			if err := pairer.run(run.Goroutine, batch.Events[run.From:run.To], batch.Notes); err != nil {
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
		c.finish()
	}
	return nil
}

func (p *pass) progress(s *source, share float64) {
	if p.options.Progress == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.read[s.index] = share
	var done, all float64
	for i, other := range p.sources {
		if other.Mode == modeTrace {
			done += p.read[i] * float64(other.Size+1)
			all += float64(other.Size + 1)
		}
	}
	p.options.Progress(done / all)
}

// An idSet holds goroutine ids, which are dense, in about a bit each.
type idSet map[uint64]uint64

// add reports whether id is new.
func (s idSet) add(id uint64) bool {
	word, bit := s[id/64], uint64(1)<<(id%64)
	if word&bit != 0 {
		return false
	}
	s[id/64] = word | bit
	return true
}
