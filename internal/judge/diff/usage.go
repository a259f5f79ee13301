package diff

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/table"
)

// Usage compares states and allocations. All of it is nil unless every timed
// process of both sides had hooks in the Go runtime.
type Usage struct {
	// These split Row.Self. Only CPU is judged apart from it.
	CPU    *Change      `json:"cpu_ns,omitempty"`
	Wait   *Change      `json:"wait_ns,omitempty"`
	States StateChanges `json:"states,omitzero"`

	SelfAllocs *Change `json:"self_allocs,omitempty"`
	SelfBytes  *Change `json:"self_bytes,omitempty"`
	// These include callees. An owner has them only if Row.Total could be told.
	Allocs *Change `json:"allocs,omitempty"`
	Bytes  *Change `json:"bytes,omitempty"`
}

// StateChanges is indexed by model.State, and is nil for a state with no time.
// It is no map, so that rows can be compared with ==.
type StateChanges [model.StateCount]*Change

// MarshalJSON writes an object by the states' names.
func (s StateChanges) MarshalJSON() ([]byte, error) {
	byName := map[string]*Change{}
	for state, change := range s {
		if change != nil {
			byName[model.State(state).String()] = change
		}
	}
	return json.Marshal(byName)
}

// UnmarshalJSON reads such an object.
func (s *StateChanges) UnmarshalJSON(data []byte) error {
	var byName map[string]*Change
	err := json.Unmarshal(data, &byName)
	for state := range s {
		s[state] = byName[model.State(state).String()]
	}
	return err
}

func (s *Side) hooked() bool {
	return len(s.timedRuns()) > 0 && !slices.ContainsFunc(s.processes, func(p model.Process) bool { return p.Timed() && !p.Hooked })
}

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
		measured := true
		c := p.timeChange(func(r *run) float64 {
			t := totalsOf(r)
			f := figure(&t.Usage)
			measured = measured && (f.Measured || !t.Self.Measured)
			return float64(f.Value)
		})
		if !measured {
			return nil
		}
		return c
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
	for state := range model.StateCount {
		if p.unlike[state] {
			continue
		}
		if c := change(func(u *model.Usage) model.Figure { return u.States.Of(state) }); c != nil && c.Old.Median+c.New.Median > 0 {
			u.States[state] = c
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
		if delta := u.States[state].delta(); math.Abs(delta) > most {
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
		changeColumns(c.running, table.Duration, func(r *Row) *Change { return r.CPU }),
		changeColumns("wait", table.Duration, func(r *Row) *Change { return r.Wait }),
		[]column{{table.Column{Name: "changed most", Kind: table.Text}, (*Row).mostChangedState}, benchmarkColumn(), nameColumn()}))

	rows := slices.DeleteFunc(slices.Clone(c.Functions), func(r *Row) bool {
		return !r.allocatesDifferently() && (!layout.All || r.SelfAllocs == nil || r.SelfAllocs.Old.Median+r.SelfAllocs.New.Median == 0)
	})
	slices.SortStableFunc(rows, func(a, b *Row) int { return cmp.Compare(math.Abs(b.SelfBytes.delta()), math.Abs(a.SelfBytes.delta())) })
	shown := rows[:min(len(rows), cmp.Or(layout.Top, len(rows)))]
	memory := newTable("Allocations, without callees", shown, slices.Concat(
		changeColumns("allocs", table.Count, func(r *Row) *Change { return r.SelfAllocs }),
		changeColumns("bytes", table.Bytes, func(r *Row) *Change { return r.SelfBytes }),
		[]column{benchmarkColumn(), nameColumn()}))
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
