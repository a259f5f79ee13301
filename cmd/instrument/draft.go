package main

import (
	"io/fs"
	"os"
	"os/signal"
	"syscall"
)

// createDraft creates a file that is at path once finish has been called, and lasts until
// remove is called or a signal ends the command.
func createDraft(path string, permissions fs.FileMode) (file *os.File, finish func() error, remove func(), err error) {
	signals := make(chan os.Signal, 1)
	for _, s := range endingSignals() {
		if !signal.Ignored(s) { // as under nohup
			signal.Notify(signals, s)
		}
	}
	if file, finish = createUnnamed(path, permissions); file == nil {
		file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions)
		finish = func() error { return nil }
	}
	created := err == nil
	discard := func() {
		if created && os.Remove(path) != nil {
			file.Close() // Windows removes no open file
			os.Remove(path)
		}
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		if received, ok := (<-signals).(syscall.Signal); ok {
			discard()
			os.Exit(128 + int(received))
		}
	}()
	return file, finish, func() {
		discard()
		signal.Stop(signals)
		close(signals)
		<-done // a signal that has come decides the exit status
	}, err
}

// endingSignals are those that end a Go program when another process sends them.
func endingSignals() []os.Signal {
	return []os.Signal{
		syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGABRT,
		syscall.SIGILL, syscall.SIGTRAP, syscall.SIGBUS, syscall.SIGFPE, syscall.SIGSEGV,
	}
}
