package main

import (
	"bytes"
	"fmt"
	"hash/fnv"
	"os"
	"runtime"
	"runtime/pprof"
	"syscall"
	"time"
)

var sink uint64

// mix and hash each take about 100 ns.
//
//go:noinline
func mix(x uint64) uint64 {
	for range 70 {
		x = (x ^ x>>7) * 0x9e3779b97f4a7c15
	}
	return x
}

var text = bytes.Repeat([]byte("0123456789"), 12)

//go:noinline
func hash() uint64 {
	sum := fnv.New64a()
	sum.Write(text)
	return sum.Sum64()
}

// parent makes 100,000 calls. How far a processor can overlap them with the
// probes depends on whether each needs the result of the one before.
func parent(kind string) {
	x := sink + 1
	switch kind {
	case "chained":
		for range 100_000 {
			x = mix(x)
		}
	case "independent":
		for i := range uint64(100_000) {
			x += mix(i)
		}
	case "library":
		for range 100_000 {
			x += hash()
		}
	}
	sink = x
}

// timeParent prints the nanoseconds that 21 calls of parent take.
func timeParent() {
	start := time.Now()
	for range 21 {
		parent(os.Args[2])
	}
	fmt.Println(int64(time.Since(start)))
}

// burn uses that much CPU time, in code that has no probes.
//
//go:noinline
func burn(d time.Duration) {
	for end := cpuTime() + d; cpuTime() < end; {
		for range 1_000_000 {
			sink = sink*3 + 1
		}
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano())
}

func spin() {
	burn(300 * time.Millisecond)
	time.Sleep(400 * time.Millisecond)
	burn(300 * time.Millisecond)
	if os.Args[2] == "kill" {
		syscall.Kill(os.Getpid(), syscall.SIGKILL)
	}
	os.Exit(0)
}

func profile() {
	burn(200 * time.Millisecond)
	var out bytes.Buffer
	err := pprof.StartCPUProfile(&out)
	burn(200 * time.Millisecond)
	pprof.StopCPUProfile()
	fmt.Println(err, out.Len() > 0)
}

// churn runs goroutines a hundred at a time while GOMAXPROCS changes, and prints
// the bytes resident after a tenth of them and at the end.
func churn() {
	batches := number(2) / 100
	for batch := 1; batch <= batches; batch++ {
		if batch%(batches/50+1) == 0 {
			runtime.GOMAXPROCS(1 + batch%8)
		}
		if work(100, number(3)); batch == batches/10 || batch == batches {
			fmt.Println(resident())
		}
	}
}

func resident() int {
	var size, pages int
	data, _ := os.ReadFile("/proc/self/statm")
	fmt.Sscan(string(data), &size, &pages)
	return pages * os.Getpagesize()
}
