package advise

import (
	"fmt"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
	"go.starlark.net/syntax"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/names"
	"github.com/instrument/instrument/internal/judge/tune"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/read/trace"
)

func integer(n int64) starlark.Value  { return starlark.MakeInt64(n) }
func seconds(ns int64) starlark.Value { return starlark.Float(float64(ns) / 1e9) }

func known(text string) starlark.Value {
	if text == "" {
		return starlark.None
	}
	return starlark.String(text)
}

func positive(n int64) starlark.Value {
	return measured(integer, model.Figure{Value: n, Measured: n > 0})
}

func measured(convert func(int64) starlark.Value, f model.Figure) starlark.Value {
	if !f.Measured {
		return starlark.None
	}
	return convert(f.Value)
}

func listOf[T any](items []T, convert func(T) starlark.Value) starlark.Value {
	return starlark.NewList(lists.Map(items, convert))
}

// A plainRecord is a struct that can also be compared with a goroutineRecord.
type plainRecord struct{ *starlarkstruct.Struct }

func record(kind string, fields starlark.StringDict) plainRecord {
	return plainRecord{starlarkstruct.FromStringDict(starlark.String(kind), fields)}
}

func (r plainRecord) CompareSameType(op syntax.Token, other starlark.Value, depth int) (bool, error) {
	return r.Struct.CompareSameType(op, bareStruct(other), depth)
}

// Binary lets + merge two records of one kind.
func (r plainRecord) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	result, err := r.Struct.Binary(op, bareStruct(other), side)
	if merged, ok := result.(*starlarkstruct.Struct); ok {
		return plainRecord{merged}, err
	}
	return result, err
}

// bareStruct returns a record as the library's own type, and any other value as it is.
func bareStruct(v starlark.Value) starlark.Value {
	switch r := v.(type) {
	case *goroutineRecord:
		return r.whole().Struct
	case plainRecord:
		return r.Struct
	}
	return v
}

func (d *dataset) functionRecord(f model.Function) starlark.Value {
	return record("function", starlark.StringDict{
		"name": starlark.String(f.Name), "project": starlark.String(f.Project), "author": starlark.String(f.Author),
		"subject": starlark.String(names.Subject(f.Project, f.Author, f.Name)), "package": starlark.String(f.Package),
		"label": starlark.String(label(f.Site)), "throttled": known(f.Throttled),
		"function": starlark.String(f.Name), "short": starlark.String(d.short(f.Name)), "file": starlark.String(f.File), "line": starlark.MakeInt(f.Line),
		"system": starlark.Bool(f.System), "scope": starlark.Bool(f.Scope), "initializer": starlark.Bool(isInitializer(f.Site)),

		"calls": integer(f.Calls.Value), "lost": integer(f.Lost), "outermost": integer(f.Outermost),
		"unfinished": measured(integer, f.Unfinished), "samples": measured(integer, f.Samples),
		"total": measured(seconds, f.Total), "self": measured(seconds, f.Self), "system_time": measured(seconds, f.SystemTime),
		"min": measured(seconds, f.Min), "max": measured(seconds, f.Max), "avg": measured(seconds, f.Avg),
		"p50": measured(seconds, f.P50), "p99": measured(seconds, f.P99),
		"histogram": listOf(f.Histogram, func(b model.Bucket) starlark.Value {
			return starlark.Tuple{seconds(b.Duration), integer(b.Count)}
		}),

		"states": d.statesDict(f.States, model.Running), "waits": d.statesDict(withoutIdle(&f.Usage), model.Runnable),
		"cpu": measured(seconds, f.CPU()), "wait": measured(seconds, f.Wait()),
		"idle":        measured(seconds, model.Figure{Value: f.Idle, Measured: f.States.Measured}),
		"idle_total":  measured(seconds, model.Figure{Value: max(f.Idle, f.IdleTotal), Measured: f.States.Measured}),
		"self_allocs": measured(integer, f.SelfAllocs), "self_bytes": measured(integer, f.SelfBytes),
		"allocs": measured(integer, f.Allocs), "bytes": measured(integer, f.Bytes), "allocs_at_most": starlark.Bool(f.AllocsAtMost),
	})
}

// label leaves out an owner that only repeats the function's package.
func label(site *model.Site) string {
	if site.Author == "" && site.Project == names.PackageName(site.Package) {
		return site.Name
	}
	return names.Subject(site.Project, site.Author, site.Name)
}

func isInitializer(site *model.Site) bool {
	number, isInit := strings.CutPrefix(site.Name, site.Package+".init.")
	return site.Variable || isInit && strings.Trim(number, "0123456789") == ""
}

func callerRecord(e model.Edge) starlark.Value {
	return record("caller", starlark.StringDict{
		"caller": known(e.Caller), "callee": starlark.String(e.Callee), "calls": integer(e.Calls), "total": seconds(e.Total),
		"cpu": measured(seconds, e.CPU()), "wait": measured(seconds, e.Wait()),
		"allocs": measured(integer, e.Allocs), "bytes": measured(integer, e.Bytes),
	})
}

func originText(o *model.Origin) starlark.Value {
	if o == nil {
		return starlark.None
	}
	at := o.Asker()
	return starlark.String(fmt.Sprintf("%s (%s:%d)", at.Function, at.File[strings.LastIndexByte(at.File, '/')+1:], at.Line))
}

// openRecords lets like goroutines share their values, since there may be a million.
func (d *dataset) openRecords() starlark.Value {
	place, origin := remembering(d.placeRecord), remembering(originText)
	return listOf(d.report.Open, func(s model.OpenStack) starlark.Value {
		return openRecord(&s, place(placeOfStack(&s)), origin(s.Origin))
	})
}

func remembering[K comparable](convert func(K) starlark.Value) func(K) starlark.Value {
	values := map[K]starlark.Value{}
	return func(key K) starlark.Value {
		if values[key] == nil {
			values[key] = convert(key)
		}
		return values[key]
	}
}

func placeOfStack(s *model.OpenStack) model.Place {
	var at model.Place
	if s.At != nil {
		at = *s.At
	} else if len(s.Calls) > 0 {
		last := s.Calls[len(s.Calls)-1]
		at = model.Place{Function: last.Name, File: last.File, Line: last.Line}
	}
	return at
}

func openRecord(s *model.OpenStack, at, origin starlark.Value) starlark.Value {
	return record("open", starlark.StringDict{
		"goroutine": starlark.MakeUint64(s.Goroutine), "origin": origin, "panicked": starlark.Bool(s.Panicked),
		"at": at, "stuck": known(string(s.Stuck)), "state": known(s.State), "state_time": measured(seconds, s.For),
		"calls": listOf(s.Calls, func(c model.OpenCall) starlark.Value {
			return starlark.Tuple{starlark.String(c.Name), seconds(c.Duration)}
		}),
	})
}

func overheadRecord(d tune.Drop) starlark.Value {
	return record("overhead", starlark.StringDict{
		"name": starlark.String(d.Name), "calls": integer(d.Calls), "per_call": measured(seconds, d.PerCall),
		"overhead": starlark.Float(d.Overhead), "reason": starlark.String(d.Reason()),
	})
}

func stackRecord(s model.Stack) starlark.Value {
	frames := listOf(s.Frames, func(f *trace.Place) starlark.Value { return starlark.String(model.PlaceOf(f, s.Program).Function) })
	return starlark.Tuple{frames, integer(s.Samples)}
}

// statesDict gives the seconds in each state from first on, by its name. It has no key for a state that the log cannot tell.
func (d *dataset) statesDict(states model.States, first model.State) starlark.Value {
	if !states.Measured {
		return starlark.None
	}
	dict := starlark.NewDict(int(model.StateCount))
	for _, state := range model.StatesOf(d.report.Processes)[first:] {
		_ = dict.SetKey(starlark.String(state.String()), seconds(states.Time[state])) // a new dict takes any string
	}
	return dict
}

// withoutIdle takes idleness out of the states. A report does not split it by
// state, so it comes first from those in which a loop most often awaits work.
func withoutIdle(u *model.Usage) model.States {
	states, idle := u.States, u.Idle
	for _, state := range []model.State{model.Channel, model.Sync, model.Network, model.Sleep} {
		part := min(idle, states.Time[state])
		states.Time[state], idle = states.Time[state]-part, idle-part
	}
	return states
}

func (d *dataset) lineRecord(l model.Line) starlark.Value {
	partOf := func(whole model.Figure, part int64) model.Figure {
		return model.Figure{Value: part, Measured: whole.Measured}
	}
	l.States.Measured = l.Wait.Measured
	return record("line", starlark.StringDict{
		"place": starlark.String(l.String()), "function": starlark.String(l.Function), "file": starlark.String(l.File), "line": starlark.MakeInt(l.Line),
		"standard": starlark.Bool(l.Standard), "own": starlark.Bool(d.isOwn(l.File)),

		"cpu": measured(seconds, l.CPU), "samples": measured(integer, partOf(l.CPU, l.Samples)),
		"wait": measured(seconds, l.Wait), "idle": measured(seconds, partOf(l.Wait, l.Idle)), "waits": measured(integer, partOf(l.Wait, l.Waits)),
		"states": d.statesDict(l.States, model.Runnable),
		"bytes":  measured(integer, l.Bytes), "allocs": measured(integer, partOf(l.Bytes, l.Allocs)), "allocs_at_most": starlark.Bool(l.AllocsAtMost),
		"live_bytes": measured(integer, l.Live), "peak_bytes": measured(integer, l.Peak), "growth": growthRecord(l.Growth),
	})
}

func growthRecord(g *model.Growth) starlark.Value {
	if g == nil {
		return starlark.None
	}
	return record("growth", starlark.StringDict{
		"from_bytes": integer(g.From), "to_bytes": integer(g.To), "time": seconds(g.Duration), "collections": integer(g.Collections),
	})
}

func (d *dataset) hangRecord(h model.Hang) starlark.Value {
	return record("hang", starlark.StringDict{
		"kind": starlark.String(h.Kind), "proven": starlark.Bool(h.Proven), "cause": d.placeRecord(h.Cause),
		"headline": starlark.String(h.Headline), "evidence": listOf(h.Evidence, known),
		"members": listOf(h.Members, func(m model.HangMember) starlark.Value { return d.placeRecord(m.At) }),
		"cases":   integer(h.Cases), "goroutines": integer(h.Goroutines), "behind": integer(h.Affected() - h.Goroutines),
		"time": seconds(h.For), "growth": listOf(h.Growth[:], integer), "stack_bytes": integer(h.StackBytes),
	})
}

func (d *dataset) lockRecord(l model.ContendedLock) starlark.Value {
	return record("lock", starlark.StringDict{
		"kind": starlark.String(l.Kind), "waits": integer(l.Waits), "waited": seconds(l.Waited), "unfinished": integer(l.Open),
		"holders": listOf(l.Holders, d.holderRecord),
		"waiters": listOf(l.Waiters, func(w model.LockWaiter) starlark.Value {
			return record("waiter", starlark.StringDict{"at": d.placeRecord(w.At), "waits": integer(w.Waits), "time": seconds(w.Time)})
		}),
	})
}

func (d *dataset) holderRecord(h model.LockHolder) starlark.Value {
	return record("holder", starlark.StringDict{
		"at": d.placeRecord(h.At), "holds": integer(h.Holds), "unreleased": integer(h.Kept), "held": seconds(h.Held), "caused": seconds(h.Caused),
		"unreleased_caused": seconds(h.KeptCaused),
		"meanwhile": listOf(h.Meanwhile, func(m model.Meanwhile) starlark.Value {
			return record("meanwhile", starlark.StringDict{"at": d.placeRecord(m.At), "state": starlark.String(m.State), "time": seconds(m.Time)})
		}),
	})
}

func (d *dataset) placeRecord(p model.Place) starlark.Value {
	return record("place", starlark.StringDict{
		"function": starlark.String(p.Function), "file": starlark.String(p.File), "line": starlark.MakeInt(p.Line), "place": starlark.String(p.String()),
		"own": starlark.Bool(d.isOwn(p.File)),
	})
}
