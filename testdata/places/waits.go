package main

import (
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"

	"places/dep"
)

func hang() {
	var mutex, left, handed sync.Mutex
	var shared sync.RWMutex
	var once sync.Once
	var group sync.WaitGroup
	never, full := make(chan int), make(chan int, 1)
	unread, pipe, _ := os.Pipe()
	defer runtime.KeepAlive(unread)
	var raw [2]int
	_ = syscall.Pipe(raw[:])
	full <- 1
	group.Add(1)

	stages := [][]func(){{
		func() {
			mutex.Lock()   // at:mutex-taken
			shared.RLock() // at:read-taken
			handed.Lock()
			dep.Wait(never)
		},
		func() {
			left.Lock() // at:left-taken
		},
		func() {
			once.Do(func() { // at:once-taken
				select {} // at:nothing
			})
		},
		func() {
			_, _ = pipe.Write(make([]byte, 1<<20)) // at:descriptor-taken
		},
	}, {
		func() { handed.Unlock() },
		func() { mutex.Lock() },                                 // at:mutex
		func() { left.Lock() },                                  // at:left
		func() { shared.Lock() },                                // at:writer
		func() { once.Do(func() {}) },                           // at:once
		func() { _, _ = pipe.Write([]byte("x")) },               // at:descriptor
		func() { group.Wait() },                                 // at:group
		func() { full <- 2 },                                    // at:send
		func() { _, _ = syscall.Read(raw[0], make([]byte, 1)) }, // at:syscall
		func() {
			cond := sync.NewCond(new(sync.Mutex))
			cond.L.Lock()
			cond.Wait() // at:cond
		},
		func() {
			select { // at:select
			case <-never:
			case full <- 3:
			case <-time.After(time.Hour):
			}
		},
	}, {
		func() { shared.RLock() }, // at:reader
	}}
	for _, stage := range stages {
		for _, f := range stage {
			go f()
		}
		settle()
	}
}

func handoffs() {
	var mutex sync.Mutex
	for range 2 {
		done := make(chan int)
		mutex.Lock() // at:contended-taken
		go func() {
			mutex.Lock() // at:contended
			mutex.Unlock()
			close(done)
		}()
		settle()
		mutex.Unlock() // at:contended-released
		<-done
	}

	first, second, queue := make(chan int), make(chan int), make(chan int, 2)
	go func() {
		select { // at:either
		case <-first:
		case <-second:
		}
		for i := range 3 {
			queue <- i // at:put
		}
	}()
	settle()
	close(second) // at:closer
	settle()
	for range 3 {
		<-queue // at:took
	}
	select { // at:timeout
	case <-first:
	case <-time.After(20 * time.Millisecond):
	}
}
