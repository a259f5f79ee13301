package main

import (
	"math/rand"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"
)

// tangle makes that many goroutines, a few at a time, whose calls are of all
// lengths: they sleep, move between Ps, panic, and stay open to the end.
func tangle() {
	var group sync.WaitGroup
	slots := make(chan bool, 5)
	for i := range number(2) {
		if slots <- true; i%40 == 10 {
			park()
		}
		group.Add(1)
		go func() {
			defer func() { <-slots; group.Done() }()
			random := rand.New(rand.NewSource(int64(i)))
			for range 3 {
				wander(random, 3)
			}
		}()
	}
	if len(os.Args) > 3 {
		syscall.Kill(os.Getpid(), syscall.SIGKILL)
	}
	group.Wait()
}

func wander(random *rand.Rand, depth int) {
	switch n := random.Intn(12); {
	case n < 5 && depth > 0:
		dive(1+n%2, func() {
			for range 1 + n {
				wander(random, depth-1)
			}
		})
	case n == 5:
		time.Sleep(time.Duration(random.Intn(3000)) * time.Microsecond)
	case n == 6:
		runtime.Gosched()
	case n == 7:
		shout("here")
	case n == 8:
		defer func() { recover() }()
		dive(2, func() {
			time.Sleep(time.Duration(random.Intn(2)) * time.Millisecond)
			panic("lost")
		})
	default:
		recurse(n)
	}
}
