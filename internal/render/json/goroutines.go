package json

import (
	"bytes"
	"reflect"
	"strconv"
	"strings"

	"github.com/instrument/instrument/internal/analysis/model"
)

// A goroutineEncoder writes what encoding/json would, several times faster:
// there may be millions of rows, and they repeat a few sites.
type goroutineEncoder struct {
	sites map[*model.Site][]byte // each without its closing brace
	keys  []key                  // of the fields of Figures, which are all left out when zero
	line  []byte
}

type key struct {
	text  string
	field []int
}

func newGoroutineEncoder() *goroutineEncoder {
	e := &goroutineEncoder{sites: map[*model.Site][]byte{}}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[model.Figures]()) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); !field.Anonymous {
			e.keys = append(e.keys, key{`,"` + name + `":`, field.Index})
		}
	}
	return e
}

// encode returns bytes that are valid until its next call.
func (e *goroutineEncoder) encode(g model.Goroutine) ([]byte, error) {
	head := g
	head.Functions = []model.Function{}
	data, err := marshal(&head)
	if err != nil {
		return nil, err
	}
	e.line = append(e.line[:0], bytes.TrimSuffix(data, []byte("]}"))...)
	for i := range g.Functions {
		if i > 0 {
			e.line = append(e.line, ',')
		}
		if err := e.addFunction(&g.Functions[i]); err != nil {
			return nil, err
		}
	}
	return append(e.line, "]}"...), nil
}

func (e *goroutineEncoder) addFunction(f *model.Function) error {
	if e.sites[f.Site] == nil {
		data, err := marshal(f.Site)
		if err != nil {
			return err
		}
		e.sites[f.Site] = data[:len(data)-1]
	}
	e.line = append(e.line, e.sites[f.Site]...)
	figures := reflect.ValueOf(&f.Figures).Elem()
	for _, key := range e.keys {
		field := figures.FieldByIndex(key.field)
		if field.IsZero() {
			continue
		}
		switch e.line = append(e.line, key.text...); field.Kind() {
		case reflect.Bool:
			e.line = append(e.line, "true"...)
		case reflect.Struct:
			if value := field.Field(0); value.CanInt() {
				e.line = strconv.AppendInt(e.line, value.Int(), 10)
			} else {
				e.line = model.AppendStates(e.line, &f.States)
			}
		default:
			e.line = strconv.AppendInt(e.line, field.Int(), 10)
		}
	}
	e.line = append(e.line, '}')
	return nil
}
