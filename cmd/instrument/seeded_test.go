package main

import (
	"fmt"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"
)

// This is the proof of package critical, with real programs. It goes by the clock, so it wants a quiet machine.
func TestHalvingStepsOfRealPrograms(t *testing.T) {
	if !*thorough {
		t.Skip("needs -thorough")
	}
	const seeds, noise = 30, 15 * time.Millisecond
	program := buildSample(t, "seeded", "-select", "seeded.sel")
	run := func(logs string, seed, halved int) (leaves int, took time.Duration) {
		out, err := recorded(logs, program, "-seed", strconv.Itoa(seed), "-halve", strconv.Itoa(halved)).Output()
		if _, scanErr := fmt.Sscan(string(out), &leaves, &took); err != nil || scanErr != nil {
			t.Errorf("seed %d: %v, %v", seed, err, scanErr)
		}
		return leaves, took
	}
	var shortened, offPath int
	for seed := range seeds {
		logs := t.TempDir()
		leaves, whole := run(logs, seed, -1)
		times, gains := make([]time.Duration, leaves), make([]time.Duration, leaves)
		var runs sync.WaitGroup
		for leaf := range leaves {
			runs.Go(func() {
				_, took := run(t.TempDir(), seed, leaf)
				gains[leaf] = whole - took
			})
		}
		runs.Wait()
		var explained time.Duration
		for _, step := range jsonReport(t, "-view", "path", "-root", "request", logs).Path.Steps {
			var leaf int
			if _, err := fmt.Sscanf(step.Name, "main.leaf%d", &leaf); err == nil {
				times[leaf], explained = times[leaf]+time.Duration(step.Time), explained+time.Duration(step.Time)
			}
		}
		if explained < whole-2*noise {
			t.Errorf("seed %d: the leaves explain %v of %v", seed, explained, whole)
		}
		for leaf, gain := range gains {
			if times[leaf] < time.Millisecond {
				if offPath++; gain > noise {
					t.Errorf("seed %d: leaf %d is off the path, but halving it gains %v", seed, leaf, gain)
				}
			}
		}
		if gains[slices.Index(times, slices.Max(times))] > noise {
			shortened++
		} else {
			t.Logf("seed %d: the steps are %v, and the gains %v", seed, times, gains)
		}
	}
	// Now and then another branch is within the noise of the path.
	if t.Logf("halving the largest step shortened %d of %d requests; %d steps were off the path", shortened, seeds, offPath); shortened < seeds*8/10 || offPath < seeds {
		t.Error("that is too few")
	}
}
