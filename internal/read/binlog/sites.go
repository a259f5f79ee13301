package binlog

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/trace"
)

// A siteTable is a log's sites, by number.
type siteTable []trace.Site

// index sends a number that the log does not describe to the last site, which readCounts keeps for that.
func (sites siteTable) index(id uint32) uint32 { return min(id, uint32(len(sites)-1)) }

// including makes room for a site, under a stand-in name.
func (sites siteTable) including(id int) siteTable {
	for len(sites) <= id {
		sites = append(sites, trace.Site{Name: fmt.Sprintf("(site %d, whose name is lost)", len(sites)), Class: trace.Function})
	}
	return sites
}

func readSites(found *records) siteTable {
	sites := make(siteTable, 1)
	for _, r := range found.records[logformat.TagSite] {
		if 0 < r.id && r.id < logformat.MaxSites {
			sites = sites.including(int(r.id))
			sites[r.id] = decodeSite(r.fields())
		}
	}
	return sites
}

// readCounts returns the sites with those that have only a counter, and the calls of each.
func readCounts(found *records, described siteTable) (sites siteTable, totals []trace.Totals, seen evidence) {
	sites, totals = slices.Clone(described), make([]trace.Totals, len(described))
	include := func(id int) {
		sites = sites.including(id)
		totals = append(totals, make([]trace.Totals, len(sites)-len(totals))...)
	}
	for _, r := range found.records[logformat.TagCounts] {
		counters := view[uint64](r.payload)
		for id, counter := range counters[:min(len(counters), logformat.MaxSites)] {
			switch n := counter * logformat.CountInverse; {
			case counter == 0:
			case id == 0:
				seen.addStamp(&found.header, counter)
			case n < logformat.MaxCount:
				include(id)
				totals[id].Calls += int64(n)
			default:
				seen.damaged = true
			}
		}
	}
	if found.damaged || seen.damaged || found.has(logformat.TotalsLost) {
		include(len(sites))
		sites[len(sites)-1].Name = "(sites whose names are lost)"
	}
	return sites, totals, seen
}

func decodeSite(f logformat.Fields) trace.Site {
	d, inlinable := logformat.DecodeDescriptor(f), f.Get(logformat.Inlinable)
	return trace.Site{
		Name: d.Name, Package: d.Package, Project: d.Project, Author: d.Author,
		File: d.File, Line: d.Line, Class: cmp.Or(classes[d.Class], trace.Function), Color: d.Color, Labels: d.Labels,
		Literal: f.Get(logformat.Literal), Small: inlinable == logformat.LooksInlinable,
		Inlinable:    inlinable == logformat.IsInlinable || inlinable == logformat.AllocatesAlike,
		AllocsAtMost: inlinable == logformat.IsInlinable || inlinable == logformat.CallsInlinable,
	}
}

var classes = map[logformat.Class]trace.Class{
	logformat.System: trace.System, logformat.Variable: trace.Variable, logformat.Scope: trace.Scope,
	logformat.Owner: trace.Owner, logformat.LoopBody: trace.LoopBody, logformat.Request: trace.Request,
}

func (sites siteTable) isBody(site uint32) bool { return sites[site].Class == trace.LoopBody }

// isCall is false for the sites whose frames reports leave out.
func (sites siteTable) isCall(site uint32) bool { return !sites.isBody(site) && !sites.isRequest(site) }

// holderOf returns the frame around the loop whose body is the last frame, or -1 if there is none.
// That is its function, the body of an outer loop, or a scope that either has opened.
func (sites siteTable) holderOf(frames []logformat.TimedFrame) int {
	body := len(frames) - 1
	at := body - 1
	for at >= 0 && sites[frames[at].Site].Name != sites[frames[body].Site].Name {
		at--
	}
	for at+1 < body && sites[frames[at+1].Site].Class == trace.Scope {
		at++
	}
	return at
}

// billed returns the frame whose own code was running, or -1 if there is none.
func (sites siteTable) billed(frames []logformat.TimedFrame) int {
	at := len(frames) - 1
	for at >= 0 && sites.isBody(frames[at].Site) {
		at = sites.holderOf(frames[:at+1])
	}
	if at > 0 && sites.isRequest(frames[at].Site) {
		at--
	}
	return at
}
