package causal

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/instrument/instrument/analyze/internal/calls"
	"github.com/instrument/instrument/analyze/internal/spool"
	"github.com/instrument/instrument/analyze/internal/trace"
)

// A lead is a link, and the work that follows its head.
type lead struct {
	Link
	work
}

// The work of a Receive lasts until the call around it ends, or the next
// Receive that is no deeper. That of a start lasts as long as the goroutine.
type work struct {
	depth int32 // the calls around the head
	until int64
}

// A receipt says which Receive some work follows.
type receipt struct {
	process int
	End
	key string
}

// A leadFinder is fed before it is known which transactions are the slowest, so it keeps all on disk.
type leadFinder struct {
	matcher Matcher
	mu      sync.Mutex
	works   spool.Spool // by the time of their Receive
}

func (f *leadFinder) close() {
	f.matcher.Close()
	f.works.Close()
}

// leadsWithin returns the leads whose heads are in the spans, which end at a time, in time order.
func (p *Transactions) leadsWithin(ctx context.Context, spans spans, end time.Duration) ([]lead, error) {
	if p.leads != nil {
		return p.leads.within(ctx, spans)
	}
	// Whose Send a Receive takes depends on all that came before, on any goroutine.
	before, err := p.Select(calls.Query{Filter: calls.Filter{To: end}, Progress: p.Progress})
	if err != nil {
		return nil, err
	}
	var finder leadFinder
	defer finder.close()
	if err := before.Scan(ctx, finder.collector); err != nil {
		return nil, err
	}
	return finder.within(ctx, spans)
}

func (f *leadFinder) within(ctx context.Context, spans spans) ([]lead, error) {
	works, err := f.worksWithin(ctx, spans)
	if err != nil {
		return nil, err
	}
	var leads []lead
	err = f.matcher.Match(ctx, func(l Link) error {
		if !spans.contain(l.To.Time) {
			return nil
		}
		next := lead{l, work{until: math.MaxInt64}}
		if r := (receipt{l.Process, l.To, l.Key}); l.Kind == Handoff {
			next.work, works[r] = *works[r][0], works[r][1:]
		}
		leads = append(leads, next)
		return nil
	})
	slices.SortStableFunc(leads, func(a, b lead) int {
		return cmp.Or(cmp.Compare(a.To.Time, b.To.Time), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.To.Goroutine, b.To.Goroutine),
			cmp.Compare(a.until, b.until), cmp.Compare(a.Key, b.Key))
	})
	return leads, err
}

func (f *leadFinder) worksWithin(ctx context.Context, spans spans) (map[receipt][]*work, error) {
	works := map[receipt][]*work{}
	outsideCalls := map[calls.GoroutineKey]*work{} // each goroutine's latest
	err := f.works.Drain(ctx, func(time int64, record []byte) error {
		if !spans.contain(time) {
			return nil
		}
		n, key := cutNumbers(record)
		r, w := receipt{int(n[0]), End{n[1], time}, key}, &work{int32(n[2]), int64(n[3])}
		if who := (calls.GoroutineKey{Process: r.process, ID: r.Goroutine}); w.depth == 0 {
			if earlier := outsideCalls[who]; earlier != nil {
				earlier.until = time
			}
			outsideCalls[who] = w
		}
		works[r] = append(works[r], w)
		return nil
	})
	return works, err
}

func (f *leadFinder) addWork(r receipt, w work) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.works.Add(r.Time, appendNumbers(nil, numbers{uint64(r.process), r.Goroutine, uint64(w.depth), uint64(w.until)}, r.key))
}

func (f *leadFinder) collector(s *calls.Source) calls.Collector {
	return &leadCollector{endCollector: newEndCollector(&f.matcher, s), finder: f}
}

type leadCollector struct {
	*endCollector
	finder *leadFinder
	open   calls.PerStack[[]openWork]
}

type openWork struct {
	receipt
	depth int32
}

func (c *leadCollector) Collect(in *calls.Stretch) error {
	open, err := c.open.Of(in.Stack), c.endCollector.Collect(in)
	for i := 0; i < len(in.Steps) && err == nil; i++ {
		s := &in.Steps[i]
		for n := len(*open) - 1; n >= 0 && err == nil; n-- {
			last := (*open)[n]
			if ends := s.IsExit() && s.Depth < last.depth || s.Kind == trace.Receive && s.Depth <= last.depth; !ends {
				break
			}
			*open, err = (*open)[:n], c.finder.addWork(last.receipt, work{last.depth, s.Time})
		}
		if s.Kind != trace.Receive {
			continue
		}
		// Outside all calls, nothing says whether the goroutine will be heard of
		// again. So that work is stored at once, and worksWithin ends it.
		if r := (receipt{c.process, End{in.ID, s.Time}, in.Notes[s.Other].Text}); s.Depth > 0 {
			*open = append(*open, openWork{r, s.Depth})
		} else {
			err = cmp.Or(err, c.finder.addWork(r, work{0, math.MaxInt64}))
		}
	}
	return err
}
