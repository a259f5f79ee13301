package calls

import (
	"regexp"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/read/trace"
)

// PlaceOf returns the place of a backtrace: its innermost frame outside the standard library, if it has one.
func (s *Source) PlaceOf(id trace.BacktraceID) model.Place {
	return model.PlaceOf(s.Backtrace(id).At, s.MainPackage)
}

// StackOf returns all frames of a backtrace, innermost first.
func (s *Source) StackOf(id trace.BacktraceID) []model.Place {
	return lists.Map(s.Backtrace(id).Frames, func(frame *trace.Place) model.Place { return model.PlaceOf(frame, s.MainPackage) })
}

// PlaceName spells the place of a backtrace, or returns "" if that is unknown. Exports ask for it at every wait.
func (s *Source) PlaceName(id trace.BacktraceID) string {
	if s.Backtrace(id).At == nil {
		return ""
	}
	return s.placeNames()[id]
}

func (s *Source) namePlaces() (byID []string) {
	for id := range s.Backtraces {
		byID = append(byID, s.PlaceOf(trace.BacktraceID(id)).String())
	}
	return byID
}

// wrapsLock matches a method that only stands for a lock's own, such as (*SafeMutex).Lock.
var wrapsLock = regexp.MustCompile(`\.((Try)?R?Lock|r?lock)$`)

// LockFrame is the place of a backtrace, but passes over wrappers of a lock as far as it has frames for that. It may be nil.
func (s *Source) LockFrame(id trace.BacktraceID) *trace.Place {
	backtrace := s.Backtrace(id)
	at := backtrace.At
	for i := slices.Index(backtrace.Frames, at) + 1; i < len(backtrace.Frames) && strings.HasSuffix(at.Function, "ock") && wrapsLock.MatchString(at.Function); i++ {
		if !backtrace.Frames[i].Standard {
			at = backtrace.Frames[i]
		}
	}
	return at
}

// LockPlaceOf names the LockFrame: the line that takes a lock, or that waits for it.
func (s *Source) LockPlaceOf(id trace.BacktraceID) model.Place {
	return model.PlaceOf(s.LockFrame(id), s.MainPackage)
}
