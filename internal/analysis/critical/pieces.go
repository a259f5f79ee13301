package critical

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/graph"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/requests"
	"github.com/instrument/instrument/internal/read/trace"
)

// ErrNoSuchCall says that the log does not hold the whole of a call.
var ErrNoSuchCall = errors.New("the log holds no whole call with that goroutine, start and end")

// PathOf returns the critical path of one call, as [Finder.Pieces] does. It reads as little as it can around the
// call. The call is the outermost on its goroutine that has the span's start and end; if there is none, the error is ErrNoSuchCall.
func PathOf(ctx context.Context, sel *calls.Selection, call model.Span, least int64) ([]model.PathPiece, error) {
	if call.Process < 0 || call.Process >= len(sel.Sources) {
		return nil, ErrNoSuchCall
	}
	sel, err := sel.Select(calls.Query{Raw: sel.Raw, Requests: sel.Requests})
	if err != nil {
		return nil, err
	}
	return wanted{
		begins: func(_ int32, time int64) bool { return time == call.Start },
		end:    call.End,
		pieces: func(f *Finder, r *requests.Request) []model.PathPiece { return f.Pieces(r, least) },
	}.follow(ctx, sel, call)
}

// wanted tells one call from the others of its goroutine.
type wanted struct {
	begins func(site int32, time int64) bool
	end    int64 // 0 for any
	pieces func(*Finder, *requests.Request) []model.PathPiece
}

// follow reads as little as it can around a span that holds the call.
func (want wanted) follow(ctx context.Context, sel *calls.Selection, call model.Span) ([]model.PathPiece, error) {
	source := sel.Sources[call.Process]
	logs := slices.DeleteFunc(slices.Clone(sel.Sources), func(s *calls.Source) bool {
		return s != source && (!source.Talks || !s.Talks || s.Offset > call.End || s.Offset+s.Elapsed < call.Start)
	})
	until := max(1, call.End)
	if source.Talks { // the goroutines that were woken together with this one may run later
		until += graph.TalkLag
	}
	readFrom := func(from int64) (pieces []model.PathPiece, err error) {
		t := requests.NewTracker(sel, graph.Options{Window: trace.Window{From: from, To: until}})
		defer t.Close()
		t.IsRoot = func(site int32, entry graph.Point) bool {
			return entry.Goroutine == graph.Goroutine{Process: call.Process, ID: call.Goroutine} && want.begins(site, entry.Time)
		}
		found := false
		err = t.Follow(ctx, requests.Visitor{Request: func(r *requests.Request) error {
			if found = (want.end == 0 || r.End == want.end) && !r.Partial; !found {
				return nil
			}
			pieces = want.pieces(NewFinder(t), r)
			return io.EOF
		}}, logs...)
		if err == nil && !found {
			err = ErrNoSuchCall
		}
		return pieces, err
	}
	const margin = 10e6 // time for the goroutines that the call waited for to have had an event
	near := call.Start - (call.End - call.Start) - margin
	pieces, err := readFrom(near)
	isUnknown := func(piece model.PathPiece) bool { return piece.State == unknown.String() }
	if err == nil && near > source.Offset && source.Hooked && slices.ContainsFunc(pieces, isUnknown) {
		return readFrom(0)
	}
	return pieces, err
}

// Pieces returns a request's critical path in time order. The pieces' durations add up
// to its Duration. Neighbours that are each shorter than least are folded into one, with no name.
// Unless least is 0, so are the turns in which one function runs and waits for a CPU.
func (f *Finder) Pieces(r *requests.Request, least int64) []model.PathPiece {
	w := &f.main
	w.exact = true
	measured := slices.Clone(f.measure(r).Times.sums)
	w.compensate(r)
	reported := slices.Clone(w.Times.sums)
	list, hottest := pieceList{least: least}, f.hottestLines(&w.Path)
	w.list = func(who graph.Goroutine, step Step, from, to int64) {
		// Each piece bears its share of what its step has lost, and the last bears the rest.
		duration := reported[step]
		if measured[step] > to-from {
			duration = min(duration, int64(math.Round(float64(duration)*float64(to-from)/float64(measured[step]))))
		}
		measured[step], reported[step] = measured[step]-(to-from), reported[step]-duration
		where := f.graph.Where(step.Spot())
		piece := model.PathPiece{
			PathPlace: Describe(where, step.State()), WokeAt: model.PlaceOf(w.wokeAt, where.Source.MainPackage),
			Time: duration, Process: where.Source.Index, PID: where.Source.PID, Goroutine: who.ID, Start: from, End: to,
		}
		if line, isSampled := hottest[where.Name]; isSampled && isBusy(step.State()) {
			piece.At, piece.IsVague = line, false
		}
		w.wokeAt = nil
		list.prepend(piece, step.State())
	}
	f.measure(r)
	w.list, w.exact = nil, false
	list.fold()
	slices.Reverse(list.pieces)
	return list.pieces
}

// hottestLines returns the line with the most samples in each function of a path.
func (f *Finder) hottestLines(path *Path) map[string]model.Place {
	lines, most := map[string]model.Place{}, map[string]int64{}
	for _, step := range path.Times.Keys {
		if where := f.graph.Where(step.Spot()); step.State() == Sampled && path.Times.Of(step) > most[where.Name] {
			lines[where.Name], most[where.Name] = Describe(where, Sampled).At, path.Times.Of(step)
		}
	}
	return lines
}

// A pieceList is built from its end.
type pieceList struct {
	least  int64
	pieces []model.PathPiece
}

func isBusy(state State) bool {
	return state == State(trace.Running) || state == State(trace.Runnable) || state == State(trace.Descheduled)
}

func (l *pieceList) prepend(piece model.PathPiece, state State) {
	if l.least > 0 && isBusy(state) {
		piece.Busy.Time[state], piece.Busy.Measured = piece.Time, true
	}
	if n := len(l.pieces) - 1; n >= 0 {
		next := &l.pieces[n]
		areBusy := piece.Busy.Measured && next.Busy.Measured && next.Name == piece.Name
		if next.Goroutine == piece.Goroutine && next.PID == piece.PID && (areBusy || next.PathPlace == piece.PathPlace) {
			if next.Start, next.Time = piece.Start, next.Time+piece.Time; areBusy {
				next.Busy.Time[state] += piece.Time
				next.State = trace.State(slices.Index(next.Busy.Time[:], slices.Max(next.Busy.Time[:]))).String()
			}
			return
		}
	}
	l.fold()
	l.pieces = append(l.pieces, piece)
}

// fold joins the earliest piece, which is complete, to the next, if both are short.
func (l *pieceList) fold() {
	n := len(l.pieces) - 1
	if n < 1 {
		return
	}
	if piece, next := l.pieces[n], &l.pieces[n-1]; piece.Time < l.least && (next.Folded > 0 || next.Time < l.least) {
		*next = model.PathPiece{Time: piece.Time + next.Time, Start: piece.Start, End: next.End, Folded: max(next.Folded, 1) + 1}
		l.pieces = l.pieces[:n]
	}
}
