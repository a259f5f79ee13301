package main

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/instrument/instrument/runtime/timelog"
)

func init() { scenarios["incidents"], scenarios["everything"] = incidents, everything }

var store sync.Mutex

// request is slow whenever compact has the lock. It returns the least that it can have taken.
func request(waiting chan bool) time.Duration {
	start := time.Now()
	close(waiting)
	store.Lock()
	defer store.Unlock()
	return time.Since(start)
}

func compact(locked, waiting chan bool, rounds int, pause time.Duration) {
	store.Lock()
	defer store.Unlock()
	close(locked)
	<-waiting
	work(2, rounds)
	time.Sleep(pause)
}

// incidents makes a slow request for each argument "ROUNDS,MILLISECONDS", among far more
// calls than a small log holds. The argument "kill" ends it, and "wait" waits for the input's end.
func incidents() {
	for _, argument := range os.Args[2:] {
		work(2, 50_000)
		var rounds, milliseconds int
		switch fmt.Sscanf(argument, "%d,%d", &rounds, &milliseconds); argument {
		case "kill":
			syscall.Kill(os.Getpid(), syscall.SIGKILL)
		case "wait":
			go worker(1 << 30)
			fmt.Println("ready")
			io.Copy(io.Discard, os.Stdin)
		case "end":
		default:
			locked, waiting := make(chan bool), make(chan bool)
			go compact(locked, waiting, rounds, time.Duration(milliseconds)*time.Millisecond)
			<-locked
			if least := request(waiting); os.Args[len(os.Args)-1] != "wait" {
				fmt.Println(int64(least))
			}
		}
	}
}

var kept []byte

// everything goes down all of the recorder's paths until its input ends.
func everything() {
	var stop atomic.Bool
	var rounds, done sync.WaitGroup
	for range 4 {
		rounds.Add(1)
		done.Add(1)
		go func() {
			defer done.Done()
			anything()
			for rounds.Done(); !stop.Load(); {
				anything()
			}
			anything()
		}()
	}
	rounds.Wait()
	dive(3, func() {
		fmt.Println("ready")
		io.Copy(io.Discard, os.Stdin)
	})
	stop.Store(true)
	done.Wait()
	fmt.Println("done")
}

func anything() {
	defer func() { recover() }()
	dive(20, func() {
		scope := timelog.Enter("core", "ann", "outer")
		timelog.Enter("core", "ann", "left open")
		dive(2, scope.Exit)
		recurse(300)
		shout("a message")
		request(make(chan bool))
		work(2, 200)
		kept = make([]byte, 1000)
		runtime.Gosched()
		os.Getwd()
		panic("on purpose")
	})
}
