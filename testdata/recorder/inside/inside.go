// Package inside looks into the recorder. It has no probes, whose file declares the same link name.
package inside

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"unsafe"
)

//go:linkname deferredExit instrument_probe.exit
var deferredExit func()

// DescribeProbes prints the name of the code that ends a call, and whether the cycle counter can be used.
func DescribeProbes() {
	clock, _ := os.ReadFile("/sys/devices/system/clocksource/clocksource0/current_clocksource")
	name := runtime.FuncForPC(**(**uintptr)(unsafe.Pointer(&deferredExit))).Name()
	fmt.Println(name, "counter:", string(clock) == "tsc\n" || strings.Contains(name, "exitT"))
}
