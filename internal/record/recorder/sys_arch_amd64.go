//go:build !purego

package recorder

import "runtime"

func cpuid(leaf uint32) (a, d uint32)

// counterIsSteady reports whether the cycle counter runs at one rate and agrees across cores.
func counterIsSteady() bool {
	const (
		highestLeaf = 0x80000000
		powerLeaf   = 0x80000007
		invariant   = 1 << 8
	)
	if runtime.GOOS == "linux" {
		// Linux tests the counter, and offers it as a clock only while it passes.
		if sources, ok := readFile("/sys/devices/system/clocksource/clocksource0/current_clocksource"); ok {
			if trim(sources) == "tsc" {
				return true
			}
			sources, _ = readFile("/sys/devices/system/clocksource/clocksource0/available_clocksource")
			if index(" "+sources, " tsc ") < 0 {
				return false
			}
		}
	}
	if highest, _ := cpuid(highestLeaf); highest < powerLeaf {
		return false
	}
	_, features := cpuid(powerLeaf)
	return features&invariant != 0
}
