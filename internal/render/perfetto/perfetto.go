// Package perfetto writes a trace for ui.perfetto.dev and trace_processor: a track
// for each goroutine, a slice for each call, an instant for each message, and
// arrows for go statements, timelog's Send and Receive, and on request wake-ups.
//
// Slices are as measured. Where the compensated duration differs, it is the
// slice's argument duration_ns.
package perfetto

import (
	"bufio"
	"context"
	"fmt"
	"io"

	"github.com/instrument/instrument/internal/analysis/arrows"
	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/graph"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/render/internal/require"
	"github.com/instrument/instrument/internal/spill/spool"
)

// maxLevels leaves room for an instant within the 512 levels that Perfetto takes.
const maxLevels = 511

// The ids of interned things that are not a site's.
const (
	durationID = 1 // an annotation's name
	systemID   = 1 // a category
)

type writer struct {
	out  *bufio.Writer
	held spool.Spool // events, until they are in time order
	tracks
	flows
	linked bool  // some stamp can be the end of an arrow
	now    int64 // the time that is being released

	owners  map[string]uint64 // their category ids
	begins  []message         // by site: the fields that name its slices
	tooDeep []int64           // calls, by process

	// Buffers.
	event, field, record, packet, framed message
}

// Options say what a trace holds besides the analysis.
type Options struct {
	WakeUps bool // draw who ended each wait inside a call
}

// Write writes the trace, with its events in time order.
func (o Options) Write(ctx context.Context, out io.Writer, a *engine.Analysis) error {
	if err := require.Stamps(a, "perfetto"); err != nil {
		return err
	}
	w := &writer{
		out: bufio.NewWriterSize(out, 1<<16), tracks: newTracks(a.Processes()),
		flows:  flows{waiting: map[flowEnd][]uint64{}, begun: map[uint64]bool{}, early: map[uint64]flowEnd{}},
		owners: map[string]uint64{}, begins: make([]message, len(a.Sites())), tooDeep: make([]int64, len(a.Processes())),
	}
	defer w.held.Close()
	names := message{}.nested(internedAnnotation, entry(durationID, "duration_ns")).nested(internedCategory, entry(systemID, "system"))
	w.declare(message{}.number(packetFlags, stateCleared).nested(packetInterned, withUsageNames(names, a.Processes())))
	for i := range a.Processes() {
		w.declare(w.processTrack(i))
	}
	sel, err := a.TopSelection(ctx)
	if err != nil {
		return err
	}
	creators := arrows.Creators{}
	if err := sel.ScanInOrder(ctx, sel.Walker(w.add), creators.Collector); err != nil {
		return err
	}
	if err := w.addArrows(ctx, sel, creators, o.WakeUps); err != nil {
		return err
	}
	if err := w.addRemarks(a); err != nil {
		return err
	}
	if err := w.held.Drain(ctx, w.release); err != nil {
		return err
	}
	return w.out.Flush()
}

func entry(id uint64, name string) message {
	return message{}.number(entryID, id).text(entryName, name)
}

func (w *writer) add(s *model.Stamp) error {
	track := w.trackOf(s.Process.Index, s.Goroutine.ID)
	switch s.Kind {
	case model.Begin:
		w.declare(w.goroutineTrack(s))
		w.linked = w.linked || s.Goroutine.Parent != 0
		return nil
	case model.Enter, model.Exit:
		return w.addSlice(s, track)
	case model.Message:
		w.event = w.event[:0].point(track, "message", s.Text)
		if s.Site.Project+s.Site.Author+s.Site.Name != "" {
			w.event = w.event.annotated("owner", s.Site.Subject())
		}
		return w.hold(s.Time, w.event)
	case model.Send, model.Receive:
		w.linked = true
		return w.holdEnd(s.Time, flowEnd{s.Kind, track, s.Text})
	}
	return nil
}

func (w *writer) addSlice(s *model.Stamp, track uint64) error {
	if s.Level >= maxLevels {
		if s.Kind == model.Enter {
			w.tooDeep[s.Process.Index]++
		}
		return nil
	}
	e := w.event[:0].number(eventTrack, track)
	if s.Kind == model.Enter {
		e = append(e.number(eventType, sliceBegin), w.intern(s.Site)...)
		if s.Resumed {
			e = e.annotated("entry", "not in the log")
		}
	} else {
		if e = e.number(eventType, sliceEnd); s.Duration != s.Time-s.Start {
			e = w.withNumber(e, durationID, s.Duration)
		}
		if s.States.Measured {
			e = w.withUsage(e, &s.Usage)
		}
		if wait := &s.LongestWait; wait.Length > 0 {
			e = withPlaces(w.withNumber(e, longestWaitID, wait.Length), wait)
		}
		if s.Outcome != model.Returned {
			e = e.annotated("outcome", s.Outcome.String())
		}
	}
	w.event = e
	return w.hold(s.Time, e)
}

// intern declares a site's name, owner and place at its first call, and returns the fields that refer to them.
func (w *writer) intern(site *model.Site) message {
	if fields := w.begins[site.Index]; fields != nil {
		return fields
	}
	id := uint64(site.Index + 1)
	data, fields := message{}.nested(internedName, entry(id, site.Name)), message{}.number(eventNameID, id)
	owner := site.Owner()
	if w.owners[owner] == 0 {
		w.owners[owner] = systemID + 1 + uint64(len(w.owners))
		data = data.nested(internedCategory, entry(w.owners[owner], owner))
	}
	if fields = fields.number(eventCategoryIDs, w.owners[owner]); site.System {
		fields = fields.number(eventCategoryIDs, systemID)
	}
	if site.File != "" {
		data = data.nested(internedLocation, message{}.number(entryID, id).text(locationFile, site.File).number(locationLine, uint64(site.Line)))
		fields = fields.number(eventLocationID, id)
	}
	w.declare(message{}.number(packetFlags, needsState).nested(packetInterned, data))
	w.begins[site.Index] = fields
	return fields
}

// addRemarks puts what the reader must know on the processes' own tracks.
func (w *writer) addRemarks(a *engine.Analysis) error {
	var err error
	say := func(process int, sentences ...string) {
		for _, sentence := range sentences {
			if err == nil {
				err = w.hold(a.Processes()[process].Offset, message{}.point(processTrackID(process), "instrument", sentence))
			}
		}
	}
	for _, warning := range a.Warnings() {
		say(0, "Warning: "+warning)
	}
	for i, calls := range w.tooDeep {
		if calls > 0 {
			say(i, fmt.Sprintf("Warning: %d calls below level %d are left out, since Perfetto nests no deeper.", calls, maxLevels))
		}
	}
	if w.unpaired > 0 {
		say(0, fmt.Sprintf("Warning: %d sends have no arrow, since at most %d may wait for their receives at once.", w.unpaired, graph.MaxQueued))
	}
	say(0, a.Notes()...)
	if a.Options().From > 0 && w.last > 0 {
		say(0, arrows.WindowNote)
	}
	say(0, "Slices are as measured. Where the reported duration differs, it is their argument duration_ns.")
	return err
}

// declare writes a packet that is not an event. All of those come first.
func (w *writer) declare(packet message) { _ = w.write(packet) } // Flush reports errors

func (w *writer) write(packet message) error {
	w.framed = w.framed[:0].nested(tracePacket, packet.number(packetSequence, 1))
	_, err := w.out.Write(w.framed)
	return err
}
