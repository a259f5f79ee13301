package rtllog

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/read/trace"
)

// maxUnwind is how many calls an exit may end because their own exits are missing.
const maxUnwind = 256

// A parser turns one log's lines into well-formed events.
type parser struct {
	in        *lines
	sites     *sites
	batch     *trace.Batch
	surveying bool // this is the first pass
	changed   bool // a later pass met a name that the first did not

	stacks map[uint64][]frame // of the threads that are inside a call
	spare  []frame
	latest map[uint64]int64 // the last time of each thread that is inside a call, or was seen lately
	width  int              // of the last time that was read
	facts
}

type frame struct {
	trace.Frame
	subScope bool
}

func newParser(sites *sites, in *lines) *parser {
	return &parser{in: in, sites: sites, stacks: map[uint64][]frame{}, latest: map[uint64]int64{}}
}

// parse takes what is whole in a line. Threads write a line in several pieces,
// so one thread's line may start in the middle of another's.
func (p *parser) parse(line []byte) {
	if len(line) == 0 {
		return
	}
	if p.in.tooLong {
		p.fault(&p.tooLong)
	} else if p.in.notUTF8 {
		p.fault(&p.notUTF8)
	}
	for len(line) > 0 {
		s, ok := parseStamp(line)
		if ok && p.width >= timeWidth && s.width > p.width && line[0] == '0' {
			// Padding does not grow, so the first digits are left from another line.
			p.fault(&p.torn)
			s, ok = parseStamp(line[s.width-p.width:])
		}
		if !ok && p.parseFrameLine(line) {
			p.in.sound = p.in.next
			return
		}
		if ok {
			line, p.width = s.rest, s.width
		}
		next := findStamp(line, max(p.width, timeWidth))
		if ok && next < 0 {
			p.in.sound = p.in.next
			p.stamp(s)
			return
		}
		p.fault(&p.torn)
		// More digits than two times have are not what is left of one, and another.
		if next < 0 || !ok && (next == 0 || next > max(p.width, timeWidth) && skipDigitsBack(line, next) == 0) {
			return
		}
		line = line[next:]
	}
}

func (p *parser) stamp(s stamp) {
	subject, text, hasText := splitText(s.rest)
	if s.mark == Message && !hasText {
		subject, text = nil, s.rest
	}
	if s.thread == 0 && s.mark == Message && len(subject) == 0 && bytes.HasPrefix(text, []byte(Remark)) {
		p.remark(s.time, text)
		return
	}
	if p.in.unended && !p.isWhole(s, subject, text) {
		p.fault(&p.torn)
		return
	}
	site := p.site(subject)
	if s.mark != Message && p.sites.list[site].Name == "" {
		site = p.subScope(site, "")
	}
	if latest := p.latest[s.thread]; s.time < latest {
		s.time = latest
		p.fault(&p.backward)
	} else if s.time > latest {
		p.forgetIdleThreads()
		p.latest[s.thread] = s.time
	}
	p.begun, p.last = true, max(p.last, s.time)

	if s.mark == Entry {
		p.enter(s, site, false)
	}
	if name, mark := subScopeName(text); s.mark == Message && mark == Entry {
		p.enter(s, p.subScope(site, name), true)
	} else if s.mark == Message && mark == Exit {
		p.exitSubScope(s, site, name)
	} else if s.mark == Message || len(text) > 0 {
		p.emit(s, trace.Message, uint32(len(p.batch.Notes)))
		p.batch.Notes = append(p.batch.Notes, trace.Note{Text: decode(string(text)), Site: site})
	}
	if s.mark == Exit && !p.exit(s, func(f frame) bool { return f.Site == site && !f.subScope }) {
		p.orphan(site)
	}
}

// forgetIdleThreads keeps memory from following all the threads that ever ran.
func (p *parser) forgetIdleThreads() {
	const remembered = 1 << 14
	if len(p.latest) > remembered+2*len(p.stacks) {
		maps.DeleteFunc(p.latest, func(thread uint64, _ int64) bool { return p.stacks[thread] == nil })
	}
}

// isWhole judges a last line that has no line end. A name that was cut must not
// become a function, so the line counts only if it is a message or ends an open call.
func (p *parser) isWhole(s stamp, subject, text []byte) bool {
	name, mark := subScopeName(text)
	if s.mark != Message {
		_, _, name = splitOwner(string(subject))
		name, mark = decode(name), s.mark
	}
	if mark == 0 {
		p.fault(&p.unended)
		return true
	}
	return mark == Exit && slices.ContainsFunc(p.stacks[s.thread], func(f frame) bool { return p.sites.list[f.Site].Name == name })
}

// subScopeName returns the mark that a message starts with, or 0, and the name after it.
func subScopeName(text []byte) (name string, mark byte) {
	if text = bytes.TrimLeft(text, " "); len(text) == 0 || text[0] != Entry && text[0] != Exit {
		return "", 0
	}
	return decode(strings.Trim(string(text[1:]), " \t")), text[0]
}

func (p *parser) enter(s stamp, site uint32, subScope bool) {
	stack, inside := p.stacks[s.thread]
	if !inside {
		stack, p.spare = p.spare, nil
	}
	p.stacks[s.thread] = append(stack, frame{trace.Frame{Site: site, Start: s.time}, subScope})
	p.count(site, false)
	p.emit(s, trace.Enter, site)
}

func (p *parser) exitSubScope(s stamp, owner uint32, name string) {
	if !p.exit(s, func(f frame) bool { return f.subScope && (name == "" || p.sites.list[f.Site].Name == name) }) {
		p.orphan(p.subScope(owner, name))
	}
}

// exit ends the innermost call that matches, if there is one, and those inside it.
func (p *parser) exit(s stamp, matches func(frame) bool) bool {
	stack := p.stacks[s.thread]
	for i := len(stack) - 1; i >= max(0, len(stack)-1-maxUnwind); i-- {
		if !matches(stack[i]) {
			continue
		}
		for _, inner := range slices.Backward(stack[i+1:]) {
			p.fault(&p.unclosed)
			p.emit(s, trace.Cut, inner.Site)
		}
		p.emit(s, trace.Return, stack[i].Site)
		if p.stacks[s.thread] = stack[:i]; i == 0 {
			delete(p.stacks, s.thread)
			p.spare = stack[:0]
		}
		return true
	}
	return false
}

func (p *parser) orphan(site uint32) {
	p.fault(&p.unopened)
	p.count(site, true)
}

// closeAll ends the calls that are open at the end of the log.
func (p *parser) closeAll() {
	for _, thread := range slices.Sorted(maps.Keys(p.stacks)) {
		for _, f := range slices.Backward(p.stacks[thread]) {
			p.emit(stamp{time: p.last, thread: thread}, trace.Unfinished, f.Site)
		}
	}
}

func (p *parser) emit(s stamp, kind trace.Kind, index uint32) {
	b := p.batch
	if len(b.Stretches) == 0 || b.Stretches[len(b.Stretches)-1].Goroutine.ID != s.thread {
		b.Stretches = append(b.Stretches, trace.Stretch{Goroutine: trace.Goroutine{ID: s.thread}, From: len(b.Events)})
	}
	b.Events = append(b.Events, trace.Event{Time: s.time, Index: index, Kind: kind})
	b.Stretches[len(b.Stretches)-1].To = len(b.Events)
}
