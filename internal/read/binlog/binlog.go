// Package binlog reads the recorder's logs. It takes whatever is intact in a log
// that is cut, damaged or still being written, and says what is missing.
//
// Open reads everything but the events, and checks those. Where events are
// missing it also makes one pass over the rest, to count the loss and to learn
// which calls were open where the events resume.
//
// A pass over a window reads only the chunks that it needs, if the log has an
// index: crossing.go finds the calls that are open at the window's edges,
// index.go chooses the chunks, and window.go has the reader follow that plan.
package binlog

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"time"
	"unsafe"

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
	process   trace.Process
	version   int // of the format
	status    logformat.Status
	clock     clock
	running   bool      // the file changed while it was read
	unchecked bool      // some chunks have not been read yet
	aliveAt   time.Time // when the writer was found alive, if it was

	// snapshot stands in for the file of a flight recorder that may still be overwriting it.
	snapshot *os.File

	lanes    [][]chunk
	from, to uint64 // events count if from < time < to, in ticks
	last     uint64 // the latest time stamp
	cpuRead  uint64 // when the CPU time was read

	islands      []island  // before from
	unclipped    [][]chunk // the lanes, if there are islands
	isIsland     bool      // this is a view of one
	slow         *logformat.SlowCalls
	watchesSites bool // some have the option slow

	origins     map[uint32]*trace.Origin
	births      map[uint32]*trace.Birth
	tests       map[uint64]*trace.Origin // of the goroutines that run tests
	activities  map[uint64]logformat.Activity
	goroutines  map[uint64]*finalState
	introduced  map[uint64]trace.Goroutine // by runs before the window
	interrupted map[uint64]bool            // the goroutines whose last run goes on past the window
	resumes     map[runKey]*resume
	leftOpen    []call // if events stopped, the calls that were open then
}

// Open reads the log at path.
func Open(path string) (trace.Log, error) { return openSteadily(path, checkAll) }

func openSteadily(path string, how checking) (trace.Log, error) {
	// A running process may have been caught in the middle of a change.
	for tries := 1; ; tries++ {
		l, err := open(path, how)
		if err != nil {
			return nil, err
		}
		if !l.running || l.isSnapshot() || !l.process.Damaged || tries == 4 {
			return l, nil
		}
		_ = l.Close()
	}
}

func open(path string, how checking) (*log, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	l := &log{process: trace.Process{Path: path}, to: math.MaxUint64}
	if err := l.load(file, how); err != nil {
		_ = l.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return l, nil
}

func (l *log) load(file *os.File, how checking) error {
	var err error
	if l.status, err = readStatus(file); err != nil {
		return err
	}
	source := file
	if l.running = l.isSnapshot(); !l.running && l.findWriter(file) && l.status.Flags&logformat.Flight != 0 {
		if l.snapshot, err = takeSnapshot(file); err != nil {
			return fmt.Errorf("copying the log of a running flight recorder: %w", err)
		}
		source = l.snapshot
		if l.status, err = readStatus(source); err != nil {
			return err
		}
	}
	found, err := scan(source, l.status.Size)
	if err != nil {
		return err
	}
	l.version = versionOf(source)
	if !l.opensUnread() || l.snapshot != nil || uint64(found.size) < l.status.Size {
		how = checkAll
	}
	l.unchecked = how == checkOnUse
	if err := verify(source, found.chunks, how); err != nil {
		return err
	}
	if later, err := readStatus(file); err == nil && later != l.status {
		l.running = true
		l.status.Flags |= later.Flags & logformat.Wrapped // it may have begun to during the copy
	}
	l.describe(found)
	l.readSlowCalls(found)
	l.readCounts(found)
	l.readLevels(found)
	l.readMoment(found)
	l.readStacks(found)
	l.readActivities(found)
	if err := l.arrange(source, found); err != nil {
		return err
	}
	if err := l.checkAlone(source, found); err != nil {
		return err
	}
	l.countUntilNow()
	l.endAtMoment()
	l.process.Elapsed = l.clock.time(l.last)
	l.dropStaleCPUTime()
	l.readControl(found)
	l.listOpen()
	l.listActivities()
	l.readSamples(found)
	if l.status.Mode == logformat.Time {
		l.readTallies(found)
		l.readUsage(found)
	}
	if err := l.countLosses(); err != nil {
		return err
	}
	l.readTesting(found)
	l.dropLoopBodies()
	l.listUnkept()
	l.explainLosses()
	l.explainRestraint()
	l.warnOfTail(source, found)
	return nil
}

func (l *log) Process() *trace.Process { return &l.process }

func (l *log) Close() error {
	if l.snapshot == nil {
		return nil
	}
	err := l.snapshot.Close()
	_ = os.Remove(l.snapshot.Name()) // where it could not be removed while open
	return err
}

func readStatus(file io.ReaderAt) (logformat.Status, error) {
	var header logformat.Header
	n, err := file.ReadAt(unsafe.Slice((*byte)(unsafe.Pointer(&header)), unsafe.Sizeof(header)), 0)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
	case n == 0:
		err = errors.New("the file is empty; run the program again with INSTRUMENT_LOG set")
	case !Sniff(header.Text[:]):
		err = errors.New("not an instrument log; name the file that INSTRUMENT_LOG=prefix produced, prefix_<pid>.log")
	case err != nil:
		err = fmt.Errorf("the log is cut off after %d bytes, inside its header; record it again", n)
	case header.ByteOrder == 0x0807060504030201:
		err = errors.New("the log was written with the other byte order; read it on a machine like the one that wrote it")
	default:
		for _, status := range header.Status {
			if status.Check == status.Sum() && status.Mode <= logformat.Baseline {
				return status, nil
			}
		}
		err = errors.New("the log's header is damaged, so its times cannot be read; record it again")
	}
	return logformat.Status{}, err
}

// view lays values of type T over as much of data as they fill.
func view[T any](data []byte) []T {
	var one T
	if uintptr(len(data)) < unsafe.Sizeof(one) {
		return nil // even an empty slice may not point to a T that reaches past data
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), uintptr(len(data))/unsafe.Sizeof(one))
}

// aligned returns bytes that any of the format's structs can be laid over.
func aligned(size int) []byte {
	words := make([]uint64, size/8+1)
	return unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), size)
}
