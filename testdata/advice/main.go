// Command advice runs the programs that its arguments name. Each has a fault that a built-in rule looks for.
package main

import (
	"os"
	"sync"
)

var programs = map[string]func(){
	"tiny-calls": tinyCalls, "idle": idle, "computing": computing, "byte-writes": byteWrites,
	"query-per-item": queryPerItem, "rare-slow-requests": rareSlowRequests, "uneven-split": unevenSplit,
	"shared-lock": sharedLock, "garbage": garbage, "crowd": crowd,
}

func main() {
	for _, name := range os.Args[1:] {
		programs[name]()
	}
}

var sink uint64

// spin computes for about so many microseconds.
func spin(microseconds int) {
	x := uint64(microseconds)
	for range 1000 * microseconds {
		x = x*6364136223846793005 + 1
	}
	if x == 0 {
		sink++
	}
}

func together(n int, work func(i int)) {
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() { work(i) })
	}
	group.Wait()
}
