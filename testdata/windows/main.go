//go:build windows

// Windows is a short run for the recorder under Wine. It prints the least and the
// most that spin can have taken, by the performance counter.
package main

import (
	"fmt"
	"os"
	"strconv"
	"sync"
	"syscall"
	"unsafe"
)

var kernel = syscall.NewLazyDLL("kernel32.dll")

func query(name string) (value int64) {
	kernel.NewProc(name).Call(uintptr(unsafe.Pointer(&value)))
	return value
}

func nanos() int64 {
	return int64(float64(query("QueryPerformanceCounter")) * 1e9 / float64(query("QueryPerformanceFrequency")))
}

func spin() (took int64) {
	for start := nanos(); took < 5e6; {
		took = nanos() - start
	}
	return took
}

func leaf() {}

func last() {}

func main() {
	start := nanos()
	least := spin()
	fmt.Println(least, nanos()-start)

	calls, _ := strconv.Atoi(os.Args[1])
	var wg sync.WaitGroup
	for range 4 {
		wg.Add(1)
		go func() {
			defer wg.Done()
			for range calls {
				leaf()
			}
		}()
	}
	wg.Wait()
	last()
	if len(os.Args) > 2 {
		self, _ := syscall.GetCurrentProcess()
		syscall.TerminateProcess(self, 0)
	}
}
