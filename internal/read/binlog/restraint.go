package binlog

import (
	"fmt"
	"path"
	"strings"
	"time"
	"unsafe"

	"github.com/instrument/instrument/internal/catalog"
	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/table"
)

// This file reads what a budget, a pause or a narrower selection has kept out of a log.

// markLowered marks the sites that the budget lowered, and gives each the calls that were counted under another number.
func markLowered(found *records, sites siteTable, totals []trace.Totals) {
	for _, r := range found.records[logformat.TagLevel] {
		if r.id == 0 || int(r.id) >= len(sites) {
			continue // the log is damaged, and says so
		}
		site, level := &sites[r.id], trace.Counted
		// A loop's bodies are no calls, so without them their function only lacks time.
		if r.fields().Get(logformat.Level) == logformat.Off && site.Class != trace.LoopBody {
			level = trace.Off
		}
		site.Throttled = max(site.Throttled, level)
		if counter := r.fields().Int(logformat.Counter); counter > int64(r.id) && counter < int64(len(sites)) {
			totals[r.id].Counted += totals[counter].Calls
			sites[counter], totals[counter] = *site, trace.Totals{}
			sites[counter].Throttled = trace.Unthrottled
		}
	}
}

// controlOf returns the parts of the log's TagControl record, or a nil control if it has no intact one.
func controlOf(found *contents) (control *logformat.Control, marks []logformat.Marks, offset int64) {
	for _, r := range found.records[logformat.TagControl] {
		if c := view[logformat.Control](r.payload); len(c) > 0 && c[0].Check == c[0].Sum() && c[0].Slots < 1<<30 && c[0].Size() <= uint64(len(r.payload)) {
			return &c[0], view[logformat.Marks](r.payload[c[0].Size()-c[0].Slots : c[0].Size()]), r.offset
		}
	}
	return nil, nil, 0
}

// catalogOf returns nil unless the log has a catalog that goes with that many slots.
func catalogOf(found *contents, slots int) *catalog.Catalog {
	for _, r := range found.records[logformat.TagCatalog] {
		if c, err := catalog.Decode(unsafe.String(unsafe.SliceData(r.payload), len(r.payload))); err == nil && c.Len()+1 == slots {
			return c
		}
	}
	return nil
}

// readRestraint also marks the sites that were held back.
func readRestraint(found *records, sites siteTable, totals []trace.Totals, elapsed int64) (p trace.Restraint, intact bool) {
	p.Budget = float64(found.fields(logformat.TagProcess).Int(logformat.Budget)) / logformat.WholeBudget
	markLowered(found, sites, totals)
	for _, site := range sites { // before a selection marks more
		if site.Throttled != trace.Unthrottled {
			p.Lowered++
		}
		if site.Throttled == trace.Off {
			p.SwitchedOff++
		}
	}
	control, marks, _ := controlOf(found.contents)
	if control == nil {
		return p, len(found.records[logformat.TagControl]) == 0
	}
	at := func(wall int64) int64 { return min(max(wall-found.status.Wall, 0), elapsed) }
	p.PauseCount, p.PausedTime = int64(control.PauseCount%logformat.MaxCount), max(control.PausedNanos, 0)
	const kept = int64(len(control.Pauses))
	for i := max(p.PauseCount-kept, 0); i < p.PauseCount; i++ {
		told := control.Pauses[i%kept]
		pause := trace.Interval{From: at(told.From), To: max(at(told.From), at(told.To))}
		if told.To == 0 {
			pause.To = elapsed
			p.PausedTime += pause.To - pause.From
		}
		p.Pauses = append(p.Pauses, pause)
	}
	p.PausedTime = min(p.PausedTime, elapsed)

	p.Narrowed = control.NarrowedAt != 0
	functions := catalogOf(found.contents, len(marks))
	if !p.Narrowed || functions == nil {
		return p, true
	}
	before := functions.Before()
	for _, r := range found.records[logformat.TagSite] {
		first, known := before[path.Dir(r.fields().Get("file"))]
		inPackage := int(r.fields().Int(logformat.Slot) % logformat.MaxSites)
		if slot := first + inPackage; known && inPackage > 0 && slot < len(marks) && marks[slot] != 0 && int(r.id) < len(sites) {
			sites[r.id].Throttled = trace.Off
		}
	}
	return p, true
}

// explainRestraint says which figures are partial.
func explainRestraint(p *trace.Process) (warnings []string) {
	if p.PauseCount > 0 {
		warnings = append(warnings, describePauses(p)+
			" Calls that began meanwhile are in no figure, so counts are lower bounds; calls that were open went on being timed.")
	}
	if p.Narrowed {
		warnings = append(warnings, `"ctl select" left some functions out for a time. Their counts are lower bounds, or they have no row, and their time then fell to their callers.`)
	}
	if p.Lowered == 0 {
		return warnings
	}
	var effects []string
	if n := p.Lowered - p.SwitchedOff; n > 0 {
		effects = append(effects, fmt.Sprintf("%s went on being counted but not timed", table.Plural(n, "function")))
	}
	if n := p.SwitchedOff; n > 0 {
		effects = append(effects, fmt.Sprintf("%s stopped being recorded, so that such counts are lower bounds", table.Plural(n, "function")))
	}
	return append(warnings, fmt.Sprintf(
		"To keep to the budget of %.6g%%, %s. From then on such a function's time is its callers'. Tables mark each as throttled; one that a selector names exactly is never lowered.",
		100*p.Budget, strings.Join(effects, ", and ")))
}

func describePauses(p *trace.Process) string {
	const most = 3
	round := func(ns int64) time.Duration { return time.Duration(ns).Round(time.Millisecond) }
	var spans []string
	for _, pause := range p.Pauses[max(len(p.Pauses)-most, 0):] {
		to := round(pause.To).String()
		if pause.To == p.Elapsed {
			to = "the log's end"
		}
		spans = append(spans, fmt.Sprintf("from %v to %s", round(pause.From), to))
	}
	switch list := strings.Join(spans, ", "); {
	case p.PauseCount == 1:
		return "Recording was paused " + list + "."
	case p.PauseCount <= most:
		return fmt.Sprintf("Recording was paused %d times, for %v in all: %s.", p.PauseCount, round(p.PausedTime), list)
	default:
		return fmt.Sprintf("Recording was paused %d times, for %v in all, and lately %s.", p.PauseCount, round(p.PausedTime), list)
	}
}

// unwatched reports a time from the goroutine's past in which its waits were not recorded.
func (r *reader) unwatched(b *trace.Batch, g *goroutine, from, to int64) {
	if from = max(from, g.latest(b)); from < to && (r.everyone || len(g.stack) > 0) {
		addUnknown(b, from, to)
	}
}

func addUnknown(b *trace.Batch, from, to int64) {
	b.Events = append(b.Events, trace.Event{Time: to, Index: uint32(len(b.Details)), Kind: trace.Wait})
	b.Details = append(b.Details, trace.Detail{Pause: trace.Pause{State: trace.Unknown, Blocked: to - from}})
}

// unwatchedAtEnd covers the pauses between a goroutine's last event, at floor, and its
// last wait, since it had no event left in which to say whether it waited in them.
func (r *reader) unwatchedAtEnd(b *trace.Batch, floor, lastWait int64) {
	for _, pause := range r.process.Pauses {
		if from, to := max(pause.From, floor), min(pause.To, lastWait); from < to {
			addUnknown(b, from, to)
			floor = to
		}
	}
}
