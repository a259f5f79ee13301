package binlog

import (
	"errors"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/instrument/instrument/internal/logformat"
)

// This file deals with logs whose writer is alive.

// findWriter notes whether the writer is known to be alive, and reports whether it may be.
func (l *log) findWriter(file *os.File) (mayLive bool) {
	if l.status.Flags&logformat.Ended != 0 {
		return false
	}
	if now := time.Now(); versionOf(file) >= logformat.Version2 {
		if inUse, err := logformat.InUse(l.process.Path); err == nil {
			if inUse {
				l.aliveAt = now
			}
			return inUse
		}
	}
	writer, err := os.FindProcess(int(l.status.PID))
	if err != nil {
		return false
	}
	defer func() { _ = writer.Release() }()
	return !errors.Is(writer.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

// countUntilNow moves the last time stamp on, since a hung or stopped process leaves none.
func (l *log) countUntilNow() {
	p := &l.process
	if l.aliveAt.IsZero() || p.Ended || l.status.Flags&(logformat.Closed|logformat.Deleted) != 0 {
		return
	}
	now := int64(l.aliveAt.Sub(p.Start))
	p.Live, p.Silent = true, max(0, now-l.clock.time(l.last))
	l.noteSignOfLife(l.clock.ticks(now))
}

func takeSnapshot(file *os.File) (*os.File, error) {
	snapshot, err := os.CreateTemp("", "instrument-snapshot")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(snapshot.Name()) // so that it goes even if this process is killed
	_, err = io.Copy(snapshot, file)
	return snapshot, err
}
