package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"github.com/instrument/instrument/runtime/timelog"
)

// lose takes the log away in the way that its argument names, and then makes many calls.
func lose() {
	leaf()
	switch os.Args[2] {
	case "closed", "reused":
		for fd := 2; fd < 100; fd++ {
			syscall.Close(fd)
		}
		for fd := 2; fd < 100 && os.Args[2] == "reused"; fd++ {
			syscall.Open(os.Args[3], syscall.O_WRONLY, 0)
		}
	case "deleted":
		logs, _ := filepath.Glob(os.Getenv("INSTRUMENT_LOG") + "_*")
		os.Remove(logs[0])
	}
	worker(100_000)
}

//go:linkname counterOffset instrument_probe.counterOffset
var counterOffset uint64

// jump moves the cycle counter by its argument, inside one call and between two
// naps. It prints the least and the most that both naps can have taken.
func jump() {
	var least, most time.Duration
	timedNap := func() {
		start := time.Now()
		least += nap()
		most += time.Since(start)
	}
	timedNap()
	dive(1, func() { counterOffset += uint64(number(2)) })
	timedNap()
	// More marks than the smallest log holds.
	for range number(3) {
		time.Sleep(25 * time.Millisecond)
		leaf()
	}
	fmt.Println(int64(least), int64(most))
}

// failedExec goes on after an exec that fails, and is then killed.
func failedExec() {
	syscall.Exec("/nonexistent", nil, nil)
	burn(400 * time.Millisecond)
	syscall.Kill(os.Getpid(), syscall.SIGKILL)
}

// rawExec starts a busy shell in a way that the rewriter cannot see.
func rawExec() {
	words, _ := syscall.SlicePtrFromStrings([]string{"/bin/sh", "-c", "i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done; echo finished"})
	syscall.RawSyscall(syscall.SYS_EXECVE, uintptr(unsafe.Pointer(words[0])), uintptr(unsafe.Pointer(&words[0])), 0)
}

// leakCheck prints the goroutines that the two usual kinds of check find.
func leakCheck() {
	dump := make([]byte, 1<<16)
	fmt.Println(runtime.NumGoroutine(), strings.Count(string(dump[:runtime.Stack(dump, true)]), "\n\n")+1)
}

// crowd makes calls on as many Ps as it can, having raised their number.
func crowd() {
	runtime.GOMAXPROCS(64)
	var ready, done sync.WaitGroup
	ready.Add(64)
	for range 64 {
		done.Add(1)
		go func() {
			defer done.Done()
			ready.Done()
			ready.Wait()
			for range 10 {
				worker(number(2))
				time.Sleep(time.Microsecond)
			}
		}()
	}
	done.Wait()
	nap()
}

func twoMessages() {
	for range 2 {
		timelog.Tracef("chart", "ann", "first")
		timelog.Tracef("chart", "ann", "second")
	}
}

// unfinished exits at once inside a call of a function whose other calls were long.
func unfinished() {
	dive(1, func() { nap() })
	dive(1, func() { nap() })
	dive(1, func() { os.Exit(0) })
}

func init() {
	for name, scenario := range map[string]func(){
		"lose": lose, "jump": jump, "failed exec": failedExec, "raw exec": rawExec,
		"leaks": leakCheck, "crowd": crowd, "messages": twoMessages, "unfinished": unfinished,
	} {
		scenarios[name] = scenario
	}
}
