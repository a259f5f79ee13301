package views

import (
	"slices"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/summary"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/table"
)

func statesTables(p *presenter) []*table.Table {
	const title = "states"
	functions := p.functionsBy(func(f *model.Function) int64 { return f.Self.Value })
	if len(functions) == 0 {
		return p.withoutStates(title)
	}
	columns := []column[model.Function]{callsColumn(), {"self", table.Duration, func(f *model.Function) table.Cell { return f.Self.Cell() }}}
	whollyKnown := model.HaveThreadClock(p.Processes)
	for _, state := range model.StatesOf(p.Processes) {
		columns = append(columns, column[model.Function]{state.String(), table.Duration, func(f *model.Function) table.Cell {
			// People find the few figures sooner among blanks than among zeros.
			return table.Cell{Int: f.States.Time[state], Valid: f.States.Time[state] != 0 || !p.layout.Fold && (state != model.Descheduled || whollyKnown)}
		}})
	}
	columns = append(columns, ownerColumn(), functionColumn(),
		column[model.Function]{"note", table.Text, func(f *model.Function) table.Cell { return table.String(IdleMark(&f.Figures)) }})
	meaning := "Running is on a P, and runnable is ready but waiting for one."
	if whollyKnown {
		meaning = "Running is CPU time, runnable is ready but waiting for a P, and descheduled is on a P while the kernel ran something else."
	}
	t := rankedTable(p, title, maxTotalRows, p.idleLast(functions), columns...)
	t.Notes = slices.Concat(t.Notes, []string{"The states add up to self time. " + meaning},
		p.claimNotes(summary.HookNotes(p.report)))
	if whole := &p.report.Usage; whole.States.Measured {
		return []*table.Table{p.stateTotals(whole), t}
	}
	return []*table.Table{t}
}

func (p *presenter) stateTotals(whole *model.Usage) *table.Table {
	time := func(s *model.State) int64 { return whole.States.Time[*s] }
	states := lists.Where(model.AllStates(), func(s model.State) bool { return time(&s) != 0 })
	share := func(s *model.State) table.Cell { return table.Ratio(time(s), p.report.Traced.Value) }
	t := tableOf(p, "time by state, summed over goroutines", descending(states, time),
		column[model.State]{"time", table.Duration, func(s *model.State) table.Cell { return table.Int(time(s)) }},
		column[model.State]{"share", table.Share, share},
		column[model.State]{"state", table.Name, func(s *model.State) table.Cell { return table.String(s.String()) }},
		column[model.State]{"", table.Bar, share})
	return noted(t, when(whole.Idle > 0, "%s of that is idle: waits for work.", table.FormatDuration(whole.Idle)), p.collectorNote())
}
