package recorder

import (
	"runtime"
	"unsafe"

	"github.com/instrument/instrument/runtime/logformat"
)

// An origin is a go statement that is in the log.
type origin struct {
	pc, entry uintptr
	text      string // identifies it where the addresses are unknown
	id        uint32
	next      *origin
}

var origins [256]*origin // added to under file's lock

// creator returns the running goroutine's parent, and the location that started it.
func creator() (parent uint64, location uint32) {
	var wanted origin
	if layoutKnown {
		g := getg()
		parent = *(*uint64)(unsafe.Add(g, offsetParent))
		wanted.pc, wanted.entry = *(*uintptr)(unsafe.Add(g, offsetGoPC)), *(*uintptr)(unsafe.Add(g, offsetStartPC))
		if wanted.pc == 0 || goidOf(g) == 1 {
			return 0, 0
		}
	} else if parent, wanted.text = creatorFromStack(); wanted.text == "" {
		return 0, 0
	}
	head := &origins[(wanted.pc/4+wanted.entry/16+uintptr(len(wanted.text)))%uintptr(len(origins))]
	if known := wanted.findIn(*head); known != nil {
		return parent, known.id
	}
	fields := wanted.fields()
	file.acquire()
	known := wanted.findIn(*head)
	if known == nil {
		known = &origin{wanted.pc, wanted.entry, wanted.text, newID(), *head}
		file.addFields(logformat.TagLocation, known.id, fields, rankStacks)
		publish(head, known)
	}
	file.release()
	return parent, known.id
}

func (o *origin) findIn(list *origin) *origin {
	for list != nil && (list.pc != o.pc || list.entry != o.entry || list.text != o.text) {
		list = list.next
	}
	return list
}

func (o *origin) fields() logformat.Fields {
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
