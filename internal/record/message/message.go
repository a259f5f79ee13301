// Package message turns the values in messages into text for the recorder. It is
// apart from the recorder because it imports fmt and reflect, which are
// initialised late and which a program without messages should not have to link.
package message

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/record/recorder"
)

var present byte

func word(yes bool) unsafe.Pointer {
	if yes {
		return unsafe.Pointer(&present)
	}
	return nil
}

//go:linkname beginMessage instrument_probe.beginMessage
func beginMessage() unsafe.Pointer { return word(recorder.BeginMessage()) }

// endMessage is deferred around a message's expressions, and nothing else.
//
//go:linkname endMessage instrument_probe.endMessage
func endMessage() {
	if cause := recover(); cause != nil {
		text := []byte("message panicked: ")
		// The runtime's own errors are safe to ask; the program's might panic again.
		if fault, ok := cause.(interface{ RuntimeError() }); ok {
			text = fmt.Append(text, fault)
		} else {
			text = appendPointee(text, &cause)
		}
		recorder.Write(logformat.Message, 0, text)
	}
	recorder.EndMessage()
}

//go:linkname printf instrument_probe.printf
func printf(format any, args ...any) { write(0, format.(string), args) }

func write(owner uint32, format string, args []any) {
	defer setPanicOnFault(setPanicOnFault(true)) // endMessage recovers
	var buffer [256]byte
	recorder.Write(logformat.Message, owner, fmt.Appendf(buffer[:0], format, args...))
}

//go:linkname send instrument_probe.send
func send(key any) { writeKey(logformat.Send, 0, key) }

//go:linkname receive instrument_probe.receive
func receive(key any) { writeKey(logformat.Receive, 0, key) }

// receiveForCaller is for a function that returns what it took from a queue. Only such a Receive has an owner.
//
//go:linkname receiveForCaller instrument_probe.receiveForCaller
func receiveForCaller(key any) { writeKey(logformat.Receive, recorder.InnermostSite(), key) }

func writeKey(kind logformat.Kind, owner uint32, key any) {
	defer setPanicOnFault(setPanicOnFault(true)) // endMessage recovers
	verb := "%v"
	// What a pointer leads to may change between the two ends; the pointer does not.
	if k := reflect.ValueOf(key).Kind(); k == reflect.Pointer || k == reflect.Map {
		verb = "%p"
	}
	recorder.Write(kind, owner, fmt.Appendf(nil, verb, key))
}

// unwinding tells a deferred message that its function has no results.
//
//go:linkname unwinding instrument_probe.unwinding
func unwinding() unsafe.Pointer { return word(recorder.Unwinding(2) != logformat.Return) }

// arguments and results are declared noescape, so what the pointers point to may
// be on the stack, and nothing here may let them reach the heap.
//
//go:linkname arguments instrument_probe.arguments
func arguments(names any, pointers ...any) { writeValues("", names.(string), pointers) }

//go:linkname results instrument_probe.results
func results(names any, pointers ...any) {
	if recorder.Unwinding(1) == logformat.Return {
		writeValues("returns", names.(string), pointers)
	}
}

func writeValues(heading, names string, pointers []any) {
	if len(pointers) == 0 || !recorder.BeginMessage() {
		return
	}
	var buffer [1024]byte
	text := append(buffer[:0], heading...)
	for _, pointer := range pointers {
		end := 0
		for end < len(names) && names[end] != ',' {
			end++
		}
		text = appendPointee(appendLabel(text, names[:end]), pointer)
		names = names[min(end+1, len(names)):]
	}
	recorder.Write(logformat.Message, 0, text)
	recorder.EndMessage()
}

func appendLabel(text []byte, label string) []byte {
	if len(text) > 0 {
		text = append(text, ' ')
	}
	if label != "" {
		text = append(append(text, label...), '=')
	}
	return text
}
