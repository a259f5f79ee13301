package analyze

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/instrument/instrument/analyze/table"
)

// stableTitle names a lane without ids or lines.
func stableTitle(l *lane) string {
	switch {
	case isMain(l.who):
		return "main goroutine"
	case l.who.Origin == nil:
		return "goroutine"
	}
	return "goroutine started by " + l.who.Origin.Function
}

// poolLanes merges the lanes that have one stable title, but for main goroutines.
func (a *Analysis) poolLanes(lanes []*lane) []*lane {
	var pooled []*lane
	byTitle := map[string][]*lane{}
	for _, l := range lanes {
		if isMain(l.who) {
			pooled = append(pooled, l)
		} else {
			byTitle[stableTitle(l)] = append(byTitle[stableTitle(l)], l)
		}
	}
	for _, like := range byTitle {
		merged := mergeLanes(like)
		if merged.pool = true; like[0].listing != nil {
			merged.listing = a.poolListings(like)
		}
		pooled = append(pooled, merged)
	}
	return pooled
}

// poolListings lists the outermost calls of all lanes, each with what is inside it, sorted.
func (a *Analysis) poolListings(lanes []*lane) *listing {
	type job struct {
		key  string
		from *listing
		rows []listed
	}
	var jobs []job
	for _, l := range lanes {
		for rows := l.listing.rows; len(rows) > 0; {
			n := 1
			for n < len(rows) && (rows[n].level > 0 || rows[n].isExit) {
				n++
			}
			var key strings.Builder
			for i := range rows[:n] {
				line := a.listedLine(l.listing, &rows[i])
				fmt.Fprintf(&key, "%d %q %q %q\n", line.level, line.site.Subject(), line.sign, line.message)
			}
			jobs, rows = append(jobs, job{key.String(), l.listing, rows[:n]}), rows[n:]
		}
	}
	slices.SortFunc(jobs, func(a, b job) int { return strings.Compare(a.key, b.key) })
	pooled := &listing{}
	for _, j := range jobs {
		for _, row := range j.rows {
			if row.isNote() {
				pooled.texts = append(pooled.texts, j.from.texts[row.duration])
				row.duration = int64(len(pooled.texts) - 1)
			}
			pooled.rows = append(pooled.rows, row)
		}
	}
	return pooled
}

// sortSections orders goroutines' sections by what they say, and shows equal ones once.
func sortSections(sections []table.Section) []table.Section {
	type keyed struct {
		table.Section
		key   string
		count int
	}
	var distinct []*keyed
	byKey := map[string]*keyed{}
	for _, s := range sections {
		key := sectionKey(s)
		if byKey[key] == nil {
			byKey[key] = &keyed{Section: s, key: key}
			distinct = append(distinct, byKey[key])
		}
		byKey[key].count++
	}
	slices.SortFunc(distinct, func(a, b *keyed) int { return strings.Compare(a.key, b.key) })
	sections = nil
	for i, s := range distinct {
		if s.Name = "g" + strconv.Itoa(i+1); s.count > 1 {
			s.Title += fmt.Sprintf(" (%d alike)", s.count)
		}
		sections = append(sections, s.Section)
	}
	return sections
}

func sectionKey(s table.Section) string {
	key := []byte{'1'}
	if strings.HasPrefix(s.Title, "main") {
		key[0] = '0'
	}
	key = strconv.AppendQuote(key, s.Title)
	for _, t := range s.Tables {
		key = append(key, t.Title...)
		for i := range t.Len() {
			row := t.Row(i)
			key = strconv.AppendInt(append(key, '\n'), int64(row.Indent), 10)
			for _, cell := range row.Cells {
				key = strconv.AppendInt(strconv.AppendQuote(key, cell.Text), cell.Int, 10)
			}
		}
	}
	return string(key)
}

// stabilize removes all that differs from run to run.
func (r *Report) stabilize() {
	*r = Report{
		Schema: r.Schema, Runs: r.Runs, Filters: r.Filters, Notes: r.Notes, Processes: r.Processes,
		Functions: r.Functions, Packages: r.Packages, Owners: r.Owners, Goroutines: r.Goroutines,
	}
	for i, p := range r.Processes {
		r.Processes[i] = Process{Mode: p.Mode, Run: p.Run}
		// Filters may be there to hide the very calls that vary.
		if len(r.Filters) == 0 {
			r.Processes[i].Calls = p.Calls
		}
	}
	slices.SortFunc(r.Processes, func(a, b Process) int {
		return cmp.Or(a.Run-b.Run, strings.Compare(a.Mode, b.Mode), cmp.Compare(a.Calls, b.Calls))
	})
	stabilizeFunctions(r.Functions)
	for _, groups := range [][]Group{r.Packages, r.Owners} {
		for i := range groups {
			groups[i].Figures = Figures{Calls: groups[i].Calls}
		}
	}
	for i, g := range r.Goroutines {
		stabilizeFunctions(g.Functions)
		if r.Goroutines[i] = (Goroutine{Functions: g.Functions}); g.Origin != nil {
			r.Goroutines[i].Origin = &Origin{Location: Location{Function: g.Origin.Function}}
		}
	}
	slices.SortFunc(r.Goroutines, func(a, b Goroutine) int {
		return cmp.Or(strings.Compare(cmp.Or(a.Origin, &Origin{}).Function, cmp.Or(b.Origin, &Origin{}).Function),
			slices.CompareFunc(a.Functions, b.Functions, func(a, b Function) int {
				return cmp.Or(compareSites(a.Site, b.Site), cmp.Compare(a.Calls.Value, b.Calls.Value))
			}))
	})
}

func stabilizeFunctions(functions []Function) {
	for i, f := range functions {
		site := *f.Site
		site.File, site.Line = "", 0
		functions[i] = Function{Site: &site, Figures: Figures{Calls: f.Calls}}
	}
}
