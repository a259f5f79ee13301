// Turmoil does at once all that touches the hooks in the runtime, and prints what must not depend on them.
package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"iter"
	"os"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

var steps atomic.Int64

var kept atomic.Pointer[[]byte]

// step allocates one object of 2,048 bytes, and one of 24.
func step() {
	buffer := make([]byte, 2048)
	kept.Store(&buffer)
	steps.Add(1)
}

var chores = []func(){
	pingPong, contend, pullValues, fireTimers, exitEarly, lockThread, usePipe, callThroughC, stopWorld,
}

func main() {
	rounds, _ := strconv.Atoi(os.Args[1])
	var traced, profiled bytes.Buffer
	check(trace.Start(&traced))
	check(pprof.StartCPUProfile(&profiled))
	runtime.SetBlockProfileRate(1)
	var group sync.WaitGroup
	for _, chore := range chores {
		group.Add(1)
		go func() {
			defer group.Done()
			for range rounds {
				chore()
			}
		}()
	}
	group.Wait()
	pprof.StopCPUProfile()
	trace.Stop()
	step() // the tracer must leave the counting of allocations on
	fmt.Println(steps.Load(), "steps; trace and profile written:", traced.Len() > 0 && profiled.Len() > 0)
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func pingPong() {
	values, done := make(chan int), make(chan bool)
	go func() {
		for range values {
			step()
		}
		close(done)
	}()
	for i := range 20 {
		values <- i
	}
	close(values)
	<-done
}

func contend() {
	var mu sync.Mutex
	var group sync.WaitGroup
	for range 4 {
		group.Add(1)
		go func() {
			defer group.Done()
			mu.Lock()
			defer mu.Unlock()
			runtime.Gosched()
			step()
		}()
	}
	group.Wait()
}

func pullValues() {
	next, stop := iter.Pull(func(yield func(int) bool) {
		for yield(0) {
			step()
		}
	})
	defer stop()
	for range 5 {
		next()
	}
}

func fireTimers() {
	fired := make(chan bool)
	timer := time.AfterFunc(time.Hour, func() {
		step()
		fired <- true
	})
	timer.Reset(time.Microsecond)
	<-fired
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Microsecond)
	defer cancel()
	<-ctx.Done()
}

func exitEarly() {
	done := make(chan bool)
	go func() {
		defer close(done)
		defer step()
		runtime.Goexit()
	}()
	<-done
}

func lockThread() {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	time.Sleep(time.Microsecond)
	step()
}

func usePipe() {
	r, w, err := os.Pipe()
	check(err)
	defer r.Close()
	go func() {
		defer w.Close()
		step()
	}()
	_, err = io.Copy(io.Discard, r)
	check(err)
}

var stops int

func stopWorld() {
	switch stops++; stops % 40 {
	case 0:
		runtime.GC()
	case 10:
		runtime.GOMAXPROCS(1 + stops/40%4)
	case 20:
		check(pprof.Lookup("goroutine").WriteTo(io.Discard, 2))
	case 30:
		runtime.ReadMemStats(new(runtime.MemStats))
	}
	step()
}
