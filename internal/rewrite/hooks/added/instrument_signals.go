//go:build ignore && unix

package runtime

import "unsafe"

// instrumentSurvives puts blank memory in the place of a page of the log that the file
// no longer backs, as after a truncation or on a full disk. The store is then tried again.
// It may run on a thread that has no g, and on a stack that the runtime does not know.
//
//go:nosplit
func instrumentSurvives(sig uint32, info *siginfo, context unsafe.Pointer) bool {
	c := &sigctxt{info, context}
	if sig != _SIGBUS || c.sigFromUser() {
		return false
	}
	address := uintptr(c.sigaddr())
	for m := instrumentShared.Mappings; m != nil; m = m.Next {
		if address-m.Start >= m.Length {
			continue
		}
		if !instrumentShared.Faulted && instrumentShared.UseCounter {
			instrumentShared.FaultedAt = instrumentNow()
		}
		instrumentShared.Faulted = true
		// One page, so that the header can still say what happened.
		_, err := instrumentMap(unsafe.Pointer(address&^(physPageSize-1)), physPageSize, _PROT_READ|_PROT_WRITE, _MAP_ANON|_MAP_FIXED|_MAP_PRIVATE)
		return err == 0
	}
	return false
}

// instrumentCountOverrun is for a kernel that looks at its timers less often than samples are due.
// Linux gives the periods that it missed where a fault has the high half of its address.
func instrumentCountOverrun(mp *m, c *sigctxt) {
	const fromTimer = -2 // SI_TIMER
	if mp.instrument.Overrun = 0; GOOS == "linux" && int32(c.sigcode()) == fromTimer {
		mp.instrument.Overrun = max(int32(uint64(c.sigaddr())>>32), 0)
	}
}
