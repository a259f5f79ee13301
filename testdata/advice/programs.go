package main

import (
	"os"
	"runtime"
	"sync"
	"time"
)

func tinyCalls() {
	for i := range 1_000_000 {
		add(i)
	}
}

func add(i int) { sink += uint64(i) }

func idle() {
	jobs := make(chan int)
	go worker(jobs)
	jobs <- 1
	<-time.After(300 * time.Millisecond)
}

func worker(jobs chan int) {
	for range jobs {
	}
}

func computing() { spin(50_000) }

func byteWrites() {
	file, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		panic(err)
	}
	for range 20_000 {
		_, _ = file.Write([]byte{'x'})
	}
}

func queryPerItem() {
	for range 40 {
		query()
	}
}

func query() { time.Sleep(2 * time.Millisecond) }

func rareSlowRequests() {
	for i := range 100 {
		serve(i%25 == 0)
	}
}

func serve(cacheMiss bool) {
	if cacheMiss {
		time.Sleep(20 * time.Millisecond)
	}
}

func unevenSplit()      { together(4, func(i int) { process([]int{50, 1, 1, 1}[i]) }) }
func process(items int) { spin(1000 * items) }

func sharedLock() {
	var lock sync.Mutex
	together(8, func(int) { update(&lock) })
}

func update(lock *sync.Mutex) {
	lock.Lock()
	defer lock.Unlock()
	time.Sleep(10 * time.Millisecond)
}

var kept []byte

func garbage() {
	for range 4096 {
		kept = make([]byte, 64<<10)
	}
}

// crowd has far more goroutines than Ps. Between calls that keep the recorder busy, each
// gives way to the others, so one that loses its P inside the recorder waits long to get it back.
func crowd() {
	runtime.GOMAXPROCS(4)
	var ready sync.WaitGroup
	ready.Add(400)
	together(400, func(int) {
		ready.Done()
		ready.Wait()
		visit()
	})
}

func visit() {
	for range 10 {
		for range 200 {
			step()
		}
		runtime.Gosched()
	}
}

func step() {}
