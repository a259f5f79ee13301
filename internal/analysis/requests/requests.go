// Package requests works out which request each goroutine is working for.
//
// A request is an outermost call of a root function. It owns its own task in the wait graph,
// and ownership is passed forwards along edges: to a goroutine that it starts, until the
// request ends or that goroutine waits for work, and to the work that receives what it sends, until that work ends.
// That work may be in another process. A root call inside it is part of the request, and none itself.
package requests

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/graph"
	"github.com/instrument/instrument/internal/spill/paged"
)

// A Request is an outermost call of a root.
type Request struct {
	*graph.Call
	// HandedOn counts the pieces of work that Visitor.HandedOn was told of before.
	HandedOn int
	// Unreceived counts its Sends that were given up before Visitor.Request was told of it.
	Unreceived int64
	// Receipts are the times at which its first MaxReceipts Sends were received before its end, in order.
	Receipts []int64
	// Calls are the latest that it has made of servers in the logs, in order.
	Calls []RemoteCall

	ended        bool // the tracker has passed its end
	wanted       bool
	lingers      bool    // see Tracker.lingering
	sends, works int     // that it owns, and that are not yet received, or not yet over
	started      []Claim // kept only for Visitor.Claim
}

// A RemoteCall is one of HTTP or gRPC, or any write that has begun a job of a server.
type RemoteCall struct {
	Sent   graph.Point
	Server graph.Goroutine // its ID is 0 until one is known to serve the call
	job    graph.TaskID    // of the goroutine that read it
}

func (r *Request) noteCall(e *graph.Edge) {
	const most = 256
	// When a request comes early, a helper of the HTTP server reads it and passes it on. That is no further call.
	if e.IsCall && !e.IsDispatched && e.From.Goroutine.Process == e.To.Goroutine.Process {
		if i := slices.IndexFunc(r.Calls, func(c RemoteCall) bool { return c.Server == e.From.Goroutine }); i >= 0 {
			r.Calls[i].Server = e.To.Goroutine
			return
		}
	}
	if len(r.Calls) == most {
		r.Calls = slices.Clone(r.Calls[most/2:]) // a visitor may have kept the old ones
	}
	call := RemoteCall{Sent: e.From, job: e.Task}
	if !e.IsDispatched {
		call.Server = e.To.Goroutine
	}
	r.Calls = append(r.Calls, call)
}

// MaxReceipts bounds Request.Receipts.
const MaxReceipts = 1 << 12

// Serial counts from 1, through all logs, in the order in which requests are read.
func (r *Request) Serial() int64 { return -int64(r.Task) }

// A Claim is a part of a goroutine's time that belongs to a request. The calls that
// belong to it are those in that time which have at least Depth calls around them.
// The claims of different requests may overlap, as may a Start's and a Handoff's.
type Claim struct {
	Goroutine graph.Goroutine
	From, To  int64
	Depth     int32
	// Edge is how the request got there. It is nil for the request's own call.
	Edge *graph.Edge
}

// A Visitor is told of requests as the graph gets beyond their ends. Any field may be nil.
type Visitor struct {
	// Wants chooses, at its entry, whether the others are told of a request.
	Wants func(*Request) bool
	// Request is called once for each, in order of their ends within a log.
	// During that call the graph holds all that happened since the request began.
	Request func(*Request) error
	// HandedOn is called, after that, for each piece of work that the request sent to a queue and
	// that outlasted it. The graph then holds what happened in that work since the request ended.
	HandedOn func(*Request, *graph.Work) error
	// Unreceived is called, after Request, for each further Send for which no Receive was found.
	Unreceived func(*Request) error
	// Nested is called in place of Request for a root call that served another request, from across a socket or a pipe.
	Nested func(*Request)
	// Claim is called for each claim of a request, its own call included, once that is over.
	// The request itself may not have ended by then.
	Claim func(*Request, Claim) error
}

// A Tracker follows requests through a graph of its own. It must be closed.
type Tracker struct {
	Graph *graph.Graph
	// IsRoot chooses the requests. At first it takes the calls of the selection's roots, within its window and goroutines.
	IsRoot func(site int32, entry graph.Point) bool

	sel     *calls.Selection
	visitor Visitor
	held    calls.IDMap[Request]       // by task: those that are open, or still own a Send or some work
	owners  *paged.Array[ownership]    // by task, for those that are no root call
	outers  *paged.Array[graph.TaskID] // by serial: the request that a nested call is part of
	credit  int                        // see reached
	// lingering are requests that have just ended, oldest first. A job that goes straight to
	// a waiting worker is logged only once that worker runs, which may be after the request's end.
	lingering []*Request
	err       error // of Visitor.Unreceived
}

type ownership struct {
	request  graph.TaskID
	isStart  bool
	isRemote bool  // the request got there through a socket or a pipe
	left     int64 // when the started goroutine turned to other work, or 0
}

// A request lingers for so long, and among so many.
const (
	lingerTime    = 2e9
	mostLingering = 1 << 12
)

// ownersMemory is how much of Tracker.owners stays in memory.
const ownersMemory = 12 << 20

// NewTracker returns a tracker for the requests of a selection. Only its roots, window and goroutines matter.
func NewTracker(sel *calls.Selection, options graph.Options) *Tracker {
	return &Tracker{
		Graph: graph.New(sel, options), sel: sel, owners: paged.New[ownership](ownersMemory), outers: paged.New[graph.TaskID](ownersMemory / 4),
		IsRoot: func(site int32, entry graph.Point) bool {
			return sel.Traits[site].Root && (sel.To == 0 || entry.Time <= int64(sel.To)) &&
				(len(sel.Goroutines) == 0 || slices.Contains(sel.Goroutines, entry.Goroutine.ID))
		},
	}
}

// Close drops the temporary files.
func (t *Tracker) Close() {
	t.Graph.Close()
	t.owners.Close()
	t.outers.Close()
}

// Follow tells a visitor of the requests of a selection. It takes one pass, from
// the start of each log, since what a request waited for may have begun long before it.
func Follow(ctx context.Context, sel *calls.Selection, v Visitor) error {
	t := NewTracker(sel, graph.Options{})
	defer t.Close()
	return t.Follow(ctx, v)
}

// Follow builds the graph of some logs, or of all if none is given, and tells a visitor of their requests.
func (t *Tracker) Follow(ctx context.Context, v Visitor, logs ...*calls.Source) error {
	t.visitor = v
	return t.Graph.Read(ctx, graph.Visitor{
		IsRoot: t.IsRoot, Began: t.began, Edge: t.passOn, Sent: t.sent, Unreceived: t.unreceived, Left: t.left,
		Owner: t.taskOfOwner, Entered: t.entered, WorkEnded: t.workEnded, CallEnded: t.callEnded, Reached: t.reached,
	}, logs...)
}

// SenderOf returns the task of the request that sent what began a task, or started its goroutine; or 0.
func (t *Tracker) SenderOf(work graph.TaskID) graph.TaskID {
	if work.IsCall() {
		return *t.outers.At(-int64(work))
	}
	return t.owners.At(int64(work)).request
}

func (t *Tracker) taskOfOwner(task graph.TaskID) graph.TaskID {
	if r := t.ownerOf(task); r != nil {
		return r.Task
	}
	return 0
}

// entered finds the root calls that are nested.
func (t *Tracker) entered(c *graph.Call, within graph.TaskID) {
	r := t.ownerOf(within)
	if r != nil && !r.ended && !r.Partial && (r.Process != c.Process || t.owners.At(int64(within)).isRemote) {
		*t.outers.Change(-int64(c.Task)) = r.Task
	}
}

// ownerOf returns the request that owns a task at present, if one does.
func (t *Tracker) ownerOf(task graph.TaskID) *Request {
	if task.IsCall() {
		return t.held.Get(uint64(cmp.Or(t.SenderOf(task), task)))
	}
	o := t.owners.At(int64(task))
	if r := t.held.Get(uint64(o.request)); r != nil && (!o.isStart || !r.ended) {
		return r
	}
	return nil
}

func (t *Tracker) began(c *graph.Call) {
	r := &Request{Call: c}
	r.wanted = t.visitor.Wants == nil || t.visitor.Wants(r)
	t.held.Add(uint64(c.Task), r)
}

// isWanted allows for the selection's From, once the request's end has been read.
func (t *Tracker) isWanted(r *Request) bool {
	return r.wanted && (r.Last == graph.Nowhere || r.End >= int64(t.sel.From))
}

func (t *Tracker) sent(task graph.TaskID) graph.TaskID {
	r := t.ownerOf(task)
	if r == nil {
		return 0
	}
	r.sends++
	return r.Task
}

func (t *Tracker) unreceived(sender graph.TaskID, isMarked bool) {
	r := t.held.Get(uint64(sender))
	if r == nil {
		return
	}
	r.sends--
	if t.release(r); !isMarked || !t.isWanted(r) {
		return
	}
	if !r.ended {
		r.Unreceived++
	} else if t.visitor.Unreceived != nil && t.err == nil {
		t.err = t.visitor.Unreceived(r)
	}
}

func (t *Tracker) left(task graph.TaskID, time int64) {
	if t.owners.At(int64(task)).isStart {
		t.owners.Change(int64(task)).left = time
	}
}

// passOn gives the task at an edge's head to the request at its tail.
func (t *Tracker) passOn(e *graph.Edge) error {
	if e.Kind != graph.Start {
		if r := t.held.Get(uint64(e.Sender)); r != nil {
			r.sends, r.works = r.sends-1, r.works+1
			if e.IsMarked && !r.ended && len(r.Receipts) < MaxReceipts {
				r.Receipts = append(r.Receipts, e.To.Time)
			} else if e.IsCall || e.IsInbound {
				r.noteCall(e)
			}
			*t.owners.Change(int64(e.Task)) = ownership{request: r.Task, isRemote: e.Kind == graph.Transfer}
		}
		return nil
	}
	if t.held.Len() == 0 || e.From.Time < t.Graph.Floor() {
		return nil
	}
	parent := t.Graph.TaskAt(e.From)
	if r := t.ownerOf(parent); r != nil && !r.ended {
		isRemote := parent > 0 && t.owners.At(int64(parent)).isRemote
		*t.owners.Change(int64(e.Task)) = ownership{request: r.Task, isStart: true, isRemote: isRemote}
		if i := slices.IndexFunc(r.Calls, func(c RemoteCall) bool { return c.job == parent && c.Server.ID == 0 }); i >= 0 {
			r.Calls[i].Server = e.To.Goroutine
		}
		if t.visitor.Claim != nil && t.isWanted(r) {
			r.started = append(r.started, Claim{Goroutine: e.To.Goroutine, From: e.To.Time, Edge: new(*e)})
		}
	}
	return nil
}

func (t *Tracker) workEnded(w *graph.Work) error {
	r := t.held.Get(uint64(w.Sender))
	if r == nil {
		return nil
	}
	r.works--
	if t.release(r); !t.isWanted(r) {
		return nil
	}
	if t.visitor.Claim != nil {
		if err := t.visitor.Claim(r, Claim{w.To.Goroutine, w.To.Time, w.End, int32(w.Depth), &w.Edge}); err != nil {
			return err
		}
	}
	if t.visitor.HandedOn == nil || r.Partial || !r.ended || w.LastActive < r.End {
		return nil
	}
	err := t.visitor.HandedOn(r, w)
	r.HandedOn++
	return err
}

func (t *Tracker) callEnded(c *graph.Call) error {
	r := t.held.Get(uint64(c.Task))
	r.ended = true
	if r.lingers = t.Graph.HasPlaces(r.Process); r.lingers {
		t.lingering = append(t.lingering, r)
	}
	if t.release(r); !t.isWanted(r) {
		return nil
	} else if t.SenderOf(c.Task) != 0 {
		if t.visitor.Nested != nil {
			t.visitor.Nested(r)
		}
		return nil
	}
	if t.visitor.Claim != nil {
		for _, claim := range append([]Claim{{Goroutine: graph.Goroutine{Process: r.Process, ID: r.Goroutine}, From: r.Start, Depth: int32(r.Depth)}}, r.started...) {
			if claim.To = r.End; claim.Edge != nil {
				claim.To = min(r.End, cmp.Or(t.owners.At(int64(claim.Edge.Task)).left, r.End))
			}
			if err := t.visitor.Claim(r, claim); err != nil {
				return err
			}
		}
		r.started = nil
	}
	if t.visitor.Request == nil {
		return nil
	}
	return t.visitor.Request(r)
}

func (t *Tracker) release(r *Request) {
	if r.ended && !r.lingers && r.sends == 0 && r.works == 0 {
		t.held.Delete(uint64(r.Task))
	}
}

// reached lets the graph forget what no request can need.
func (t *Tracker) reached(time int64) error {
	for len(t.lingering) > mostLingering || len(t.lingering) > 0 && t.lingering[0].End < time-lingerTime {
		r := t.lingering[0]
		r.lingers, t.lingering[0], t.lingering = false, nil, t.lingering[1:]
		t.release(r)
	}
	// Finding the oldest takes a look at every request, so it is done less often when they are many.
	const looksPerCall = 64
	if t.credit += looksPerCall; t.credit >= t.held.Span() {
		oldest := time
		for _, r := range t.held.All {
			if !r.ended || r.lingers {
				oldest = min(oldest, r.Start)
			} else if r.works > 0 {
				oldest = min(oldest, r.End)
			}
		}
		t.Graph.Forget(oldest)
		t.credit = 0
	}
	if t.sel.To != 0 && time > int64(t.sel.To) && t.held.Len() == 0 {
		return cmp.Or(t.err, t.owners.Err(), t.outers.Err(), io.EOF)
	}
	return cmp.Or(t.err, t.owners.Err(), t.outers.Err())
}
