//go:build linux

package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"
)

// This is the proof of package critical, with real programs. It goes by the clock, so a seed gets several tries.
func TestHalvingStepsOfRealPrograms(t *testing.T) {
	if !*thorough {
		t.Skip("needs -thorough")
	}
	const seeds, tries = 30, 3
	program := buildSample(t, "seeded", "-select", "seeded.sel")
	var shortened, offPath int
	for seed := range seeds {
		steps, gains, err := halveEachLeaf(t, program, seed)
		for try := 1; err != nil && try < tries; try++ {
			t.Logf("seed %d: %v", seed, err)
			steps, gains, err = halveEachLeaf(t, program, seed)
		}
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if gains[slices.Index(steps, slices.Max(steps))] > clockNoise {
			shortened++
		}
		offPath += len(slices.DeleteFunc(steps, isOnPath))
	}
	t.Logf("halving the largest step shortened %d of %d requests; %d steps were off the path", shortened, seeds, offPath)
	// Now and then another branch is within the noise of the path.
	if shortened < seeds*8/10 || offPath < seeds {
		t.Error("that is too few")
	}
}

const clockNoise = 15 * time.Millisecond

func isOnPath(step time.Duration) bool { return step >= time.Millisecond }

// halveEachLeaf returns each leaf's time on the path, and how much shorter the request is with that leaf halved.
func halveEachLeaf(t *testing.T, program string, seed int) (steps, gains []time.Duration, err error) {
	t.Helper()
	run := func(logs string, halved int) (leaves int, took time.Duration) {
		out, err := recorded(logs, program, "-seed", strconv.Itoa(seed), "-halve", strconv.Itoa(halved)).Output()
		if _, scanErr := fmt.Sscan(string(out), &leaves, &took); err != nil || scanErr != nil {
			t.Errorf("seed %d: %v, %v", seed, err, scanErr)
		}
		return leaves, took
	}
	logs := t.TempDir()
	leaves, whole := run(logs, -1)
	steps, gains = make([]time.Duration, leaves), make([]time.Duration, leaves)
	var runs sync.WaitGroup
	for leaf := range leaves {
		runs.Go(func() {
			_, took := run(t.TempDir(), leaf)
			gains[leaf] = whole - took
		})
	}
	runs.Wait()
	rest := whole
	for _, step := range jsonReport(t, "-view", "path", "-root", "request", logs).Path.Steps {
		var leaf int
		if _, err := fmt.Sscanf(step.Name, "main.leaf%d", &leaf); err == nil {
			steps[leaf], rest = steps[leaf]+time.Duration(step.Time), rest-time.Duration(step.Time)
		}
	}
	if rest > 2*clockNoise {
		err = fmt.Errorf("%v of %v is in no leaf", rest, whole)
	}
	for leaf, gain := range gains {
		if !isOnPath(steps[leaf]) && gain > clockNoise {
			err = errors.Join(err, fmt.Errorf("leaf %d is off the path %v, but the gains are %v", leaf, steps, gains))
		}
	}
	return steps, gains, err
}
