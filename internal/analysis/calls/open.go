package calls

import (
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
)

// OpenStacks yields the kept calls that were open when the logs end, by process and goroutine.
func (sel *Selection) OpenStacks(yield func(model.OpenStack) bool) {
	for _, s := range sel.Sources {
		places, origins := stackNames{}, originNames{}
		for stack := range s.Open {
			id := stack.Goroutine.ID
			if ids := sel.Goroutines; len(ids) > 0 && !slices.Contains(ids, id) {
				continue
			}
			if calls := sel.openCalls(s, sel.withRequest(s, stack)); len(calls) > 0 && !yield(model.OpenStack{
				Process: s.Index, PID: s.PID, Goroutine: id, Origin: origins.of(s.InProgram(stack.Goroutine).Origin), Panicked: stack.Panicked, Calls: calls,
				Activity: s.activityOf(stack, places),
			}) {
				return
			}
		}
	}
}

// Outside yields the goroutines that were alive and in no call when the logs end.
// They have no function or owner, so any filter but those on processes and goroutines hides them all.
func (sel *Selection) Outside(yield func(model.OutsideGoroutine) bool) {
	ids := Filter{Hosts: sel.Hosts, PIDs: sel.PIDs, Goroutines: sel.Goroutines}
	if len(sel.Flags()) > len(ids.Flags()) {
		return
	}
	for _, s := range sel.Sources {
		listed, places, origins := IDSet{}, stackNames{}, originNames{}
		for stack := range s.Open {
			listed.Add(stack.Goroutine.ID)
		}
		for _, activity := range s.Activities {
			who := s.InProgram(activity.Goroutine)
			if !listed.Add(who.ID) || !sel.Chooses(who.ID) {
				continue
			}
			g := model.OutsideGoroutine{Process: s.Index, PID: s.PID, Goroutine: who.ID, Origin: origins.of(who.Origin), Activity: s.activity(activity, places)}
			if who.Birth != nil {
				g.Runs = model.InProgram(s.MainPackage, who.Birth.Runs)
			}
			// Neither the runtime's helpers nor the goroutine that ended the process are waiting for the program.
			if isRuntimes := strings.HasPrefix(g.Runs, "runtime.") && who.Origin != nil; !isRuntimes && (!s.Ended || activity.State != trace.Running) && !yield(g) {
				return
			}
		}
	}
}

func (s *Source) activityOf(stack trace.Stack, places stackNames) model.Activity {
	at, found := s.FindActivity(stack.Goroutine.ID)
	if !found || stack.Panicked {
		return model.Activity{}
	}
	return s.activity(s.Activities[at], places)
}

// originNames has each go statement once.
type originNames map[trace.Origin]*model.Origin

func (known originNames) of(origin *trace.Origin) *model.Origin {
	if origin == nil {
		return nil
	}
	if known[*origin] == nil {
		known[*origin] = OriginOf(origin)
	}
	return known[*origin]
}

// stackNames has the At and Stack of each backtrace once, since a million goroutines may share them.
type stackNames map[trace.BacktraceID]model.Activity

func (s *Source) activity(a trace.Activity, places stackNames) model.Activity {
	if a.State == trace.Running {
		return model.Activity{State: a.State.String()}
	}
	activity, known := places[a.Backtrace]
	if !known && s.Backtrace(a.Backtrace).At != nil {
		at := s.PlaceOf(a.Backtrace)
		activity = model.Activity{At: &at, Stack: s.StackOf(a.Backtrace)}
		places[a.Backtrace] = activity
	}
	activity.State, activity.For = min(a.State, trace.Other).String(), model.Measured(s.Elapsed-a.Since)
	return activity
}

func (sel *Selection) openCalls(s *Source, frames []trace.Frame) []model.OpenCall {
	f := &sel.Filter
	if len(f.Roots) > 0 {
		root := slices.IndexFunc(frames, func(frame trace.Frame) bool { return sel.Traits[s.SiteIndex[frame.Site]].Root })
		if root < 0 {
			return nil
		}
		frames = frames[root:]
	}
	var calls []model.OpenCall
	for _, frame := range model.First(f.Depth, frames) {
		site := s.SiteIndex[frame.Site]
		call := model.OpenCall{Site: sel.Sites[site], Start: frame.Start + s.Offset, Duration: max(0, s.Elapsed-frame.Start)}
		overlaps := call.Start+call.Duration >= int64(f.From) && (f.To == 0 || call.Start <= int64(f.To))
		if sel.Traits[site].Shown && overlaps && call.Duration >= int64(f.Min) {
			calls = append(calls, call)
		}
	}
	return calls
}
