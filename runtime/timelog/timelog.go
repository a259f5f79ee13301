// Package timelog is for hand-written probes: scopes, messages, and arrows
// between goroutines. It records in a program that instrument has built and that
// is given a log prefix. In a plain build it does nothing, and links no recorder.
//
//	scope := timelog.Enter("chart", "af119097", "BuildChart")
//	defer scope.Exit()
//	scope.Tracef("%d series", n)
//
// Every function is safe for concurrent use, and at any time, start-up included.
package timelog

import (
	"fmt"
	"unsafe"
)

// hooks is filled in by the linker when the build has a recorder.
//
//go:linkname hooks instrument_probe.timelogV1
var hooks struct {
	define func(project, author, name, color string, labels []string) unsafe.Pointer
	enter  func(site unsafe.Pointer, labels []string, values []any) Scope
	exit   func(Scope)
	tracef func(owner uint32, project, author, format string, args []any)
	arrow  func(send bool, key any)
}

// A Scope is a stretch of one goroutine's work, which reports show like a call.
// The zero Scope does nothing.
type Scope struct {
	site uint32
	// The recorder alone reads these. Blank fields would not be copied.
	serial        uint32 //nolint:unused
	owner, offset uint64 //nolint:unused
}

// Enter opens a scope. It ends at Exit, or else with the selected function that opened it.
func Enter(project, author, name string) Scope {
	if hooks.define == nil {
		return Scope{}
	}
	site := hooks.define(project, author, name, "", nil)
	if site == nil {
		return Scope{}
	}
	return hooks.enter(site, nil, nil)
}

// Exit closes the scope. It does nothing on another goroutine, or a second time.
func (s Scope) Exit() {
	if s.site != 0 {
		hooks.exit(s)
	}
}

// Tracef records a message that belongs to the scope, formatted as by fmt.Printf.
func (s Scope) Tracef(format string, args ...any) {
	if s.site != 0 {
		hooks.tracef(s.site, "", "", format, clone(args))
	}
	if false {
		_ = fmt.Sprintf(format, args...) // has vet check the callers' formats
	}
}

// Tracef records a message that belongs to no scope, formatted as by fmt.Printf.
func Tracef(project, author, format string, args ...any) {
	if hooks.tracef != nil {
		hooks.tracef(0, project, author, format, clone(args))
	}
	if false {
		_ = fmt.Sprintf(format, args...) // has vet check the callers' formats
	}
}

// A Category is a kind of scope, with a colour and labelled arguments.
type Category struct {
	site   unsafe.Pointer
	labels []string
}

// NewCategory defines a category. The colour is "#rrggbb", or anything else to
// leave it to the report; the labels name the values given to Enter. Categories
// with the same project, author and name are one, in the colour of the first.
func NewCategory(project, author, name, color string, labels ...string) *Category {
	if hooks.define == nil {
		return &unrecorded
	}
	own := clone(labels)
	return &Category{hooks.define(project, author, name, color, own), own}
}

var unrecorded Category

// Enter opens a scope of this category, and records the values as its first message.
func (c *Category) Enter(values ...any) Scope {
	if c == nil || c.site == nil {
		return Scope{}
	}
	return hooks.enter(c.site, c.labels, clone(values))
}

// Send starts an arrow, which ends where Receive is given a key that prints the
// same. A pointer counts by its address.
func Send(key any) {
	if hooks.arrow != nil {
		hooks.arrow(true, key)
	}
}

// Receive ends the arrow that Send started with this key.
func Receive(key any) {
	if hooks.arrow != nil {
		hooks.arrow(false, key)
	}
}

// clone keeps the caller's slice from escaping, which would allocate in a plain build too.
func clone[T any](values []T) []T { return append([]T(nil), values...) }
