// Package dep has no probes.
package dep

import (
	"crypto/sha256"
	"runtime"
	"syscall"
	"time"
)

// Wait is small enough to be inlined.
func Wait(c chan int) {
	<-c // at:receive
}

// Burn uses that much CPU time.
func Burn(d time.Duration) {
	data := make([]byte, 1<<18)
	for end := cpuTime() + d; cpuTime() < end; {
		data[0] = sha256.Sum256(data)[0] // at:hash
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

var (
	small   [1 << 16]*[1024]byte
	large   [24][]byte
	passing [32][]byte
	garbage []byte
)

// Fill keeps 64 MiB in small objects and 24 MiB in large ones. It has 32 MiB more for a time, and throws 256 MiB away.
func Fill() {
	for i := range small {
		small[i] = new([1024]byte)   // at:small
		garbage = make([]byte, 4096) // at:garbage
	}
	for i := range large {
		large[i] = make([]byte, 1<<20) // at:large
	}
	for i := range passing {
		passing[i] = make([]byte, 1<<20) // at:passing
	}
	runtime.GC()
	clear(passing[:])
	runtime.GC()
}
