package diff

import (
	"fmt"
	"slices"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/lists"
)

// Time running is CPU time only with a thread clock. Without one it is the same as
// long as the kernel gave the process all the CPU that it asked for.

func (s *Side) hasThreadClock() bool { return model.HaveThreadClock(s.processes) }

// cpuTime is what the system charged.
func (s *Side) cpuTime() int64 {
	return lists.Sum(s.processes, func(p model.Process) int64 { return p.UserTime + p.SystemTime })
}

func (s *Side) hasPlaces() bool {
	return slices.ContainsFunc(s.processes, func(p model.Process) bool { return p.HasPlaces })
}

// clocksDiffer reports whether only one side's time running is CPU time.
func (p *pair) clocksDiffer() bool {
	return p.sides[0].hooked() && p.sides[1].hooked() && p.sides[0].hasThreadClock() != p.sides[1].hasThreadClock()
}

// clockDoubts says why CPU time on one side cannot be held against time running on the other.
func (p *pair) clockDoubts() []string {
	if !p.clocksDiffer() {
		return nil
	}
	side := p.sides[0]
	if side.hasThreadClock() {
		side = p.sides[1]
	}
	running := lists.Sum(side.reports, func(r *model.Report) int64 { return r.Usage.CPU().Value })
	charged := side.cpuTime()
	if running <= charged+charged/50 {
		return nil
	}
	return []string{fmt.Sprintf("%s does not tell descheduled from running, as the other side does, and was running for %s on %s of CPU time; record it again.",
		side.name, formatTime(float64(running)), formatTime(float64(charged)))}
}

// comparesState reports whether a state means the same on both sides.
func (p *pair) comparesState(state model.State) bool {
	switch state {
	case model.Descheduled:
		return !p.clocksDiffer()
	case model.Running:
		return len(p.clockDoubts()) == 0
	case model.Runnable, model.Sleep, model.Channel: // before format 3 an overdue timer counted as the wait itself
		return p.sides[0].hasPlaces() == p.sides[1].hasPlaces()
	default:
		return true
	}
}

func (p *pair) clockNotes() (notes []string) {
	if p.clocksDiffer() {
		notes = append(notes, "Only one side tells descheduled from running, so wait leaves that state out.")
	}
	if p.sides[0].hooked() && p.sides[1].hooked() && !p.comparesState(model.Sleep) {
		notes = append(notes, "Only one side counts an overdue timer as runnable, so sleep, channel and runnable are compared only as part of wait.")
	}
	return notes
}

// calmRuns returns a function's CPU time in the runs in which it was never descheduled, or nil if those are all or too few.
// Being descheduled costs CPU time too, for the switch and for cold caches, which matters to a short function.
func calmRuns(cpu, descheduled *Change) *Change {
	keep := func(values, lost []float64) (kept []float64) {
		for i, value := range values {
			if lost[i] == 0 {
				kept = append(kept, value)
			}
		}
		return kept
	}
	calm := &Change{before: keep(cpu.before, descheduled.before), after: keep(cpu.after, descheduled.after)}
	if !calm.hasEnoughRuns() || len(calm.before)+len(calm.after) == len(cpu.before)+len(cpu.after) {
		return nil
	}
	return calm
}
