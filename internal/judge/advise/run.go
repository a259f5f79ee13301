package advise

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"

	"github.com/instrument/instrument/internal/lists"
)

// runValue returns the argument of a rule.
func (e *interpreter) runValue() starlark.Value {
	members := starlark.StringDict{
		"dataset_count": starlark.MakeInt(len(e.datasets)),
		"each":          starlark.NewBuiltin("each", e.each),
		"rerun":         starlark.NewBuiltin("rerun", e.rerun),
		"trail":         starlark.NewBuiltin("trail", e.trail),
		"skip":          starlark.NewBuiltin("skip", e.skip),
	}
	for _, c := range catalogs() {
		members[c.accessor] = starlark.NewBuiltin(c.accessor, e.accessor(c, false))
		members[c.accessor+"_nth"] = starlark.NewBuiltin(c.accessor+"_nth", e.accessor(c, true))
	}
	return &starlarkstruct.Module{Name: "run", Members: members}
}

type builtin = func(*starlark.Thread, *starlark.Builtin, starlark.Tuple, []starlark.Tuple) (starlark.Value, error)

func (e *interpreter) accessor(c catalog, nth bool) builtin {
	return func(thread *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		n := -1
		if nth {
			if len(args) == 0 || starlark.AsInt(args[len(args)-1], &n) != nil {
				return nil, fmt.Errorf("%s: the last argument must be a whole number that picks the dataset", b.Name())
			}
			args = args[:len(args)-1]
		}
		q, err := e.newQuery(thread, b.Name(), args, kwargs, c)
		if q == nil {
			return starlark.None, err
		}
		for _, d := range e.datasets {
			if n >= 0 && n != d.number {
				continue
			}
			if values := e.answer(q, d); values != nil {
				if n >= -1 {
					return values, nil
				}
				n++
			}
		}
		return starlark.None, nil
	}
}

// each returns a tuple for each program, so that repeated runs give their advice once.
func (e *interpreter) each(thread *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	q, err := e.newQuery(thread, b.Name(), args, kwargs, metricCatalog(), runInfoCatalog())
	list := starlark.NewList(nil)
	if q == nil {
		return list, err
	}
	seen := map[string]bool{}
	for _, d := range e.datasets {
		key := fmt.Sprintf("%q %v %v", d.program(), d.process.Ended, d.process.Truncated)
		if seen[key] {
			continue
		}
		if values := e.answer(q, d); values != nil {
			seen[key] = true
			if err := list.Append(values); err != nil {
				return nil, err
			}
		}
	}
	return list, nil
}

func (e *interpreter) rerun(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var n int
	if len(args) == 0 || len(kwargs) > 0 || starlark.AsInt(args[0], &n) != nil || n < 0 || n >= len(e.datasets) {
		return nil, fmt.Errorf("%s: want a dataset's number, then flags", b.Name())
	}
	return starlark.String(e.datasets[n].rerun(words(args[1:]))), nil
}

func (e *interpreter) skip(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var reason string
	if err := starlark.UnpackPositionalArgs(b.Name(), args, kwargs, 1, &reason); err != nil {
		return nil, err
	}
	if strings.TrimSpace(reason) == "" {
		return nil, fmt.Errorf("%s: the reason is empty", b.Name())
	}
	e.inquiry.declined = lists.AddOnce(e.inquiry.declined, reason, maxReasons)
	return starlark.None, nil
}

// A query is the values that one call asks for.
type query []struct {
	name, key string
	get       getter
}

// newQuery returns nil, after a warning, if a name is unknown.
func (e *interpreter) newQuery(thread *starlark.Thread, accessor string, args starlark.Tuple, kwargs []starlark.Tuple, from ...catalog) (query, error) {
	if len(args) == 0 || len(kwargs) > 0 {
		return nil, fmt.Errorf("%s: want one or more names, such as \"n\"", accessor)
	}
	q := make(query, len(args))
	for i, arg := range args {
		name, ok := starlark.AsString(arg)
		if !ok {
			return nil, fmt.Errorf("%s: a name must be a string, not %s", accessor, arg)
		}
		for _, c := range from {
			if get := c.getters[name]; get != nil {
				q[i].name, q[i].key, q[i].get = name, c.accessor+name, get
			}
		}
		if q[i].get == nil {
			e.warn(callSite(thread) + ": " + unknownName(name, from))
			return nil, nil
		}
	}
	return q, nil
}

func unknownName(name string, from []catalog) string {
	var known []string
	for _, c := range from {
		known = slices.AppendSeq(known, maps.Keys(c.getters))
	}
	slices.Sort(known)
	hint := ""
	for _, c := range catalogs() {
		if c.getters[name] != nil {
			hint = " (" + c.accessor + " has it)"
		}
	}
	if i := slices.IndexFunc(known, func(k string) bool { return strings.EqualFold(k, name) }); i >= 0 {
		hint = " (the letter case differs from " + known[i] + ")"
	}
	return fmt.Sprintf("unknown metric %q%s gives None; the known ones are %s", name, hint, strings.Join(slices.Compact(known), ", "))
}

// answer returns nil unless the dataset holds every value.
func (e *interpreter) answer(q query, d *dataset) starlark.Tuple {
	values := make(starlark.Tuple, len(q))
	for i, item := range q {
		if d.values[item.key] == nil {
			e.reading.Store(true)
			value := item.get(d)
			e.reading.Store(false)
			if value == starlark.None {
				value = absence{reason: "the log does not hold " + item.name}
			}
			value.Freeze()
			d.values[item.key] = value
		}
		values[i] = d.values[item.key]
		if absent, ok := values[i].(absence); ok {
			e.inquiry.lacked = lists.AddOnce(e.inquiry.lacked, absent.reason, maxReasons)
			return nil
		}
	}
	e.inquiry.answered = true
	return values
}
