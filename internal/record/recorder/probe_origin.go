package recorder

import (
	"runtime"
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// A goStatement says how a goroutine was started.
type goStatement struct {
	pc, entry uintptr
	text      string // identifies it where the addresses are unknown

	// With hooks.
	callers logformat.Callers
	given   uintptr
}

// An origin is a goStatement that is in the log.
type origin struct {
	goStatement
	id   uint32
	next *origin
}

// origins is added to under file's lock.
var origins struct {
	buckets [1024]*origin
	count   int64
}

// creator returns the running goroutine's parent, and the location that started it.
func creator() (parent uint64, location uint32) {
	var wanted goStatement
	if layoutKnown {
		g := getg()
		if parent, wanted = parentOf(g), goStatementOf(g); wanted.pc == 0 || goidOf(g) == 1 {
			return 0, 0
		}
	} else if parent, wanted.text = creatorFromStack(); wanted.text == "" {
		return 0, 0
	}
	return parent, wanted.register()
}

func parentOf(g unsafe.Pointer) uint64 { return *(*uint64)(unsafe.Add(g, offsetParent)) }

func goStatementOf(g unsafe.Pointer) goStatement {
	return goStatement{pc: *(*uintptr)(unsafe.Add(g, offsetGoPC)), entry: *(*uintptr)(unsafe.Add(g, offsetStartPC))}
}

// register returns the statement's location, which it puts in the log if need be.
func (o *goStatement) register() uint32 {
	head := &origins.buckets[hashCallers(o.pc+o.entry+o.given+uintptr(len(o.text)), &o.callers)%uint32(len(origins.buckets))]
	if known := o.findIn(*head); known != nil {
		return known.id
	}
	// Recursive code reaches one go statement in ever new ways, and each takes some hundred bytes.
	if origins.count >= min(settings.limit>>14, 4096) && (o.callers[0] != 0 || o.given != 0) {
		o.callers, o.given = logformat.Callers{}, 0
		return o.register()
	}
	fields := o.fields()
	file.acquire()
	known := o.findIn(*head)
	if known == nil {
		known = &origin{*o, newID(), *head}
		file.addFields(logformat.TagLocation, known.id, fields, rankStacks)
		publish(head, known)
		origins.count++
	}
	file.release()
	return known.id
}

func (o *goStatement) findIn(list *origin) *origin {
	for list != nil && list.goStatement != *o {
		list = list.next
	}
	return list
}

func (o *goStatement) fields() logformat.Fields {
	if o.text != "" {
		function, place, _ := cut(o.text, "\n\t")
		path, line := cutLast(place, ':')
		number, _ := logformat.LeadingNumber(line)
		return locationFields(function, path, int(number))
	}
	frame, _ := runtime.CallersFrames([]uintptr{o.pc}).Next()
	fields := locationFields(frame.Function, frame.File, frame.Line)
	// The compiler's wrapper for a go statement with arguments names nothing new.
	if entry := runtime.FuncForPC(o.entry).Name(); index(entry, ".gowrap") < 0 {
		fields = fields.Add("entry", entry)
	}
	if hooked {
		fields = o.addBirth(fields)
	}
	return fields
}

// addBirth adds what only the hooks know.
func (o *goStatement) addBirth(fields logformat.Fields) logformat.Fields {
	fields = fields.Add("runs", runtime.FuncForPC(hooks.Unwrap(o.entry)).Name())
	if given := runtime.FuncForPC(o.given); given != nil {
		fields = fields.Add("given", given.Name())
	}
	// The go statement comes first, since its function may have been inlined in its caller.
	pcs := []uintptr{o.pc}
	for _, pc := range o.callers {
		if pc != 0 {
			pcs = append(pcs, pc)
		}
	}
	if len(pcs) == 1 {
		return fields
	}
	frames := runtime.CallersFrames(pcs)
	for frame, more := frames.Next(); more; {
		if frame, more = frames.Next(); frame.Function != "runtime.goexit" {
			fields = fields.Add("caller", frame.Function+"\t"+frame.File+"\t"+decimal(frame.Line))
		}
	}
	return fields
}

func locationFields(function, path string, line int) logformat.Fields {
	return logformat.Fields("").Add("function", function).Add("file", path).AddInt("line", int64(line))
}

// callerPosition returns the last folder and the name of the file, and the line,
// of the caller skip frames up.
func callerPosition(skip int) (string, int) {
	_, path, line, _ := runtime.Caller(skip + 1)
	folder, name := cutLast(path, '/')
	if _, last := cutLast(folder, '/'); last != "" {
		return last + "/" + name, line
	}
	return path, line
}

// Where the layout is unknown, all that can be had is the text of its stack trace.

var traceText struct {
	lock
	start [32]byte // on the stack it would escape, and so allocate
}

func goidFromStack() uint64 {
	traceText.acquire()
	n := runtime.Stack(traceText.start[:], false)
	rest, _ := cutPrefix(unsafe.String(&traceText.start[0], n), "goroutine ")
	id, _ := logformat.LeadingNumber(rest)
	traceText.release()
	return id
}

// creatorFromStack returns the parent, and the go statement as "function\n\tfile:line".
func creatorFromStack() (parent uint64, text string) {
	trace := make([]byte, 2048)
	n := runtime.Stack(trace, false)
	for ; n == len(trace); n = runtime.Stack(trace, false) {
		trace = make([]byte, 4*n)
	}
	_, created, found := cut(string(trace[:n]), "\ncreated by ")
	if !found {
		return 0, ""
	}
	head, place, _ := cut(created, "\n\t")
	function, id, _ := cut(head, " in goroutine ")
	parent, _ = logformat.LeadingNumber(id)
	place, _, _ = cut(place, "\n")
	place, _, _ = cut(place, " +0x")
	return parent, function + "\n\t" + place
}
