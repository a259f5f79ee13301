package binlog

import (
	"errors"
	"io"
	"math"
	"slices"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/trace"
)

// The log holds a request as a call, whose name comes only with its exit; see logformat.Request.
// A pass either leaves requests out, or gives each entry the name of its exit.

func (sites siteTable) isRequest(site uint32) bool { return sites[site].Class == trace.Request }

// requestIn returns the place of the request among a goroutine's frames, or -1.
func (sites siteTable) requestIn(frames []logformat.Frame) int {
	return slices.IndexFunc(frames, func(f logformat.Frame) bool { return sites.isRequest(f.Site) })
}

// listRequests moves the requests' totals out of those of calls, and lists the open ones.
func listRequests(p *trace.Process, f *facts) {
	if !slices.ContainsFunc(f.sites, func(s trace.Site) bool { return s.Class == trace.Request }) {
		return
	}
	p.Requests, p.OpenRequests = map[uint32]trace.Totals{}, map[uint64]trace.Frame{}
	open := make([]int64, len(f.sites))
	for id, final := range f.goroutines {
		if at := f.sites.requestIn(final.frames); at >= 0 && f.sites[final.frames[at].Site].Name != "" {
			frame := final.frames[at]
			p.OpenRequests[id] = trace.Frame{Site: frame.Site, Start: f.clock.time(frame.Start)}
			open[frame.Site]++
		}
	}
	for i := range p.Sites {
		site, totals := &p.Sites[i], p.Totals[i]
		if site.Class != trace.Request {
			continue
		}
		ended := max(totals.Calls-totals.Unfinished, totals.Outermost) // addTallies may have counted open ones
		// Routing passes through names, such as those of middleware, that no request is left with.
		if totals.Calls, totals.Unfinished = ended+open[i], open[i]; totals.Calls == 0 || site.Name == "" {
			site.Name = ""
		} else {
			site.Package, site.Project, site.Author = "(requests)", "requests", "unknown"
			p.Requests[uint32(i)] = totals
		}
		p.Totals[i] = trace.Totals{}
	}
}

// A namer reads ahead of a pass, in the same stream, to the exit of each request that the pass enters.
type namer struct {
	trace.Reader
	process   *trace.Process
	isRequest []bool
	batch     trace.Batch
	names     []uint32       // of the requests that the pass has yet to enter; 0 for one with no name
	taken     int            // how many came before those
	open      map[uint64]int // by goroutine, the request whose name is still stillOpen
	err       error
}

const stillOpen = math.MaxUint32

// next returns the site of the next request, or 0 if that is to be left out.
func (n *namer) next() (name uint32) {
	for n != nil && n.err == nil && (len(n.names) == 0 || n.names[0] == stillOpen) {
		if n.err = n.Read(&n.batch); n.err == nil {
			for _, stretch := range n.batch.Stretches {
				n.learn(stretch.Goroutine.ID, n.batch.Events[stretch.From:stretch.To])
			}
		}
	}
	if n == nil || len(n.names) == 0 {
		return 0
	}
	if name, n.names, n.taken = n.names[0], n.names[1:], n.taken+1; name == stillOpen {
		return 0
	}
	return name
}

func (n *namer) learn(goroutine uint64, events []trace.Event) {
	for _, e := range events {
		switch role := e.Kind.Role(); {
		case role == trace.Opens && n.isRequest[e.Index]:
			n.open[goroutine], n.names = n.taken+len(n.names), append(n.names, stillOpen)
		case role == trace.Closes && n.isRequest[e.Index]:
			site := e.Index
			if last, ok := n.process.OpenRequests[goroutine]; ok && e.Kind == trace.Unfinished {
				site = last.Site
			}
			if n.process.Sites[site].Name == "" {
				site = 0
			}
			if at, ok := n.open[goroutine]; ok {
				n.names[at-n.taken] = site
				delete(n.open, goroutine)
			}
		}
	}
}

func (sites siteTable) requestMarks() []bool {
	marks := make([]bool, len(sites))
	for i := range sites {
		marks[i] = sites.isRequest(uint32(i))
	}
	return marks
}

// A requestReader names or leaves out the requests in a stream.
type requestReader struct {
	trace.Reader
	isRequest []bool
	window    trace.Window
	names     *namer // nil if all are left out
	busy      map[uint64]serving
}

// A serving is the state of a goroutine that is inside a call or a request.
type serving struct {
	depth    int32  // of the calls that are shown
	requests int32  // more than one only in a damaged log
	name     uint32 // 0 if its request is left out
}

func (r *requestReader) Read(b *trace.Batch) error {
	for {
		if err := r.Reader.Read(b); err != nil {
			return err
		}
		stretches, n := b.Stretches[:0], 0
		for _, stretch := range b.Stretches {
			from := n
			before := r.busy[stretch.Goroutine.ID]
			g := before
			switch n = r.sift(&g, b.Events[:stretch.To], stretch.From, n); g {
			case before:
			case serving{}:
				delete(r.busy, stretch.Goroutine.ID)
			default:
				r.busy[stretch.Goroutine.ID] = g
			}
			if from < n {
				stretches = append(stretches, trace.Stretch{Goroutine: stretch.Goroutine, From: from, To: n})
			}
		}
		if r.names != nil && r.names.err != nil && !errors.Is(r.names.err, io.EOF) {
			return r.names.err
		}
		if b.Stretches, b.Events = stretches, b.Events[:n]; n > 0 {
			return nil
		}
	}
}

func (r *requestReader) Close() error {
	if r.names == nil {
		return r.Reader.Close()
	}
	return errors.Join(r.Reader.Close(), r.names.Close())
}

// sift moves the events that stay, from one index on, to another. It returns the index after them.
func (r *requestReader) sift(g *serving, events []trace.Event, from, to int) int {
	for _, e := range events[from:] {
		switch e.Kind {
		case trace.Enter, trace.Resume:
			if r.isRequest[e.Index] {
				name := r.names.next()
				if g.requests++; g.requests > 1 || name == 0 {
					continue
				}
				g.name, e.Index = name, name
			}
			g.depth++
		case trace.Return, trace.Panic, trace.Goexit, trace.Unfinished, trace.Cut:
			if r.isRequest[e.Index] {
				if g.requests--; g.requests > 0 || g.name == 0 {
					continue
				}
				g.name, e.Index = 0, g.name
			}
			g.depth--
		case trace.Wait:
			if g.depth == 0 && g.requests > 0 && !r.window.Everyone {
				if e.Kind = trace.OutsideWait; !r.window.Waits {
					continue
				}
			}
		case trace.Allocate, trace.Overhead:
			if g.depth == 0 {
				continue
			}
		default:
		}
		events[to] = e
		to++
	}
	return to
}

func (l *log) Events(window trace.Window) (trace.Reader, error) {
	events, err := l.storedEvents(window)
	if err != nil || l.process.Requests == nil {
		return events, err
	}
	r := &requestReader{Reader: events, isRequest: l.events.sites.requestMarks(), window: window, busy: map[uint64]serving{}}
	if window.Requests {
		window.Facts, window.Waits = false, false
		ahead, err := l.storedEvents(window)
		if err != nil {
			return nil, errors.Join(err, events.Close())
		}
		r.names = &namer{Reader: ahead, process: &l.process, isRequest: r.isRequest, open: map[uint64]int{}}
	}
	return r, nil
}
