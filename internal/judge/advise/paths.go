package advise

import (
	"maps"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/latency"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/names"
	"github.com/instrument/instrument/internal/analysis/totals"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/trace"
)

// isTest tells a test from a route or an RPC, whose names have a space or a slash.
func isTest(request string) bool { return !strings.ContainsAny(request, " /") }

func isServed(site *model.Site) bool { return site.Request && !isTest(site.Name) }

func requestRecords(d *dataset) starlark.Value {
	var report model.Report
	part := totals.NewRequests(d.sel, "total")
	if !d.succeeds(part.Read(d.ctx)) || !d.succeeds(part.AddTo(d.ctx, &report)) {
		return starlark.None
	}
	return listOf(report.Requests, func(r model.Request) starlark.Value {
		return record("request", starlark.StringDict{
			"name": starlark.String(r.Name), "test": starlark.Bool(isTest(r.Name)), "calls": integer(r.Calls), "unfinished": integer(r.Unfinished),
			"total": measured(seconds, r.Total), "p50": measured(seconds, r.P50), "p99": measured(seconds, r.P99), "max": measured(seconds, r.Max),
		})
	})
}

// mostJoined is how many datasets have their paths followed into the other logs. Each takes a pass over all.
const mostJoined = 8

// joinTalkers lets the paths of the longest processes that call others lead into their logs.
func joinTalkers(all *logs.Set, datasets []*dataset) {
	callers := slices.DeleteFunc(slices.Clone(numbered(datasets)), func(d *dataset) bool {
		return !slices.ContainsFunc(slices.Collect(maps.Values(d.source.Peers)), func(peer trace.Peer) bool { return !peer.Accepted })
	})
	if len(datasets) > 1 && len(callers) > 0 {
		joined := calls.NewInput(all, false)
		for _, d := range model.First(mostJoined, callers) {
			d.joined = joined
		}
	}
}

// forPaths returns what the dataset's paths are followed through, and its own log in that. With a root, that function's calls are the requests.
func (d *dataset) forPaths(root string) (sel *calls.Selection, own *calls.Source, err error) {
	in, own := d.sel.Input, d.source
	if d.joined != nil {
		if i := slices.IndexFunc(d.joined.Sources, func(s *calls.Source) bool { return s.Process == d.source.Process }); i >= 0 {
			in, own = d.joined, d.joined.Sources[i]
		}
	}
	query := calls.Query{Progress: d.sel.Progress}
	if root != "" {
		query.Roots = []string{model.InProgram(own.MainPackage, root)}
	}
	sel, err = in.Select(query)
	return sel, own, err
}

// pathRecords are those of the routes and RPCs, or if there are none, that of the function with a tail.
func pathRecords(d *dataset) starlark.Value {
	if !slices.ContainsFunc(d.sel.Sites, isServed) {
		return listOf(d.tail(), func(p model.CriticalPath) starlark.Value { return d.pathRecord(p.Roots[0], false, &p) })
	}
	sel, own, err := d.forPaths("")
	if !d.succeeds(err) {
		return starlark.None
	}
	sel, served := sel.OrRequests(), 0
	for i, site := range sel.Sites {
		if sel.Traits[i].Root = isServed(site) && served < latency.MaxGroups; sel.Traits[i].Root {
			served++
		}
	}
	var report model.Report
	if !d.succeeds(latency.NewPaths(sel, latency.PathOptions{Comparison: latency.Comparison{ByMessage: true}, Only: own}).AddTo(d.ctx, &report)) {
		return starlark.None
	}
	whole := slices.DeleteFunc(report.Path.Groups, func(p model.CriticalPath) bool { return p.Calls == 0 })
	return listOf(whole, func(p model.CriticalPath) starlark.Value { return d.pathRecord(p.Message, true, &p) })
}

// followTail returns the critical path of one function: the one with a tail of waits
// that takes the most time. That takes a pass, so with no such tail it returns none.
func (d *dataset) followTail() []model.CriticalPath {
	var root *model.Function
	for i := range d.report.Functions {
		f := &d.report.Functions[i]
		if count, time := slowCalls(f); count > 0 && (root == nil || f.Total.Value > root.Total.Value) && d.mayHaveWaited(f.Name, time/4) {
			root = f
		}
	}
	if root == nil {
		return nil
	}
	rooted, own, err := d.forPaths(root.Name)
	if !d.succeeds(err) {
		return nil
	}
	var report model.Report
	if !d.succeeds(latency.NewPaths(rooted, latency.PathOptions{Only: own}).AddTo(d.ctx, &report)) || report.Path.Calls == 0 {
		return nil
	}
	return []model.CriticalPath{*report.Path}
}

// mayHaveWaited is false if the stacks show that a function's calls were blocked for less than some time.
func (d *dataset) mayHaveWaited(function string, time int64) bool {
	if !d.process.HasPlaces {
		return true
	}
	if d.blocked == nil {
		d.blocked = map[string]int64{}
		for _, stack := range d.stacks() {
			blocked, seen := stack.Blocked(), map[string]bool{}
			for _, frame := range stack.Frames {
				if blocked > 0 && !seen[frame.Function] {
					seen[frame.Function] = true
					d.blocked[names.Clean(frame.Function)] += blocked
				}
			}
		}
	}
	return d.blocked[function] >= time
}

// slowCalls adds up the calls that take a millisecond, and ten times the median. It gives
// none unless they matter, and the function is the program's own and no idle loop's.
func slowCalls(f *model.Function) (count, time int64) {
	const leastCalls, leastTime, leastShare = 20, 1e6, 0.05
	for _, b := range f.Histogram {
		if b.Duration >= max(leastTime, 10*f.P50.Value) {
			count, time = count+b.Count, time+b.Count*b.Duration
		}
	}
	if f.System || f.Outermost < leastCalls || max(f.Idle, f.IdleTotal) > time/2 || float64(time) < leastShare*float64(f.Total.Value) {
		return 0, 0
	}
	return count, time
}

func (d *dataset) pathRecord(name string, request bool, p *model.CriticalPath) starlark.Value {
	paths := []string{d.process.Log}
	if d.joined != nil {
		for _, s := range d.joined.Sources {
			if s.Process != d.source.Process && slices.ContainsFunc(p.Steps, func(step model.PathStep) bool {
				return step.Program == s.Program() && step.PID != d.process.PID || len(step.OtherSide) > 0 && step.OtherSide[0].Program == s.Program()
			}) {
				paths = append(paths, s.Path)
			}
		}
	}
	fields := starlark.StringDict{
		"logs": listOf(paths, known),
		"name": starlark.String(name), "request": starlark.Bool(request), "calls": integer(p.AllCalls), "unfinished": integer(p.Unfinished),
		"total":  seconds(p.Total),
		"steps":  listOf(p.Steps, func(s model.PathStep) starlark.Value { return d.stepRecord(p, s.PathPlace, s.Time) }),
		"wakers": listOf(p.Wakers, func(w model.Waker) starlark.Value { return wakerRecord(name, p.Slow, w) }),

		"slow_calls": integer(0), "slow": starlark.None, "median": starlark.None, "excess": starlark.NewList(nil),
	}
	if p.Slow != nil && p.Slow.Calls > 0 && p.Median.Calls > 0 {
		fields["slow_calls"], fields["slow"], fields["median"] = integer(p.Slow.Calls), seconds(p.Slow.Total/p.Slow.Calls), seconds(p.Median.Total/p.Median.Calls)
		fields["excess"] = listOf(p.Excess, func(e model.PathExcess) starlark.Value { return d.stepRecord(p, e.PathPlace, e.Extra) })
	}
	return record("path", fields)
}

func (d *dataset) stepRecord(p *model.CriticalPath, step model.PathPlace, time int64) starlark.Value {
	var behind string
	if i := slices.IndexFunc(p.Steps, func(s model.PathStep) bool { return len(s.OtherSide) > 0 && s.PathPlace == step }); i >= 0 {
		other := &p.Steps[i].OtherSide[0].PathPlace
		behind, step.Peer = "; the other side was "+views.StepText(other, d.short(other.Name)), ""
	}
	if cause, inLoop := d.loops()[step.At.Function]; inLoop && step.State == model.Running.String() {
		step.At = cause
	}
	at := starlark.Value(starlark.None)
	if step.At.File != "" {
		at = d.placeRecord(step.At)
	}
	return record("step", starlark.StringDict{
		"name": starlark.String(step.Name), "state": starlark.String(step.State), "at": at, "timed_out": starlark.Bool(step.TimedOut),
		"peer": known(step.Peer), "time": seconds(time), "text": starlark.String(views.StepText(&step, d.short(step.Name)) + behind),
	})
}

func wakerRecords(d *dataset) starlark.Value {
	for _, tail := range d.tail() {
		return listOf(tail.Wakers, func(w model.Waker) starlark.Value { return wakerRecord(tail.Roots[0], tail.Slow, w) })
	}
	return starlark.NewList(nil)
}

func wakerRecord(root string, slow *model.PathSum, w model.Waker) starlark.Value {
	if slow == nil {
		slow = &model.PathSum{}
	}
	return record("waker", starlark.StringDict{
		"name": starlark.String(w.Name), "waits": integer(w.Waits), "time": seconds(w.Time), "waited_at": starlark.String(w.WaitedAt.String()),
		"root": starlark.String(root), "slow_calls": integer(slow.Calls), "slow_time": seconds(slow.Total),
	})
}
