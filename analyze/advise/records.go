package advise

import (
	"fmt"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
	"go.starlark.net/syntax"

	"github.com/instrument/instrument/analyze"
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
	return measured(integer, analyze.Figure{Value: n, Measured: n > 0})
}

func measured(convert func(int64) starlark.Value, f analyze.Figure) starlark.Value {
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
	if g, ok := other.(*goroutineRecord); ok {
		other = g.whole()
	}
	return r.Struct.CompareSameType(op, other.(plainRecord).Struct, depth)
}

func functionRecord(f analyze.Function) starlark.Value {
	return record("function", starlark.StringDict{
		"name": starlark.String(f.Name), "project": starlark.String(f.Project), "author": starlark.String(f.Author),
		"subject": starlark.String(f.Subject()), "package": starlark.String(f.Package),
		"file": starlark.String(f.File), "line": starlark.MakeInt(f.Line),
		"system": starlark.Bool(f.System), "scope": starlark.Bool(f.Scope), "initializer": starlark.Bool(isInitializer(f.Site)),

		"calls": integer(f.Calls.Value), "lost": integer(f.Lost), "outermost": integer(f.Outermost),
		"unfinished": measured(integer, f.Unfinished), "samples": measured(integer, f.Samples),
		"total": measured(seconds, f.Total), "self": measured(seconds, f.Self), "system_time": measured(seconds, f.SystemTime),
		"min": measured(seconds, f.Min), "max": measured(seconds, f.Max), "avg": measured(seconds, f.Avg),
		"p50": measured(seconds, f.P50), "p99": measured(seconds, f.P99),
		"histogram": listOf(f.Histogram, func(b analyze.Bucket) starlark.Value {
			return starlark.Tuple{seconds(b.Duration), integer(b.Count)}
		}),
	})
}

func isInitializer(site *analyze.Site) bool {
	number, isInit := strings.CutPrefix(site.Name, site.Package+".init.")
	return site.Variable || isInit && strings.Trim(number, "0123456789") == ""
}

func callerRecord(e analyze.Edge) starlark.Value {
	return record("caller", starlark.StringDict{
		"caller": known(e.Caller), "callee": starlark.String(e.Callee), "calls": integer(e.Calls), "total": seconds(e.Total),
	})
}

func originText(o *analyze.Origin) starlark.Value {
	if o == nil {
		return starlark.None
	}
	at := o.Asker()
	return starlark.String(fmt.Sprintf("%s (%s:%d)", at.Function, at.File[strings.LastIndexByte(at.File, '/')+1:], at.Line))
}

func openRecord(s analyze.OpenStack) starlark.Value {
	return record("open", starlark.StringDict{
		"goroutine": starlark.MakeUint64(s.Goroutine), "origin": originText(s.Origin), "panicked": starlark.Bool(s.Panicked),
		"calls": listOf(s.Calls, func(c analyze.OpenCall) starlark.Value {
			return starlark.Tuple{starlark.String(c.Name), seconds(c.Duration)}
		}),
	})
}

func stackRecord(s analyze.SampledStack) starlark.Value {
	names := listOf(s.Frames, func(l analyze.Location) starlark.Value { return starlark.String(l.Function) })
	return starlark.Tuple{names, integer(s.Samples)}
}
