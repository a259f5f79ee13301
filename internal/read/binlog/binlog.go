// Package binlog reads the recorder's logs. It takes whatever is intact in a log
// that is cut, damaged or still being written, and says what is missing.
//
// Open works in stages. Each returns a value that no later stage changes:
//
//   - records (records.go): the header, the clock, and what is intact in the file;
//   - layout (chunk.go): each lane's chunks in order, and the time that all lanes cover;
//   - facts (facts.go): what the records say, with one function for each kind;
//   - events (events.go): what a pass needs. Where events are missing, this stage reads
//     the rest once, to count the loss and to learn which calls were open where they resume.
//
// A pass over a window reads only the chunks that it needs, if the log has an
// index: crossing.go finds the calls that are open at the window's edges,
// index.go chooses the chunks, and window.go has the reader follow that plan.
package binlog

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/trace"
)

// Sniff reports whether a file that starts with head is one of the recorder's logs.
func Sniff(head []byte) bool { return bytes.HasPrefix(head, []byte(logformat.Magic)) }

// Version returns the format of a log that starts with head, or 0.
func Version(head []byte) int {
	rest, ok := bytes.CutPrefix(head, []byte(logformat.Magic))
	if !ok {
		return 0
	}
	version, _ := logformat.LeadingNumber(string(rest))
	return int(version)
}

func versionOf(file io.ReaderAt) int {
	var header logformat.Header
	n, _ := file.ReadAt(header.Text[:], 0)
	return Version(header.Text[:n])
}

type log struct {
	process trace.Process
	events  *events
}

// Open reads the log at path.
func Open(path string) (trace.Log, error) { return openSteadily(path, checkAll) }

// Stretch closes a log, and opens it anew with all its times longer by a share. That undoes the drift of its host's clock.
func Stretch(opened trace.Log, drift float64) (trace.Log, error) {
	l, isBinary := opened.(*log)
	if !isBinary {
		return opened, nil
	}
	defer l.Close()
	if earlier := l.events.source.earlier; len(earlier) > 0 {
		paths := make([]string, len(earlier))
		for i := range earlier {
			paths[i] = earlier[i].path
		}
		return merge(opening{drift: drift}, l.process.Path, paths)
	}
	return openSteadily(l.process.Path, opening{drift: drift})
}

func openSteadily(path string, how opening) (trace.Log, error) {
	// A running process may have been caught in the middle of a change.
	for tries := 1; ; tries++ {
		l, err := open(path, how)
		if err != nil {
			return nil, err
		}
		if !l.events.running || l.process.Snapshot || !l.process.Damaged || tries == 4 {
			return l, nil
		}
		_ = l.Close()
	}
}

func open(path string, how opening) (*log, error) {
	found, stored, err := readLayout(path, how)
	if err != nil {
		return nil, err
	}
	l, err := interpret(found, stored)
	if err != nil {
		_ = found.source.close()
	}
	return l, err
}

// readLayout runs the first two stages. The caller closes the source of the records.
func readLayout(path string, how opening) (found *records, stored *layout, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	if found, err = readRecords(file, how); err == nil {
		var from io.ReaderAt = file
		if found.source.copy != nil {
			from = found.source.copy
		}
		if stored, err = arrange(from, found); err == nil {
			return found, stored, nil
		}
		_ = found.source.close()
	}
	return nil, nil, fmt.Errorf("%s: %w", path, err)
}

// interpret runs the other two.
func interpret(found *records, stored *layout) (*log, error) {
	file, err := found.source.open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	known := readFacts(found, stored)
	if err := checkAlone(file, found, known.process.Damaged); err != nil {
		return nil, fmt.Errorf("%s: %w", found.source.path, err)
	}
	events, totals, err := readEvents(file, found.source, known, stored)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", found.source.path, err)
	}
	process := withLosses(events, totals)
	process.Warnings = slices.Concat(explainLosses(found, events), explainJumps(&known.header), explainRestraint(&process), explainTail(file, found))
	return &log{process, events}, nil
}

func (l *log) Process() *trace.Process { return &l.process }

func (l *log) Close() error { return l.events.source.close() }
