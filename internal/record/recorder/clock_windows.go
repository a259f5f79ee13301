package recorder

import _ "unsafe" // for linkname

//go:linkname performanceCounter internal/syscall/windows.QueryPerformanceCounter
func performanceCounter() int64

//go:linkname performanceFrequency internal/syscall/windows.QueryPerformanceFrequency
func performanceFrequency() int64

//go:linkname runtimeNanotime runtime.nanotime
func runtimeNanotime() int64

var frequency int64 // of the performance counter; it is fixed at boot

// nanotime is the monotonic clock. The runtime's own moves in steps of up to 15.6 ms here.
func nanotime() int64 {
	if frequency == 0 {
		frequency = performanceFrequency()
	}
	count := performanceCounter()
	return count/frequency*1e9 + count%frequency*1e9/frequency
}

// runtimeClockLag is what to add to a time on the runtime's clock to have it on nanotime's.
func runtimeClockLag() int64 { return nanotime() - runtimeNanotime() }
