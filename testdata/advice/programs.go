package main

import (
	"bufio"
	"io"
	"os"
	"sync"
	"time"
)

func tinyCalls() {
	for i := range 1_000_000 {
		add(i)
	}
}

func add(i int) { sink += uint64(i) }

func longCalls() {
	for range 10_000 {
		digest()
	}
}

func digest() { spin(10) }

func waiting() { pause(300) }

func computing() {
	spin(50_000)
	_, _ = os.Stat(".")
}

func byteWrites() { writeBytes(discard()) }

func bufferedWrites() {
	w := bufio.NewWriter(discard())
	writeBytes(w)
	_ = w.Flush()
}

func discard() *os.File {
	file, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		panic(err)
	}
	return file
}

func writeBytes(w io.Writer) {
	one := []byte{'x'}
	for range 300_000 {
		_, _ = w.Write(one)
	}
}

func queryPerItem() {
	for id := range 40 {
		query(id)
	}
}

func batchedQuery() { query(make([]int, 40)...) }

func query(...int) { time.Sleep(3 * time.Millisecond) }

func rareSlowRequests() {
	for i := range 100 {
		serve(i%25 == 0)
	}
}

func evenRequests() { together(100, func(int) { serve(true) }) }

func serve(cacheMiss bool) {
	if cacheMiss {
		pause(80)
	}
}

var table = prepareTable()

func prepareTable() func() int {
	build := sync.OnceValue(buildTable)
	if os.Args[1] == "eager-table" {
		build()
	}
	return build
}

func buildTable() int {
	pause(400)
	return 1
}

func useTable() { sink += uint64(table()) }

func leakedWorker() {
	jobs := make(chan int)
	go worker(jobs)
	jobs <- 1
}

func joinedWorker() {
	jobs := make(chan int)
	close(jobs)
	together(1, func(int) { worker(jobs) })
}

func worker(jobs chan int) {
	for range jobs {
	}
}

func unevenSplit()      { together(4, func(i int) { process([]int{400, 5, 5, 5}[i]) }) }
func evenSplit()        { together(4, func(int) { process(200) }) }
func process(items int) { pause(items) }

func hiddenWork()     { unselectedWork() }
func unselectedWork() { spin(50_000) }

func dividedWork() {
	for range 5000 {
		digest()
	}
}

func sharedLock() {
	var lock sync.Mutex
	together(8, func(int) { update(&lock) })
}

func ownLocks() { together(8, func(int) { update(new(sync.Mutex)) }) }

func update(lock *sync.Mutex) {
	lock.Lock()
	defer lock.Unlock()
	pause(30)
}
