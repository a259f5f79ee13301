package logs

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/binlog"
	"github.com/instrument/instrument/internal/read/rtllog"
	"github.com/instrument/instrument/internal/read/trace"
)

// Open opens logs, binary or RTL text, and folders of them. A folder stands
// for the logs directly in it. A log that is named twice is read once, and
// the copies and snapshots of one process are read as one log.
func Open(paths ...string) (*Set, error) { return openAll(binlog.Open, paths) }

func openAll(openBinary openFunc, paths []string) (*Set, error) {
	o := opener{openBinary: openBinary, seen: map[int64][]os.FileInfo{}}
	for _, path := range paths {
		if err := o.open(path); err != nil {
			Join(o.logs...).Close()
			return nil, err
		}
	}
	if len(o.logs) == 0 {
		return nil, cmp.Or(o.stub, errors.New("no logs to read"))
	}
	kept, err := o.dropCopies()
	if err == nil {
		err = o.align(kept)
	}
	set := Join(kept...)
	if err != nil {
		_ = set.Close()
		return nil, err
	}
	set.warnings, set.notes = o.warnings, o.notes
	return set, nil
}

type opener struct {
	openBinary openFunc

	logs     []trace.Log
	warnings []string
	notes    []string
	stub     error                   // about the latest file of a process that ended as it started
	seen     map[int64][]os.FileInfo // by time of change, to keep the search short
}

func (o *opener) open(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	case info.IsDir():
		return o.openFolder(path)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s: a log is read more than once, so it must be a file; save it to one first", path)
	}
	return o.openFile(path, info)
}

func (o *opener) openFile(path string, info os.FileInfo) error {
	key := info.ModTime().UnixNano()
	if slices.ContainsFunc(o.seen[key], func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
		return nil
	}
	if binlog.IsStub(path) {
		const what = "its process ended as it started, before it could record a call, or the file was truncated"
		o.stub, o.notes = fmt.Errorf("%s: the log is empty: %s", path, what), append(o.notes, fmt.Sprintf("Passed over %s: %s.", path, what))
		return nil
	}
	logs, err := o.openLog(path)
	if err != nil {
		return err
	}
	o.logs, o.seen[key] = append(o.logs, logs...), append(o.seen[key], info)
	return nil
}

func (o *opener) openFolder(folder string) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	found, skipped := false, error(nil)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		// An export to RTL text beside its log is only a coarser copy of it.
		if filepath.Ext(path) == ".rtl" {
			o.notes = append(o.notes, fmt.Sprintf("Passed over %s, which may be an export of a log beside it; name it to read it.", path))
			continue
		}
		if err := o.openFile(path, info); err == nil {
			found = true
		} else if filepath.Ext(path) == ".log" || !errors.Is(err, errForeign) {
			skipped = err
			o.warnings = append(o.warnings, fmt.Sprintf("Left out %v.", err))
		}
	}
	switch {
	case found:
		return nil
	case skipped != nil:
		return skipped
	}
	return fmt.Errorf("%s: the folder holds no logs; record some with \"instrument run -log %s\"", folder, filepath.Join(folder, "run"))
}

// An openFunc opens one of the recorder's logs.
type openFunc func(path string) (trace.Log, error)

const sniffSize = 4096

var errForeign = errors.New("not a log")

// openLog returns several logs if the file holds several.
func (o *opener) openLog(path string) ([]trace.Log, error) {
	head, err := readHead(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	}
	switch version := binlog.Version(head); {
	case len(head) == 0:
		return nil, fmt.Errorf("%s: %w: the file is empty; record again, and check that the disk has room", path, errForeign)
	case version > logformat.Version:
		return nil, fmt.Errorf("%s: the log has format %d, and this instrument reads up to format %d; install a newer instrument", path, version, logformat.Version)
	case binlog.Sniff(head):
		// Each format only adds to the one before, so one reader serves all.
		log, err := o.openBinary(path)
		return []trace.Log{log}, err
	case rtllog.Sniff(head):
		return rtllog.Open(path)
	}
	return nil, fmt.Errorf("%s: %w; name a file that \"instrument run\" or INSTRUMENT_LOG wrote, or RTL_LOGFILE text", path, errForeign)
}

// IsRecording reports whether the file is a log that a program recorded, and
// so could not be made again. RTL text may be a mere export, and does not count.
func IsRecording(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false // opening a pipe would wait for its writer
	}
	head, err := readHead(path)
	return err == nil && binlog.Sniff(head)
}

func readHead(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, sniffSize))
}
