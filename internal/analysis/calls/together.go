package calls

import (
	"context"
	"slices"
	"sync"
)

// A Job is work that scans the logs, with the context that it is given.
type Job = func(context.Context) error

// Together runs jobs side by side, so that their passes share one reading of
// the logs: a Scan with a job's context waits until every other job has ended
// or waits in a Scan too. The logs are so read as often as the job with the
// most passes asks, whatever the jobs' queries. Scans of the same Selection also
// share the pairing of events, so a further job costs only its collectors. It returns the first error.
//
// A job may call Together, but must not wait for another job in any other way.
func Together(ctx context.Context, jobs ...Job) error {
	if len(jobs) == 0 {
		return nil
	}
	m := meetingOf(ctx)
	if m == nil {
		m = &meeting{running: 1}
		m.ctx, m.cancel = context.WithCancelCause(context.WithValue(ctx, meetingKey{}, m))
		ctx = m.ctx
		defer m.cancel(nil)
	}
	// The jobs take the caller's place, and the last to end gives it back.
	left := len(jobs)
	m.update(func() { m.running += left - 1 })
	var all sync.WaitGroup
	for _, job := range jobs {
		all.Go(func() {
			if err := job(ctx); err != nil {
				m.cancel(err)
			}
			m.update(func() {
				if left--; left > 0 {
					m.running--
				}
			})
		})
	}
	all.Wait()
	return context.Cause(m.ctx)
}

// A meeting is where the jobs of Together wait for each other.
type meeting struct {
	ctx    context.Context
	cancel context.CancelCauseFunc

	mu      sync.Mutex
	running int // jobs that have not ended, and do not wait
	waiting []*pass
}

type meetingKey struct{}

func meetingOf(ctx context.Context) *meeting {
	m, _ := ctx.Value(meetingKey{}).(*meeting)
	return m
}

// share returns once the logs have been read for a pass.
func (m *meeting) share(p *pass) error {
	p.done = make(chan error, 1)
	m.update(func() { m.running, m.waiting = m.running-1, append(m.waiting, p) })
	return <-p.done
}

// update makes a change under the lock. If no job then runs, it reads the logs for those that wait.
func (m *meeting) update(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if change(); m.running > 0 {
		return
	}
	err := read(m.ctx, merge(m.waiting))
	for _, p := range m.waiting {
		p.done <- err
	}
	m.running, m.waiting = len(m.waiting), nil
}

// merge makes one pass of those that want the same events in the same way.
func merge(passes []*pass) (merged []*pass) {
	for _, p := range passes {
		at := slices.IndexFunc(merged, func(other *pass) bool { return other.Selection == p.Selection && other.inOrder == p.inOrder })
		if at < 0 {
			at, merged = len(merged), append(merged, &pass{Selection: p.Selection, inOrder: p.inOrder})
		}
		merged[at].places = merged[at].places || p.places
		merged[at].collectors = append(merged[at].collectors, p.collectors...)
	}
	return merged
}
