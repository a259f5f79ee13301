// Package rtllog reads OpenOffice's RTL_LOGFILE text, and spells names and
// messages for those who write it.
//
// Open reads the whole file once, for its names, counts and faults. Memory
// follows the number of names and open calls.
package rtllog

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/textfile"
)

const (
	maxFile      = 16 << 30
	maxNames     = 1 << 20 // in one log
	maxProcesses = 10000   // in one file
	batchSize    = 4096
	batchText    = 1 << 18 // bytes of the file
	sniffedLines = 8
)

// Sniff reports whether a file that starts with head is RTL text. Its first
// lines may be torn, or a title.
func Sniff(head []byte) bool {
	head, _ = io.ReadAll(textfile.NewReader(bytes.NewReader(head)))
	seen := 0
	for line := range bytes.Lines(head) {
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
	shared     *decoded // if the file holds other logs too
}

// Open reads the file at path. It returns several logs if several were joined in it.
func Open(path string) ([]trace.Log, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	text, err := textfile.OpenUnchecked(path, maxFile)
	if err != nil {
		return nil, err
	}
	defer text.Close()
	// Text may grow on decoding, but no byte to more than three.
	in := newLines(text, position{}, 3*info.Size())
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
	shared, err := decodeToCopy(path, len(logs))
	if err != nil {
		return nil, fmt.Errorf("%s: making a temporary copy, to read the logs in it apart: %w", path, err)
	}
	for _, l := range logs {
		l.Process().Run, l.(*log).shared = path, shared
	}
	return logs, nil
}

// binaryGreeting is the second line of the recorder's logs.
var binaryGreeting = strings.TrimSpace(logformat.Greeting)

// survey reads from line on, and returns the first line of the next log.
func (l *log) survey(in *lines, line []byte) (_ []byte, err error) {
	p := newParser(l.sites, in)
	p.batch, p.surveying = new(trace.Batch), true
	digest := sha256.New() // unseeded, since exported ids come from it
	for ; err == nil && !p.startsAnother(line); line, err = in.read() {
		p.batch.Reset()
		p.parse(line)
		_, _ = digest.Write(line)
		switch {
		case string(line) == binaryGreeting:
			return nil, fmt.Errorf("a binary log starts in line %d, as if logs were joined with cat; keep each in a file of its own, and name them all", in.next.line-1)
		case len(l.sites.bySubject) > maxNames || len(l.sites.list) > maxNames:
			return nil, fmt.Errorf("by line %d the log has over %d names, which is the limit", in.next.line, maxNames)
		}
	}
	l.process.Digest = binary.BigEndian.Uint64(digest.Sum(nil)) | 1
	l.end = in.start
	l.process.Size = l.end.offset - l.start.offset
	p.describe(&l.process)
	return line, err
}

func (l *log) Process() *trace.Process { return &l.process }

// Events reads the whole log for any window, since the lines of text are in no sure order.
func (l *log) Events(trace.Window) (trace.Reader, error) {
	text, err := l.openText()
	if err != nil {
		return nil, err
	}
	return &reader{log: l, text: text, parser: newParser(l.sites, newLines(text, l.start, l.end.offset))}, nil
}

type reader struct {
	log  *log
	text io.Closer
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

func (r *reader) Close() error { return r.text.Close() }
