package binlog

import (
	"errors"
	"io"
	"os"
	"syscall"

	"github.com/instrument/instrument/runtime/logformat"
)

// mayOverwrite reports whether the writer is a flight recorder that seems to be alive.
func (l *log) mayOverwrite() bool {
	if l.status.Flags&(logformat.Flight|logformat.Ended) != logformat.Flight {
		return false
	}
	writer, err := os.FindProcess(int(l.status.PID))
	if err != nil {
		return false
	}
	defer func() { _ = writer.Release() }()
	return !errors.Is(writer.Signal(syscall.Signal(0)), os.ErrProcessDone)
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
