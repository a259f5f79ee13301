package views

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/totals"
	"github.com/instrument/instrument/internal/table"
)

// stableTitle names a group without ids or lines.
func stableTitle(g *totals.GoroutineGroup) string {
	switch {
	case calls.IsMain(g.First):
		return "main goroutine"
	case g.First.Origin == nil:
		return "goroutine"
	}
	return "goroutine started by " + g.First.Origin.Function
}

// Pool merges the groups that have one stable title, but for main goroutines.
func Pool(sel *calls.Selection, groups []*totals.GoroutineGroup) []*totals.GoroutineGroup {
	var pooled []*totals.GoroutineGroup
	byTitle := map[string][]*totals.GoroutineGroup{}
	for _, g := range groups {
		if calls.IsMain(g.First) {
			pooled = append(pooled, g)
		} else {
			byTitle[stableTitle(g)] = append(byTitle[stableTitle(g)], g)
		}
	}
	for _, like := range byTitle {
		merged := totals.Merge(like)
		if merged.Rest = true; like[0].Listing != nil {
			merged.Listing = poolListings(sel, like)
		}
		pooled = append(pooled, merged)
	}
	return pooled
}

// poolListings lists the outermost calls of all groups, each with what is inside it, sorted.
func poolListings(sel *calls.Selection, groups []*totals.GoroutineGroup) *totals.Listing {
	type job struct {
		key    string
		from   *totals.Listing
		rows   []totals.ListedRow
		copies int
	}
	var jobs []job
	for _, g := range groups {
		for rows := g.Listing.Rows; len(rows) > 0; {
			n := 1
			for n < len(rows) && (rows[n].Level > 0 || rows[n].IsExit) {
				n++
			}
			var key strings.Builder
			for i := range rows[:n] {
				line := listedLine(sel, true, g.Listing, &rows[i])
				fmt.Fprintf(&key, "%d %q %q %q\n", line.level, line.site.Subject(), line.sign, line.message)
			}
			jobs, rows = append(jobs, job{key.String(), g.Listing, rows[:n], g.Copies}), rows[n:]
		}
	}
	slices.SortFunc(jobs, func(a, b job) int { return strings.Compare(a.key, b.key) })
	pooled := &totals.Listing{}
	for _, j := range jobs {
		start := len(pooled.Rows)
		for _, row := range j.rows {
			if row.IsNote() {
				pooled.Texts = append(pooled.Texts, j.from.Texts[row.Duration])
				row.Duration = int64(len(pooled.Texts) - 1)
			}
			pooled.Rows = append(pooled.Rows, row)
		}
		for range j.copies - 1 {
			pooled.Rows = append(pooled.Rows, pooled.Rows[start:start+len(j.rows)]...)
		}
	}
	return pooled
}

// sortSections orders goroutines' sections by what they say, and shows equal ones once.
// Each section stands for so many copies of itself.
func sortSections(sections []table.Section, copies []int) []table.Section {
	type keyed struct {
		table.Section
		key   string
		count int
	}
	var distinct []*keyed
	byKey := map[string]*keyed{}
	for i, s := range sections {
		key := sectionKey(s)
		if byKey[key] == nil {
			byKey[key] = &keyed{Section: s, key: key}
			distinct = append(distinct, byKey[key])
		}
		byKey[key].count += copies[i]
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
