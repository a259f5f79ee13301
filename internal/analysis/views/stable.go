package views

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/totals"
	"github.com/instrument/instrument/internal/lists"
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
	pooled := lists.Where(groups, func(g *totals.GoroutineGroup) bool { return calls.IsMain(g.First) })
	others := lists.Where(groups, func(g *totals.GoroutineGroup) bool { return !calls.IsMain(g.First) })
	for _, like := range lists.Groups(others, stableTitle) {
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
		pooled.Copy(j.from, j.rows)
		for range j.copies - 1 {
			pooled.Rows = append(pooled.Rows, pooled.Rows[start:start+len(j.rows)]...)
		}
	}
	return pooled
}

// sortSections orders goroutines' sections by what they say, and shows equal ones once.
// Each section stands for so many copies of itself.
func sortSections(sections []table.Section, copies []int) []table.Section {
	distinct, counts := map[string]table.Section{}, map[string]int{}
	for i, s := range sections {
		key := sectionKey(s)
		if counts[key] == 0 {
			distinct[key] = s
		}
		counts[key] += copies[i]
	}
	sections = nil
	for i, key := range slices.Sorted(maps.Keys(distinct)) {
		s := distinct[key]
		if s.Name = "g" + strconv.Itoa(i+1); counts[key] > 1 {
			s.Title += fmt.Sprintf(" (%d alike)", counts[key])
		}
		sections = append(sections, s)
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
