package calls

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
)

// batchesInFlight lets the reader run ahead of the slowest shard.
const batchesInFlight = 16

// Crowd is so many goroutines alive at the end of a log that they take most of a report's memory.
const Crowd = 100_000

// maxShards is into how many shares at most the goroutines of one log are split. There are
// two for each core, or the few goroutines that ran side by side would often be in the same one.
const maxShards = 8

// A pass is what one Scan wants of a reading of the logs' events.
type pass struct {
	*Selection
	inOrder    bool
	places     bool // a collector has a Placer
	collectors []NewCollector
	done       chan error // if it waits for others to share the reading
	mu         sync.Mutex // held for Finish
}

// A NewCollector makes the collector for one shard of a log.
type NewCollector func(*Source) Collector

// Scan reads every traced log once, on all cores, for all these collectors.
// A goroutine's events all go to one shard, in order.
func (sel *Selection) Scan(ctx context.Context, collectors ...NewCollector) error {
	return (&pass{Selection: sel, collectors: collectors}).run(ctx)
}

// ScanInOrder is Scan with one shard, and one log after another, so that no two collectors run at once.
func (sel *Selection) ScanInOrder(ctx context.Context, collectors ...NewCollector) error {
	return (&pass{Selection: sel, inOrder: true, collectors: collectors}).run(ctx)
}

func (p *pass) run(ctx context.Context) error {
	if m := meetingOf(ctx); m != nil {
		return m.share(p)
	}
	return read(ctx, []*pass{p})
}

// EachStretch reads a window of the log on its own, with no filter and no pairing of calls. The events
// are on the log's clock and have the log's names, and are valid only during the visit.
func (s *Source) EachStretch(ctx context.Context, window trace.Window, visit func(trace.Goroutine, []trace.Event, *trace.Batch) error) error {
	return trace.EachStretch(ctx, s.log, window, visit)
}

// A logPass is the part of a pass that is about one log.
type logPass struct {
	*pass
	source *Source
}

// read reads each log once, for all the passes that want it.
func read(ctx context.Context, passes []*pass) error {
	// The pass with the most logs sets their order.
	slices.SortStableFunc(passes, func(a, b *pass) int { return len(b.Sources) - len(a.Sources) })
	// Requests change the depths of calls, so passes that want them share a reading of their own.
	type reading struct {
		log      trace.Log
		requests bool
	}
	var logs []reading
	var trackers []func(float64)
	wanted, atOnce, meter := map[reading][]logPass{}, runtime.GOMAXPROCS(0), new(progress)
	for _, p := range passes {
		if p.inOrder {
			atOnce = 1
		}
		if meter.tell == nil {
			meter.tell = p.Progress
		}
		for _, s := range p.Sources {
			if s.Mode != model.ModeTrace {
				continue
			}
			log := reading{s.log, p.Requests && len(s.Requests) > 0}
			if wanted[log] == nil {
				logs, trackers = append(logs, log), append(trackers, meter.track(s))
			}
			wanted[log] = append(wanted[log], logPass{p, s})
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i, log := range logs {
		group.Go(func() error { return scanLog(ctx, wanted[log], trackers[i]) })
	}
	return group.Wait()
}

// A sharedBatch goes to every shard, and is reused when the last is done with it.
type sharedBatch struct {
	trace.Batch
	shards []int // of each run
	users  atomic.Int32
}

func scanLog(ctx context.Context, passes []logPass, tell func(share float64)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// The survey of idle waits follows each goroutine too. Begun in the middle of the pass, the two would add up in memory.
	if s := passes[0].source; len(s.Activities) >= Crowd {
		s.Stations()
	}
	free := make(chan *sharedBatch, batchesInFlight)
	for range batchesInFlight {
		free <- new(sharedBatch)
	}
	group, ctx := errgroup.WithContext(ctx)
	var queues []chan *sharedBatch
	picker := &shardPicker{min(2*runtime.GOMAXPROCS(0), maxShards), map[uint64]int{}}
	for _, p := range passes {
		shards := picker.shards
		if p.inOrder {
			shards = 1
		}
		for shard := range shards {
			queue := make(chan *sharedBatch, batchesInFlight)
			queues = append(queues, queue)
			group.Go(func() error { return p.runShard(p.source, shard, queue, free) })
		}
	}
	group.Go(func() error {
		err := readLog(ctx, passes, tell, picker, queues, free)
		for _, queue := range queues {
			close(queue)
		}
		return err
	})
	return group.Wait()
}

// window is the time of the query on the log's own clock. To is never less than 1, since 0 is the end.
func (p *pass) window(s *Source) trace.Window {
	if p.Numbered {
		return trace.Window{}
	}
	window := trace.Window{From: max(0, int64(p.From)-s.Offset), Outline: p.Outline, Landmarks: p.Landmarks && s.Hooked}
	if p.places && s.HasPlaces {
		window.Facts, window.Waits = true, true
	}
	if p.To != 0 {
		window.To = max(1, int64(p.To)-s.Offset)
	}
	return window
}

// windowOf returns a window that covers those of all the passes.
func windowOf(passes []logPass) trace.Window {
	all := passes[0].window(passes[0].source)
	for _, p := range passes[1:] {
		window := p.window(p.source)
		all.Outline, all.Landmarks = all.Outline && window.Outline, all.Landmarks || window.Landmarks
		all.Facts, all.Waits = all.Facts || window.Facts, all.Waits || window.Waits
		if all.From = min(all.From, window.From); window.To == 0 || all.To != 0 && window.To > all.To {
			all.To = window.To
		}
	}
	return all
}

func readLog(ctx context.Context, passes []logPass, tell func(float64), picker *shardPicker, queues []chan *sharedBatch, free chan *sharedBatch) error {
	s := passes[0].source
	window := windowOf(passes)
	window.Requests = passes[0].Requests
	window.Unordered = len(s.Activities) >= Crowd && !slices.ContainsFunc(passes, func(p logPass) bool { return p.inOrder })
	events, err := s.log.Events(window)
	if err != nil {
		return err
	}
	defer events.Close()
	for n := 1; ctx.Err() == nil; n++ {
		var batch *sharedBatch
		select {
		case batch = <-free:
		case <-ctx.Done():
			return ctx.Err()
		}
		if err := events.Read(&batch.Batch); err == io.EOF {
			tell(1)
			return nil
		} else if err != nil {
			return fmt.Errorf("reading %s: %w", s.Path, err)
		}
		batch.shards = batch.shards[:0]
		for i := range batch.Stretches {
			batch.shards = append(batch.shards, picker.shard(batch.Stretches[i].Goroutine.ID))
		}
		batch.users.Store(int32(len(queues)))
		for _, queue := range queues {
			queue <- batch
		}
		if n%64 == 0 {
			tell(events.Progress())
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
		for i, run := range batch.Stretches {
			if batch.shards[i] != shard && !p.inOrder {
				continue
			}
			if err := pairer.feed(run.Goroutine, batch.Events[run.From:run.To], &batch.Batch); err != nil {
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
		if c.Finish != nil {
			if err := c.Finish(); err != nil {
				return err
			}
		}
	}
	return nil
}
