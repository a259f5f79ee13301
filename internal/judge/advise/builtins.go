package advise

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/table"
)

// maxRange keeps list(range(n)) from taking all memory in a single operation.
const maxRange = 1 << 25

// predeclared returns what rules can call besides Starlark's own functions.
func (e *interpreter) predeclared() starlark.StringDict {
	return starlark.StringDict{
		"advice":   starlark.NewBuiltin("advice", e.giveAdvice),
		"command":  starlark.NewBuiltin("command", e.command),
		"range":    starlark.NewBuiltin("range", boundedRange),
		"duration": formatter("duration", func(x float64) string { return table.FormatDuration(int64(math.Round(x * 1e9))) }),
		"size":     formatter("size", func(x float64) string { return table.FormatBytes(int64(math.Round(x))) }),
		"count":    starlark.NewBuiltin("count", count),
		"percent":  formatter("percent", func(x float64) string { return fmt.Sprintf("%.0f%%", 100*x) }),
	}
}

// A number is an int or a float that a rule passes.
type number float64

func (n *number) Unpack(v starlark.Value) error {
	x, ok := starlark.AsFloat(v)
	if !ok {
		return fmt.Errorf("got %s, want a number", v.Type())
	}
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return fmt.Errorf("got %v, want a finite number", v)
	}
	*n = number(x)
	return nil
}

func (e *interpreter) giveAdvice(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	a := piece{Advice: Advice{Rule: e.rule}}
	err := starlark.UnpackArgs(b.Name(), args, kwargs, "index", (*number)(&a.Index), "class_", &a.Class, "description", &a.Description,
		"improvement??", &a.Improvement, "measurement??", &a.Measurement, "explanation??", &a.Explanation,
		"cause??", (*placeArgument)(&a.Cause), "symptom?", &a.symptom, "explains??", &a.explains, "root??", &a.Root)
	a.Class = strings.ToLower(a.Class)
	switch {
	case err != nil:
		return nil, err
	case a.Index < 0 || a.Index > 100:
		return nil, fmt.Errorf("advice: the index is %v, and must be from 0 to 100", a.Index)
	case !slices.Contains(Classes(), a.Class):
		return nil, fmt.Errorf("advice: unknown class %q; choose from: %s", a.Class, strings.Join(Classes(), ", "))
	case strings.TrimSpace(a.Description) == "":
		return nil, errors.New("advice: the description is empty")
	case len(e.advice) == MaxAdvice:
		return nil, fmt.Errorf("stopped after %d pieces of advice: does it loop forever?", MaxAdvice)
	}
	a.Index = math.Round(a.Index*10) / 10
	e.advice = append(e.advice, a)
	return starlark.None, nil
}

func formatter(name string, format func(float64) string) *starlark.Builtin {
	return starlark.NewBuiltin(name, func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		var x number
		err := starlark.UnpackPositionalArgs(name, args, kwargs, 1, &x)
		return starlark.String(format(float64(x))), err
	})
}

func count(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var x number
	var noun string
	err := starlark.UnpackPositionalArgs(b.Name(), args, kwargs, 1, &x, &noun)
	return starlark.String(table.Plural(int64(math.Round(float64(x))), noun)), err
}

func boundedRange(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	r, err := starlark.Call(thread, starlark.Universe["range"], args, kwargs)
	if err == nil && starlark.Len(r) > maxRange {
		return nil, fmt.Errorf("range: %d numbers, and the limit is %d", starlark.Len(r), maxRange)
	}
	return r, err
}

// command spells a use of instrument for the user to paste. It runs nothing.
func (e *interpreter) command(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	if len(kwargs) > 0 {
		return nil, fmt.Errorf("%s takes no keyword arguments", b.Name())
	}
	typed := slices.DeleteFunc(words(args), func(word string) bool { return word != "" && word == e.unnamed })
	return starlark.String(shellLine(append([]string{"instrument"}, typed...))), nil
}

func words(args starlark.Tuple) []string {
	return lists.Map(args, func(arg starlark.Value) string {
		if word, ok := starlark.AsString(arg); ok {
			return word
		}
		return arg.String()
	})
}

// A placeArgument is any record with a function, a file and a line.
type placeArgument model.Place

func (p *placeArgument) Unpack(v starlark.Value) error {
	field := func(name string) starlark.Value {
		if fields, ok := v.(starlark.HasAttrs); ok {
			if value, err := fields.Attr(name); err == nil && value != nil {
				return value
			}
		}
		return starlark.None
	}
	function, hasFunction := starlark.AsString(field("function"))
	file, hasFile := starlark.AsString(field("file"))
	if !hasFunction || !hasFile || starlark.AsInt(field("line"), &p.Line) != nil {
		return fmt.Errorf("got %s, want a place, such as a holder's at", v.Type())
	}
	p.Function, p.File = function, file
	return nil
}

// A placesArgument is a list of such records.
type placesArgument []placeArgument

func (p *placesArgument) Unpack(v starlark.Value) error {
	list, ok := v.(starlark.Indexable)
	if !ok {
		return fmt.Errorf("got %s, want a list of places", v.Type())
	}
	*p = make(placesArgument, list.Len())
	for i := range *p {
		if err := (*p)[i].Unpack(list.Index(i)); err != nil {
			return err
		}
	}
	return nil
}
