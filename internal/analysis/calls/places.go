package calls

import (
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
)

// PlaceOf returns the place of a backtrace: its innermost frame outside the standard library, if it has one.
func (s *Source) PlaceOf(id trace.BacktraceID) model.Place {
	return model.PlaceOf(s.Backtrace(id).At, s.MainPackage)
}

// StackOf returns all frames of a backtrace, innermost first.
func (s *Source) StackOf(id trace.BacktraceID) (stack []model.Place) {
	for _, frame := range s.Backtrace(id).Frames {
		stack = append(stack, model.PlaceOf(frame, s.MainPackage))
	}
	return stack
}
