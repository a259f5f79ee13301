// Split computes for 30% of its time and sleeps for 70%. A busy machine
// stretches both, so it prints the share of sleep that its own clock saw.
package main

import (
	"flag"
	"fmt"
	"time"
)

var (
	computed, slept time.Duration
	state           uint64 = 1
)

func main() {
	steps := flag.Int("steps", 10, "how many times to compute and sleep")
	spins := flag.Int("spins", 0, "only spin, this many times")
	flag.Parse()
	for range *spins {
		spin()
	}
	if *spins > 0 {
		return
	}
	for range *steps {
		step()
	}
	fmt.Printf("%.4f\n", slept.Seconds()/(computed+slept).Seconds())
}

func step() {
	start := time.Now()
	compute(15 * time.Millisecond)
	middle := time.Now()
	rest(35 * time.Millisecond)
	computed, slept = computed+middle.Sub(start), slept+time.Since(middle)
}

func compute(d time.Duration) {
	for start := time.Now(); time.Since(start) < d; {
		spin()
	}
}

//go:noinline
func spin() {
	x := state
	for range 100_000 {
		x = x*6364136223846793005 + 1442695040888963407
	}
	state = x
}

func rest(d time.Duration) { time.Sleep(d) }
