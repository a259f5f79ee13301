package recorder

import "github.com/instrument/instrument/internal/logformat"

// useCounter makes a tick a step of the cycle counter. Otherwise it is a nanosecond.
var useCounter bool

//go:nosplit
func now() uint64 {
	if useCounter {
		ticks, _ := ticksAndG()
		return ticks
	}
	return uint64(nanotime())
}

// readClocks reads both clocks at one moment. It keeps the tightest of a few
// tries, since an interruption between the two would skew every duration.
func readClocks() logformat.Reading {
	if !useCounter {
		nanos := nanotime()
		return logformat.Reading{Ticks: uint64(nanos), Nanos: nanos}
	}
	var best logformat.Reading
	tightest := ^uint64(0)
	for try := 0; try < 4; try++ {
		before := now()
		nanos := nanotime()
		if gap := now() - before; gap < tightest {
			tightest, best = gap, logformat.Reading{Ticks: before + gap/2, Nanos: nanos}
		}
	}
	return best
}

// readClocksApart returns a reading far enough from first for the two to give
// the length of a tick to about 0.1%, even if the process never takes another.
func readClocksApart(first logformat.Reading) logformat.Reading {
	const leastNanos, leastTicks, mostNanos = 200e3, 2000, 3e6
	for {
		last := readClocks()
		nanos := last.Nanos - first.Nanos
		if !useCounter || nanos >= leastNanos && last.Ticks-first.Ticks >= leastTicks || nanos >= mostNanos {
			return last
		}
	}
}
