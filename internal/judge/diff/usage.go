package diff

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/table"
)

// Usage compares states and allocations. All of it is nil unless every timed
// process of both sides had hooks in the Go runtime.
type Usage struct {
	// These split Row.Self. Only CPU is judged apart from it.
	CPU    *Change            `json:"cpu_ns,omitempty"`
	Wait   *Change            `json:"wait_ns,omitempty"`
	States map[string]*Change `json:"states,omitempty"` // by name; a state with no time is absent

	SelfAllocs *Change `json:"self_allocs,omitempty"`
	SelfBytes  *Change `json:"self_bytes,omitempty"`
	// These include callees. An owner has them only if Row.Total could be told.
	Allocs *Change `json:"allocs,omitempty"`
	Bytes  *Change `json:"bytes,omitempty"`
}

// always reports whether the side measured time, and something holds of every process that did.
func (s *Side) always(holds func(model.Process) bool) bool {
	return len(s.timedRuns()) > 0 && !slices.ContainsFunc(s.processes, func(p model.Process) bool { return p.Timed() && !holds(p) })
}

func (s *Side) hooked() bool { return s.always(func(p model.Process) bool { return p.Hooked }) }

func (p *pair) usageNotes() []string {
	for i, side := range p.sides {
		if p.timed && side.hooked() && !p.sides[1-i].hooked() {
			return []string{fmt.Sprintf("States and allocations are not compared, since %s was recorded without hooks in the Go runtime.", p.sides[1-i].name)}
		}
	}
	return nil
}

// usage compares one of so many rows.
func (p *pair) usage(totalsOf func(*run) model.RunTotals, calls *Change, rows int) (u Usage) {
	if !p.sides[0].hooked() || !p.sides[1].hooked() {
		return u
	}
	change := func(figure func(*model.Usage) model.Figure) *Change {
		return p.measuredChange(totalsOf, func(t *model.RunTotals) model.Figure { return figure(&t.Usage) })
	}
	if !p.unlike[model.Running] {
		u.CPU = change((*model.Usage).CPU)
		u.Wait = change(func(u *model.Usage) model.Figure {
			wait := u.Wait()
			if p.unlike[model.Descheduled] {
				wait.Value -= u.States.Time[model.Descheduled]
			}
			return wait
		})
		if descheduled := change(func(u *model.Usage) model.Figure { return u.States.Of(model.Descheduled) }); u.CPU != nil && !p.unlike[model.Descheduled] {
			u.CPU.calm = calmRuns(u.CPU, descheduled)
		}
	}
	u.States = map[string]*Change{}
	for state := range model.StateCount {
		if p.unlike[state] {
			continue
		}
		if c := change(func(u *model.Usage) model.Figure { return u.States.Of(state) }); c != nil && c.Old.Median+c.New.Median > 0 {
			u.States[state.String()] = c
		}
	}
	u.SelfAllocs = change(func(u *model.Usage) model.Figure { return u.SelfAllocs })
	u.SelfBytes = change(func(u *model.Usage) model.Figure { return u.SelfBytes })
	u.Allocs = change(func(u *model.Usage) model.Figure { return u.Allocs })
	u.Bytes = change(func(u *model.Usage) model.Figure { return u.Bytes })
	p.judgeAllocations(u.SelfAllocs, u.SelfBytes, calls, rows)
	p.judgeAllocations(u.Allocs, u.Bytes, calls, rows)
	return u
}

func (u *Usage) allocatesDifferently() bool {
	return u.SelfAllocs != nil && u.SelfBytes != nil && (u.SelfAllocs.Significant || u.SelfBytes.Significant)
}

// mostChangedState names the state whose time moved most.
func (u *Usage) mostChangedState() (cell table.Cell) {
	most := 0.0
	for state := range model.StateCount {
		if delta := u.States[state.String()].delta(); math.Abs(delta) > most {
			most, cell = math.Abs(delta), table.String(state.String()+" "+map[bool]string{true: "+", false: "-"}[delta > 0]+formatTime(math.Abs(delta)))
		}
	}
	return cell
}

// usageTables split the self time of the functions shown, and list those that allocate differently.
func (c *Comparison) usageTables(layout Layout) []*table.Table {
	if !slices.ContainsFunc(c.Functions, func(r *Row) bool { return r.CPU != nil || r.SelfAllocs != nil }) {
		return nil
	}
	states := newTable("Self time by state", layout.pick(c.Functions), slices.Concat(
		changeColumns(c.running, table.Duration, runningTime),
		changeColumns("wait", table.Duration, func(r *Row) *Change { return r.Wait }),
		[]column{{"changed most", table.Text, (*Row).mostChangedState}}, nameColumns()))

	rows := lists.Where(c.Functions, func(r *Row) bool {
		return r.allocatesDifferently() || layout.All && r.SelfAllocs != nil && r.SelfAllocs.Old.Median+r.SelfAllocs.New.Median != 0
	})
	slices.SortStableFunc(rows, func(a, b *Row) int { return cmp.Compare(math.Abs(b.SelfBytes.delta()), math.Abs(a.SelfBytes.delta())) })
	shown := model.First(layout.Top, rows)
	memory := newTable("Allocations, without callees", shown, slices.Concat(
		changeColumns("allocs", table.Count, selfAllocs),
		changeColumns("bytes", table.Bytes, selfBytes),
		nameColumns()))
	if len(rows) == 0 {
		memory.Notes = []string{"No function's allocations changed beyond noise."}
	} else if len(shown) < len(rows) {
		memory.Notes = []string{fmt.Sprintf("-top hides %s.", table.Plural(len(rows)-len(shown), "function"))}
	}
	if states.Len() == 0 || !slices.ContainsFunc(c.Functions, func(r *Row) bool { return r.CPU != nil }) {
		return []*table.Table{memory}
	}
	return []*table.Table{states, memory}
}
