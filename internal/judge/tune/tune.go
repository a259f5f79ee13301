// Package tune predicts what a full trace of a program would cost, and finds
// the functions to leave out so that it fits a budget.
package tune

import (
	"cmp"
	"errors"
	"slices"

	"github.com/instrument/instrument/internal/analysis/model"
)

const (
	// A function is kept, whatever the budget, if it has at most fewCalls calls in
	// a run, or if each lasts as long as longCall probes.
	fewCalls = 100
	longCall = 1000

	// The recorder times its probes in a tight loop. In a program they also prevent
	// inlining and fill caches, which makes them cost about inPlace times as much.
	inPlace = 1.25
	// countShare is what counting a call costs, as a share of tracing it.
	countShare = 0.3

	// bytesPerCall is what an entry and an exit take in a log, with their share of its framing.
	bytesPerCall = 8.2
)

// A Plan is the functions to drop, and what that is predicted to do.
type Plan struct {
	Budget        float64 // the overhead allowed, where 0.05 is 5%
	Before, After Prediction
	Drops         []Drop // costliest first
	// Inlined names functions that the run had no probes in. The predictions hold only if they stay out.
	Inlined []string
	// OfCPU says that the program waited a good deal. Overheads are shares of its
	// CPU time, since idle time would hide what probes do to the work in between.
	OfCPU bool
}

// A Prediction is about one run in trace mode, messages aside.
type Prediction struct {
	Calls    int64
	Overhead float64 // as a share of the time without probes
	LogSize  int64
}

// A Drop is a function whose probes cost more than they tell.
type Drop struct {
	Name     string
	Calls    int64        // in one run
	Overhead float64      // what its probes add
	PerCall  model.Figure // a call's mean length in nanoseconds, less its own waits for a P or the collector
	// SwitchedOff says that the run's own budget found it too costly even to count. Calls and Overhead are then lower bounds.
	SwitchedOff bool
}

// Fits reports whether the plan is within its budget. It is not when the functions
// that are never dropped cost more than that.
func (p *Plan) Fits() bool { return p.After.Overhead <= p.Budget }

// A candidate is all the rows of one name, since an exclusion drops them all.
type candidate struct {
	name              string
	calls             float64
	timedCalls, total float64
	scope, off        bool
}

// New makes a plan from an unfiltered report of any mode that counts calls.
func New(report *model.Report, budget float64) (*Plan, error) {
	m, err := newModel(report)
	if err != nil {
		return nil, err
	}
	candidates, off := m.droppable(report.Functions)
	// Drop first those whose calls are shortest and most, until the rest fits.
	slices.SortStableFunc(candidates, func(a, b *candidate) int { return cmp.Compare(m.worth(a), m.worth(b)) })
	calls, dropped := m.calls, 0
	for _, c := range off {
		calls -= c.calls
	}
	for ; dropped < len(candidates) && m.overhead(calls) > budget; dropped++ {
		calls -= candidates[dropped].calls
	}
	// The last one may have made room for some that have few calls.
	candidates = candidates[:dropped]
	slices.SortStableFunc(candidates, func(a, b *candidate) int { return cmp.Compare(b.calls, a.calls) })
	for ; dropped > 0 && m.overhead(calls+candidates[dropped-1].calls) <= budget; dropped-- {
		calls += candidates[dropped-1].calls
	}

	plan := &Plan{Budget: budget, Before: m.predict(m.calls), After: m.predict(calls), OfCPU: m.waited > m.plainTime/4}
	for _, c := range append(off, candidates[:dropped]...) {
		drop := Drop{Name: c.name, Calls: int64(c.calls / m.runs), Overhead: m.overhead(c.calls), SwitchedOff: c.off}
		if c.timedCalls > 0 {
			drop.PerCall = model.Figure{Value: int64(m.perCall(c)), Measured: true}
		}
		plan.Drops = append(plan.Drops, drop)
	}
	return plan, nil
}

// A costModel holds sums over all the processes that counted calls.
type costModel struct {
	runs, calls float64
	plainTime   float64 // the lesser of elapsed and CPU time, less what the probes took
	waited      float64 // elapsed, less CPU time
	probeCost   float64 // in trace mode
	allTimed    bool
	narrowed    bool // so a function may be off for another reason than its cost
}

func newModel(report *model.Report) (*costModel, error) {
	m, runs := &costModel{allTimed: true}, map[int]bool{}
	var traceTime float64
	for _, p := range report.Processes {
		if p.Mode == "baseline" {
			continue
		}
		runs[p.Run] = true
		m.allTimed = m.allTimed && p.Mode != "count"
		m.narrowed = m.narrowed || p.Narrowed
		m.calls += float64(p.Calls)
		traceTime += float64(p.Calls) * p.TraceProbeCost * inPlace
		spent := float64(p.Elapsed)
		if cpu := float64(p.UserTime + p.SystemTime); p.Ended && cpu > 0 && cpu < spent {
			m.waited, spent = m.waited+spent-cpu, cpu
		}
		// Probes on several cores at once can add up to more than the elapsed time.
		m.plainTime += max(spent-probeTime(p), spent/10)
	}
	switch {
	case len(runs) == 0:
		return nil, errors.New("the log was recorded in baseline mode, which counts no calls; record with -mode count or -mode time")
	case m.calls == 0 || m.plainTime == 0:
		return nil, errors.New("the log holds no calls, so there is nothing to tune")
	case traceTime == 0:
		return nil, errors.New("the log does not say what a probe costs; record one with instrument run")
	}
	m.runs, m.probeCost = float64(len(runs)), traceTime/m.calls
	return m, nil
}

// probeTime estimates what the probes added to a process.
func probeTime(p model.Process) float64 {
	onlyCounted := p.LostCalls
	if p.Mode == "count" {
		onlyCounted = p.Calls
	} else if p.Keep == "last" || p.Keep == "slow" {
		onlyCounted = 0
	}
	return inPlace * (float64(p.Calls-onlyCounted)*p.ProbeCost + float64(onlyCounted)*p.TraceProbeCost*countShare)
}

func (m *costModel) overhead(calls float64) float64 { return calls * m.probeCost / m.plainTime }

func (m *costModel) predict(calls float64) Prediction {
	return Prediction{int64(calls / m.runs), m.overhead(calls), int64(calls / m.runs * bytesPerCall)}
}

// perCall returns how long a call lasts. Without times, it is as if the function filled the run.
func (m *costModel) perCall(c *candidate) float64 {
	if c.timedCalls == 0 {
		return m.plainTime / c.calls
	}
	return c.total / c.timedCalls
}

// worth ranks a function's probes. Calls weigh more than their length, since
// dropping a function with few calls saves little however short it is.
func (m *costModel) worth(c *candidate) float64 {
	return (m.perCall(c) + m.probeCost) / (c.calls * c.calls)
}

// droppable sets apart the functions that a budget switched off. They are the hottest, though their counts are low.
func (m *costModel) droppable(functions []model.Function) (list, off []*candidate) {
	byName := map[string]*candidate{}
	for _, f := range functions {
		c := byName[f.Name]
		if c == nil {
			c = &candidate{name: f.Name}
			byName[f.Name], list = c, append(list, c)
		}
		c.calls += float64(f.Calls.Value)
		c.scope = c.scope || f.Scope
		if f.Throttled == model.ThrottledOff && !m.narrowed && !c.off {
			c.off, off = true, append(off, c)
		}
		if f.Total.Measured && m.allTimed {
			// A few calls that queue for a P would make a tiny function look long.
			total := max(0, f.Total.Value-f.States.Time[model.Runnable]-f.States.Time[model.Descheduled]-f.States.Time[model.GC])
			c.timedCalls, c.total = c.timedCalls+float64(f.Calls.Value-f.Lost), c.total+float64(total)
		}
	}
	return slices.DeleteFunc(list, func(c *candidate) bool {
		// No selector can remove a hand-written scope.
		return c.off || c.scope || c.calls <= fewCalls*m.runs || m.perCall(c) >= longCall*m.probeCost
	}), off
}
