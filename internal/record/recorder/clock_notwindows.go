//go:build !windows

package recorder

import _ "unsafe" // for linkname

//go:linkname nanotime runtime.nanotime
func nanotime() int64

// runtimeClockLag is what to add to a time on the runtime's clock to have it on nanotime's.
func runtimeClockLag() int64 { return 0 }
