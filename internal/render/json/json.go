// Package json renders a report as JSON, which model.ReadReport reads back.
package json

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"unicode"
	"unicode/utf8"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/model"
)

// Write renders the whole report of an analysis. It gives each key, and each element of a top-level
// array, a line of its own: a saved report can then be searched and compared line by line.
func Write(ctx context.Context, w io.Writer, analysis *engine.Analysis) error {
	result, err := analysis.Compute(ctx, engine.Request{Detail: model.Goroutines | model.Edges | model.ByRun | model.Hangs | model.Findings})
	if err != nil {
		return err
	}
	defer result.Close()
	return write(w, result.Report, func(yield func(model.Goroutine) error) error { return result.EachGoroutine(ctx, yield) })
}

// A stream passes its elements to yield, and stops at the first error.
type stream[T any] func(yield func(T) error) error

func streamOf[T any](elements []T) stream[T] {
	return func(yield func(T) error) error {
		for _, element := range elements {
			if err := yield(element); err != nil {
				return err
			}
		}
		return nil
	}
}

// write takes the goroutines apart from the report, since they may be millions.
func write(w io.Writer, report *model.Report, goroutines stream[model.Goroutine]) error {
	head := *report
	// One element of each is enough to keep its key in its place.
	head.Goroutines, head.Open, head.Outside = nil, model.First(1, report.Open), model.First(1, report.Outside)
	data, err := marshal(&head)
	if err != nil {
		return err
	}
	out, fields := bufio.NewWriterSize(w, 64<<10), json.NewDecoder(bytes.NewReader(data))
	if _, err := fields.Token(); err != nil {
		return err
	}
	for separator := "{"; fields.More(); separator = "," {
		key, err := fields.Token()
		var value json.RawMessage
		if err != nil {
			return err
		} else if err := fields.Decode(&value); err != nil {
			return err
		}
		fmt.Fprintf(out, "%s\n %q: ", separator, key)
		var elements []json.RawMessage
		switch {
		case key == "goroutines":
			err = writeArray(out, goroutines, newGoroutineEncoder().encode)
		case key == "open":
			err = writeArray(out, streamOf(report.Open), func(stack model.OpenStack) ([]byte, error) { return marshal(&stack) })
		case key == "outside":
			err = writeArray(out, streamOf(report.Outside), func(g model.OutsideGoroutine) ([]byte, error) { return marshal(&g) })
		case json.Unmarshal(value, &elements) == nil:
			err = writeArray(out, streamOf(elements), func(e json.RawMessage) ([]byte, error) { return e, nil })
		default:
			_, err = out.Write(value)
		}
		if err != nil {
			return err
		}
	}
	fmt.Fprint(out, "\n}\n")
	return out.Flush()
}

// WriteValue writes any other result, such as a comparison, indented.
func WriteValue(w io.Writer, value any) error {
	data, err := marshal(value)
	if err != nil {
		return err
	}
	var out bytes.Buffer
	if err := json.Indent(&out, append(data, '\n'), "", " "); err != nil {
		return err
	}
	_, err = out.WriteTo(w)
	return err
}

func writeArray[T any](out io.Writer, elements stream[T], encode func(T) ([]byte, error)) error {
	separator, end := "[", "[]"
	err := elements(func(element T) error {
		data, err := encode(element)
		if err == nil {
			_, err = fmt.Fprintf(out, "%s\n  %s", separator, data)
		}
		separator, end = ",", "\n ]"
		return err
	})
	if err != nil {
		return err
	}
	_, err = io.WriteString(out, end)
	return err
}

// marshal also escapes the controls that JSON allows and a terminal obeys.
func marshal(value any) ([]byte, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	obeyed := func(r rune) bool { return r >= 0x7f && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) }
	var escaped []byte
	for {
		i := bytes.IndexFunc(data, obeyed)
		if i < 0 && escaped == nil {
			return data, nil
		} else if i < 0 {
			return append(escaped, data...), nil
		}
		r, size := utf8.DecodeRune(data[i:])
		escaped, data = fmt.Appendf(append(escaped, data[:i]...), `\u%04x`, r), data[i+size:]
	}
}
