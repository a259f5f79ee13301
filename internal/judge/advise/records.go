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
	values := make([]starlark.Value, len(items))
	for i, item := range items {
		values[i] = convert(item)
	}
	return starlark.NewList(values)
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
