// Package rtllog reads OpenOffice's RTL_LOGFILE text, and spells names and
// messages for those who write it.
//
// Open reads the whole file once, for its names, counts and faults. Memory
// follows the number of names, threads and open calls.
package rtllog

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/instrument/instrument/analyze/internal/trace"
)

const (
	maxProcesses = 10000 // in one file
	batchSize    = 4096
	batchText    = 1 << 18 // bytes of the file
	sniffedLines = 8
)

// Sniff reports whether a file that starts with head is RTL text. Its first
// lines may be torn, or a title.
func Sniff(head []byte) bool {
	if isUTF16(head) {
		head, _ = io.ReadAll(fromUTF16(bytes.NewReader(head)))
	}
	seen := 0
	for line := range bytes.SplitSeq(head, []byte{lineEnd(head)}) {
		if line = trimLine(line); len(line) == 0 {
			continue
		}
		if _, ok := parseStamp(line); ok || isHeader(line) {
			return true
		}
		if seen++; seen == sniffedLines {
			break
		}
	}
	return false
}

func isHeader(line []byte) bool {
	return bytes.HasPrefix(line, []byte(Opening)) || bytes.HasPrefix(line, []byte(ProcessID))
}

// A log is the part of a file that one process wrote.
type log struct {
	process    trace.Process
	sites      *sites
	start, end position
}

// Open reads the file at path. It returns several logs if several were joined in it.
func Open(path string) ([]trace.Log, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	// UTF-16 may grow on decoding, but not to twice its size.
	in, err := openLines(path, position{}, 2*info.Size())
	if err != nil {
		return nil, err
	}
	defer in.file.Close()
	var logs []trace.Log
	line, err := in.read()
	for err == nil {
		if len(logs) == maxProcesses {
			return nil, fmt.Errorf("%s:%d: the file holds over %d logs; split it", path, in.next.line, maxProcesses)
		}
		l := &log{process: trace.Process{Path: path, Mode: "trace"}, sites: newSites(), start: in.start}
		line, err = l.survey(in, line)
		logs = append(logs, l)
	}
	if err != io.EOF {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(logs) == 0 {
		return nil, fmt.Errorf("%s: the file is empty", path)
	}
	if len(logs) == 1 {
		logs[0].Process().Size = info.Size()
		return logs, nil
	}
	for _, l := range logs {
		l.Process().Run = path
	}
	return logs, nil
}

// survey reads from line on, and returns the first line of the next log.
func (l *log) survey(in *lines, line []byte) (_ []byte, err error) {
	p := newParser(l.sites, in)
	p.batch, p.surveying = new(trace.Batch), true
	for ; err == nil && !p.startsAnother(line); line, err = in.read() {
		p.batch.Reset()
		p.parse(line)
	}
	l.end = in.start
	l.process.Size = l.end.offset - l.start.offset
	p.describe(&l.process)
	return line, err
}

func (l *log) Process() *trace.Process { return &l.process }
func (l *log) Close() error            { return nil }

func (l *log) Events(trace.Window) (trace.Reader, error) {
	in, err := openLines(l.process.Path, l.start, l.end.offset)
	if err != nil {
		return nil, err
	}
	return &reader{log: l, parser: newParser(l.sites, in)}, nil
}

type reader struct {
	log *log
	*parser
	closed bool
}

var errChanged = errors.New("the file changed while it was being read; read a copy of it")

func (r *reader) Read(b *trace.Batch) error {
	b.Reset()
	r.batch = b
	for from := r.in.next.offset; !r.closed && (len(b.Events) == 0 || len(b.Events) < batchSize && r.in.next.offset-from < batchText); {
		line, err := r.in.read()
		switch {
		case err == nil:
			r.parse(line)
		case err != io.EOF:
			return err
		case r.in.next.offset != r.log.end.offset:
			return errChanged
		default:
			r.closeAll()
			r.closed = true
		}
		if r.changed {
			return errChanged
		}
	}
	if len(b.Events) == 0 {
		return io.EOF
	}
	return nil
}

func (r *reader) Progress() float64 {
	return float64(r.in.next.offset-r.log.start.offset) / float64(max(1, r.log.end.offset-r.log.start.offset))
}

func (r *reader) Close() error { return r.in.file.Close() }
