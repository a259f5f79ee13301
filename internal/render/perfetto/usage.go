package perfetto

import (
	"slices"

	"github.com/instrument/instrument/internal/analysis/model"
)

// The ids of the arguments for states and allocations.
const (
	selfAllocsID = durationID + 1 + iota
	selfBytesID
	allocsID
	bytesID
	longestWaitID
	firstStateID
)

// withUsageNames adds those arguments' names to the interned data, if any log has hooks.
func withUsageNames(names message, processes []model.Process) message {
	if !slices.ContainsFunc(processes, func(p model.Process) bool { return p.Hooked }) {
		return names
	}
	for i, name := range []string{"self_allocs", "self_bytes", "allocs", "bytes", "longest_wait_ns"} {
		names = names.nested(internedAnnotation, entry(selfAllocsID+uint64(i), name))
	}
	for state := range model.StateCount {
		names = names.nested(internedAnnotation, entry(firstStateID+uint64(state), state.String()+"_ns"))
	}
	return names
}

// withUsage adds a call's states and allocations to the end of its slice.
// Most calls only run, and get no argument, which keeps the trace small.
func (w *writer) withUsage(event message, u *model.Usage) message {
	if u.Wait().Value > 0 {
		for state, time := range &u.States.Time {
			if time != 0 {
				event = w.withNumber(event, firstStateID+uint64(state), time)
			}
		}
	}
	if u.Allocs.Value > 0 {
		for i, figure := range [...]model.Figure{u.SelfAllocs, u.SelfBytes, u.Allocs, u.Bytes} {
			event = w.withNumber(event, selfAllocsID+uint64(i), figure.Value)
		}
	}
	return event
}

// withPlaces adds where a goroutine waited, and where its waker ended that, as far as they are known.
func withPlaces(event message, wait *model.Wait) message {
	if wait.At != "" {
		event = event.annotated("waited_at", wait.At)
	}
	if wait.WokenAt != "" {
		event = event.annotated("woken_at", wait.WokenAt)
	}
	return event
}

func (w *writer) withNumber(event message, nameID uint64, value int64) message {
	w.field = w.field[:0].number(annotationNameID, nameID).number(annotationInt, uint64(value))
	return event.nested(eventAnnotation, w.field)
}
