package advise

import (
	"fmt"

	"go.starlark.net/starlark"

	"github.com/instrument/instrument/internal/analysis/model"
)

func (d *dataset) placeRecord(p model.Place) starlark.Value {
	return record("place", starlark.StringDict{
		"function": starlark.String(p.Function), "file": starlark.String(p.File), "line": starlark.MakeInt(p.Line), "place": starlark.String(p.String()),
		"own": starlark.Bool(d.isOwn(p.File)),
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
