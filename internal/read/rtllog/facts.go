package rtllog

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/instrument/instrument/internal/read/trace"
)

const maxRemarks = 20

// facts are what a log says besides its events.
type facts struct {
	opened        time.Time
	timer         time.Duration // at opened
	pid           int
	last          int64
	begun, ended  bool // it has had a stamp, and its trailer
	hasID         bool
	earlierLosses []string

	torn, tooLong, notUTF8, unended, backward, unopened, unclosed fault
}

// A fault is the times that one thing was wrong.
type fault struct{ count, firstLine, lastLine int }

func (p *parser) fault(f *fault) {
	line := p.in.next.line
	if f.count == 0 {
		f.firstLine = line
	}
	if line != f.lastLine || f == &p.unclosed {
		f.count, f.lastLine = f.count+1, line
	}
}

// startsAnother reports whether line is the header of a log that was appended to this one.
func (f *facts) startsAnother(line []byte) bool {
	return isHeader(line) && (f.begun || f.ended || f.hasID || !f.opened.IsZero() && line[0] == Opening[0])
}

// parseFrameLine reads a line of the header or the trailer, if that is what it is.
func (f *facts) parseFrameLine(line []byte) bool {
	if rest, ok := bytes.CutPrefix(line, []byte(Opening)); ok {
		// %f follows the writer's locale.
		word, _, _ := bytes.Cut(bytes.Replace(rest, []byte(","), []byte("."), 1), []byte(" "))
		seconds, err := strconv.ParseFloat(string(word), 64)
		if ok = err == nil && seconds >= 0 && seconds < 1<<32; ok {
			f.opened = time.UnixMicro(int64(math.Round(seconds * 1e6)))
		}
		return ok
	}
	number := func(prefix string, limit uint64) (int64, bool) {
		rest, ok := bytes.CutPrefix(line, []byte(prefix))
		value, n := leadingNumber(rest)
		return int64(value), ok && n > 0 && value <= limit && (n == len(rest) || isBlank(rest, n)) && findStamp(rest, timeWidth) < 0
	}
	if millis, ok := number(Corresponding, maxMillis); ok {
		f.timer = time.Duration(millis) * time.Millisecond
	} else if pid, ok := number(ProcessID, math.MaxInt32); ok {
		f.pid, f.hasID = int(pid), true
	} else if millis, ok := number(Closing, maxMillis); ok {
		f.ended, f.last = true, max(f.last, millis*int64(time.Millisecond))
	} else {
		return false
	}
	return true
}

func (f *facts) remark(at int64, text []byte) {
	f.begun, f.last = true, max(f.last, at)
	if sentence, ok := bytes.CutPrefix(text, []byte(Loss)); ok && len(f.earlierLosses) < maxRemarks {
		f.earlierLosses = append(f.earlierLosses, decode(string(sentence)))
	}
}

// describe fills in what the survey learnt.
func (p *parser) describe(out *trace.Process) {
	out.PID, out.Elapsed, out.Ended = p.pid, p.last, p.ended
	if !p.opened.IsZero() {
		out.Start = p.opened.Add(-p.timer)
	}
	out.Sites, out.Totals = p.sites.list, p.sites.totals
	for _, t := range out.Totals {
		out.LostCalls += t.Lost
	}
	var open []trace.Stack
	for _, thread := range slices.Sorted(maps.Keys(p.stacks)) {
		stack := trace.Stack{Goroutine: trace.Goroutine{ID: thread}}
		for _, f := range p.stacks[thread] {
			stack.Frames = append(stack.Frames, f.Frame)
		}
		open = append(open, stack)
	}
	out.Open = slices.Values(open)

	out.Warnings = p.earlierLosses
	out.Damaged = len(p.earlierLosses)+p.torn.count > 0
	out.Truncated = out.Damaged || p.unopened.count+p.unclosed.count > 0
	warn := func(f fault, what string) {
		if f.count == 1 {
			out.Warnings = append(out.Warnings, fmt.Sprintf("Line %d %s.", f.firstLine, what))
		} else if f.count > 1 {
			out.Warnings = append(out.Warnings, fmt.Sprintf("Line %d %s (%d cases in all).", f.firstLine, what, f.count))
		}
	}
	warn(p.torn, "is torn or is not RTL text, so what is not whole in it was left out")
	warn(p.tooLong, fmt.Sprintf("was cut to its first %d bytes", maxLine))
	warn(p.notUTF8, "is not UTF-8, so it was read as Windows-1252; convert the file if its names look wrong")
	warn(p.unended, "has no line end, so its message may be cut off")
	warn(p.backward, "is earlier than its thread's previous stamp, and was given that stamp's time")
	warn(p.unopened, "ends a call whose entry is not in the log, so that call has no time")
	warn(p.unclosed, "ends a call around another whose exit is not in the log, so that one lasts until there")
}
