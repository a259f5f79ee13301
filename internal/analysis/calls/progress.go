package calls

import "sync"

// A progress tells what share of one reading of the logs is done.
type progress struct {
	tell func(share float64) // or nil

	mu        sync.Mutex
	done, all float64 // bytes
}

// track adds a log, before the reading begins. It returns the function to tell what share of that log is read.
func (p *progress) track(s *Source) func(share float64) {
	size, read := float64(s.Size+1), 0.0
	p.all += size
	return func(share float64) {
		if p.tell == nil {
			return
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		// Whole bytes add up exactly, so the last share is 1.
		now := float64(int64(share * size))
		p.done, read = p.done+now-read, now
		p.tell(p.done / p.all)
	}
}
