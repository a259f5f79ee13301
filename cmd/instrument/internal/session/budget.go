package session

import (
	"github.com/instrument/instrument/internal/analysis/model"
)

// suggestBudget speaks up if probes took most of the CPU time, and enough of it to notice.
func (s *Session) suggestBudget(processes []model.Process) {
	const (
		noticeable = 20e6 // nanoseconds
		inRealCode = 1.3  // a probe's cost is measured with warm caches, and without writing the log
	)
	var probes, cpu float64
	for _, p := range processes {
		if p.Budget > 0 {
			return
		}
		probes, cpu = probes+float64(p.Calls)*p.ProbeCost*inRealCode, cpu+float64(p.UserTime+p.SystemTime)
	}
	if cpu > 0 && probes > max(noticeable, cpu/2) {
		s.Call.Warnf(`probes took most of this run's CPU time; "-budget 10%%" keeps them to about a tenth`)
	}
}
