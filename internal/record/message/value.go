package message

import (
	"reflect"
	"strconv"
	"unicode/utf8"
	"unsafe"
)

// What is shown of one value.
const (
	maxString = 64 // bytes
	maxItems  = 8  // fields or elements
	maxDepth  = 2
	maxValue  = 200 // bytes, after which a struct or array is cut short
)

// appendPointee describes *pointer from its own bytes. It calls no method, reads
// through no pointer, slice or map, and prints no address, so that it is safe
// whatever other goroutines are doing, and the same in every run.
//
// A string or an interface may still lead to memory that is no longer mapped, which
// is harmless as long as the program does not read it. So a fault here is survived.
func appendPointee(text []byte, pointer any) (longer []byte) {
	defer setPanicOnFault(setPanicOnFault(true))
	defer func() {
		if recover() != nil {
			longer = append(text, unreadable...)
		}
	}()
	return appendValue(text, reflect.ValueOf(pointer).Elem(), len(text)+maxValue)
}

const unreadable = "(unreadable)"

// setPanicOnFault is debug.SetPanicOnFault, whose package would change the order
// in which the program's own are initialised.
//
//go:linkname setPanicOnFault runtime/debug.setPanicOnFault
func setPanicOnFault(enabled bool) (was bool)

func appendValue(text []byte, v reflect.Value, end int) []byte {
	// A loop with its own stack, because recursion would make text escape.
	var open [maxDepth]struct {
		value reflect.Value
		next  int
	}
	for depth := 0; ; {
		if v.Kind() == reflect.Interface && !v.IsNil() {
			v = v.Elem() // a copy that nothing can change
		}
		if kind := v.Kind(); kind != reflect.Struct && kind != reflect.Array {
			text = appendSimple(text, v)
		} else if depth == maxDepth {
			text = append(text, "{…}"...)
		} else {
			text = append(text, '{')
			open[depth].value, open[depth].next = v, 0
			depth++
		}
		for ; depth > 0; depth-- {
			top := &open[depth-1]
			if top.next < itemCount(top.value) {
				if top.next > 0 {
					text = append(text, ' ')
				}
				if top.next < maxItems && len(text) < end {
					break
				}
				text = append(text, "…"...)
			}
			text = append(text, '}')
		}
		if depth == 0 {
			return text
		}
		top := &open[depth-1]
		if top.value.Kind() == reflect.Array {
			v = top.value.Index(top.next)
		} else {
			text = append(append(text, top.value.Type().Field(top.next).Name...), ':')
			v = top.value.Field(top.next)
		}
		top.next++
	}
}

func itemCount(v reflect.Value) int {
	if v.Kind() == reflect.Array {
		return v.Len()
	}
	return v.NumField()
}

func appendSimple(text []byte, v reflect.Value) []byte {
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		return strconv.AppendBool(text, v.Bool())
	case v.CanInt():
		return strconv.AppendInt(text, v.Int(), 10)
	case v.CanUint():
		return strconv.AppendUint(text, v.Uint(), 10)
	case v.CanFloat():
		return strconv.AppendFloat(text, v.Float(), 'g', -1, v.Type().Bits())
	case v.CanComplex():
		c, bits := v.Complex(), v.Type().Bits()/2
		text = append(strconv.AppendFloat(append(text, "complex("...), real(c), 'g', -1, bits), ',')
		return append(strconv.AppendFloat(text, imag(c), 'g', -1, bits), ')')
	case kind == reflect.String:
		return appendString(text, v.String())
	case v.IsNil():
		return append(text, "nil"...)
	case kind == reflect.Slice:
		return appendLength(append(text, v.Type().String()...), v.Len())
	}
	return append(text, v.Type().String()...)
}

func appendString(text []byte, s string) []byte {
	var start [maxString + 1]byte
	length := len(s)
	if s = copyStart(start[:], s); s == "" && length != 0 {
		return appendLength(append(text, unreadable...), length)
	}
	if len(s) <= maxString {
		return strconv.AppendQuote(text, s)
	}
	end := maxString
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return appendLength(append(strconv.AppendQuote(text, s[:end]), "…"...), length)
}

func appendLength(text []byte, length int) []byte {
	return append(strconv.AppendInt(append(text, "(len "...), int64(length), 10), ')')
}

// copyStart returns as much of s as fits in room, or "" if reading that faults.
// The race detector would see copy, and report a read that the program never makes.
func copyStart(room []byte, s string) string {
	defer func() { _ = recover() }()
	n := min(len(room), len(s))
	for i := 0; i < n; i++ {
		room[i] = s[i]
	}
	return unsafe.String(&room[0], n)
}
