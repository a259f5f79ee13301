package diff

import (
	"cmp"
	"slices"

	"github.com/instrument/instrument/internal/analysis/model"
)

// alignPrograms gives the functions of package main one spelling on both sides.
// Each report names them after their programs only if its own logs need that.
func alignPrograms(before, after *Side) (_, _ *Side, warnings []string) {
	if !before.hasPrograms() && !after.hasPrograms() {
		return before, after, nil
	}
	spell := func(site *model.Site) *model.Site { return model.Qualified(site, model.ProgramOf(site)) }
	for _, side := range []*Side{before, after} {
		if slices.ContainsFunc(side.reports, func(r *model.Report) bool { return r.MergedPrograms }) {
			spell = model.Unqualified
			warnings = append(warnings, side.name+" may add up the same-named functions of several programs, so both sides do; save it again to compare them one by one.")
		}
	}
	return before.respelled(spell), after.respelled(spell), warnings
}

// hasPrograms reports whether the side has functions that only their programs tell apart.
func (s *Side) hasPrograms() bool {
	programs := map[string]string{}
	for _, report := range s.reports {
		for _, f := range report.Functions {
			program := model.ProgramOf(f.Site)
			if other := programs[f.Name]; f.Program != "" || other != "" && program != "" && other != program {
				return true
			}
			programs[f.Name] = program
		}
	}
	return false
}

// respelled returns the side with other names. Functions that get the same one are added up.
func (s *Side) respelled(spell func(*model.Site) *model.Site) *Side {
	out := *s
	out.shown, out.shownSites, out.runs, out.reports = map[identity]*model.Site{}, nil, nil, nil
	for _, site := range s.shownSites {
		out.show(spell(site))
	}
	for _, report := range s.reports {
		names := map[string]string{}
		spelled := *report
		spelled.Functions, spelled.Edges = slices.Clone(report.Functions), slices.Clone(report.Edges)
		out.reports = append(out.reports, &spelled)
		for i, f := range report.Functions {
			spelled.Functions[i].Site = spell(f.Site)
			names[f.Name] = spelled.Functions[i].Name
		}
		for i, edge := range report.Edges {
			spelled.Edges[i].Caller, spelled.Edges[i].Callee = cmp.Or(names[edge.Caller], edge.Caller), cmp.Or(names[edge.Callee], edge.Callee)
		}
		for _, r := range s.runs {
			if r.report == report {
				renamed := *r
				renamed.report, renamed.Functions = &spelled, renameTotals(r.Functions, names)
				renamed.Benchmarks, renamed.SystemCalls = slices.Clone(r.Benchmarks), slices.Clone(r.SystemCalls)
				renamed.Lines = slices.Clone(r.Lines)
				for i, line := range r.Lines {
					renamed.Lines[i].Function = cmp.Or(names[line.Function], line.Function)
				}
				for i, call := range r.SystemCalls {
					renamed.SystemCalls[i].Caller = cmp.Or(names[call.Caller], call.Caller)
				}
				for i, b := range r.Benchmarks {
					renamed.Benchmarks[i].Functions, renamed.Benchmarks[i].Untimed = renameTotals(b.Functions, names), renameTotals(b.Untimed, names)
				}
				out.runs = append(out.runs, &renamed)
			}
		}
	}
	return &out
}

func renameTotals(rows []model.RunTotals, names map[string]string) []model.RunTotals {
	var renamed []model.RunTotals
	at := map[identity]int{}
	for _, row := range rows {
		row.Name = cmp.Or(names[row.Name], row.Name)
		i, taken := at[identityOf(row)]
		if !taken {
			at[identityOf(row)], renamed = len(renamed), append(renamed, row)
			continue
		}
		into := &renamed[i]
		into.Calls.Add(row.Calls)
		into.Total.Add(row.Total)
		into.Self.Add(row.Self)
		into.P99.Value = max(into.P99.Value, row.P99.Value)
		model.AddUsage(&into.Usage, &row.Usage)
	}
	return renamed
}
