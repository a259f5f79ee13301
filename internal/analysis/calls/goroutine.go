package calls

import (
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
)

// IsMain reports whether this is a main goroutine.
func IsMain(who trace.Goroutine) bool { return who.ID == 1 && who.Origin == nil }

// An IDSet holds goroutine ids, which are dense, in about a bit each.
type IDSet map[uint64]uint64

// Add reports whether id is new.
func (s IDSet) Add(id uint64) bool {
	word, bit := s[id/64], uint64(1)<<(id%64)
	if word&bit != 0 {
		return false
	}
	s[id/64] = word | bit
	return true
}

// Has reports whether id has been added.
func (s IDSet) Has(id uint64) bool { return s[id/64]&(1<<(id%64)) != 0 }

// A GoroutineKey tells a goroutine from those of all logs.
type GoroutineKey struct {
	Process int
	ID      uint64
}

// Describe says who a goroutine of this log is.
func (s *Source) Describe(g trace.Goroutine) model.Goroutine {
	return model.Goroutine{Process: s.Index, PID: s.PID, ID: g.ID, Parent: g.Parent, Origin: OriginOf(g.Origin)}
}

// OriginOf converts a log's go statement, which may be nil, to a report's.
func OriginOf(o *trace.Origin) *model.Origin {
	if o == nil {
		return nil
	}
	return &model.Origin{Location: model.Location(o.Location), Entry: o.Entry, Runs: o.Runs, AskedBy: model.Location(o.AskedBy), Wrapper: o.Wrapper, Test: o.Test}
}
