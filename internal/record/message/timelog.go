package message

import (
	"fmt"
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/record/recorder"
)

// timelogHooks fills in the variable of the same link name in package timelog. Users
// keep old copies of that package, so this struct never changes: a new one gets
// a new name. It is static data, and so is ready before any init runs.
//
//go:linkname timelogHooks instrument_probe.timelogV1
var timelogHooks = struct {
	define func(project, author, name, color string, labels []string) unsafe.Pointer
	enter  func(site unsafe.Pointer, labels []string, values []any) recorder.Scope
	exit   func(recorder.Scope)
	tracef func(owner uint32, project, author, format string, args []any)
	arrow  func(send bool, key any)
}{define, enterScope, exitScope, tracef, arrow}

// timelogFrames is how far above a hook its caller's caller is.
const timelogFrames = 2

func define(project, author, name, color string, labels []string) unsafe.Pointer {
	d := logformat.Descriptor{Class: logformat.Scope, Project: project, Author: author, Name: name, Labels: labels}
	if isColor(color) {
		d.Color = color
	}
	return unsafe.Pointer(recorder.SiteFor(&d, timelogFrames))
}

func isColor(color string) bool {
	if len(color) != len("#rrggbb") || color[0] != '#' {
		return false
	}
	for _, c := range color[1:] {
		if (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'f') {
			return false
		}
	}
	return true
}

func enterScope(site unsafe.Pointer, labels []string, values []any) recorder.Scope {
	scope := recorder.EnterScope((*recorder.Site)(site))
	if len(values) == 0 || !recorder.BeginMessage() {
		return scope
	}
	defer endMessage()
	var text []byte
	for i, value := range values {
		label := ""
		if i < len(labels) {
			label = labels[i]
		}
		text = fmt.Append(appendLabel(text, label), value)
	}
	recorder.Write(logformat.Message, 0, text)
	return scope
}

func exitScope(scope recorder.Scope) { scope.Exit(timelogFrames) }

func tracef(owner uint32, project, author, format string, args []any) {
	if !recorder.BeginMessage() {
		return
	}
	defer endMessage()
	if owner == 0 {
		d := logformat.Descriptor{Class: logformat.Owner, Project: project, Author: author}
		if site := recorder.SiteFor(&d, timelogFrames); site != nil {
			owner = site.ID()
		}
	}
	write(owner, format, args)
}

func arrow(isSend bool, key any) {
	if !recorder.BeginMessage() {
		return
	}
	defer endMessage()
	if isSend {
		send(key)
	} else {
		receive(key)
	}
}
