// Command advice runs the program that its argument names. Each built-in rule
// has one that must trigger it, and a near relative that must not.
//
// The margins are wide, so that a busy machine changes no verdict.
package main

import (
	"os"
	"sync"
	"time"
)

var programs = map[string]func(){
	"tiny-calls": tinyCalls, "long-calls": longCalls,
	"waiting": waiting, "computing": computing,
	"byte-writes": byteWrites, "buffered-writes": bufferedWrites,
	"query-per-item": queryPerItem, "batched-query": batchedQuery,
	"rare-slow-requests": rareSlowRequests, "even-requests": evenRequests,
	"eager-table": useTable, "lazy-table": useTable,
	"leaked-worker": leakedWorker, "joined-worker": joinedWorker,
	"uneven-split": unevenSplit, "even-split": evenSplit,
	"hidden-work": hiddenWork, "divided-work": dividedWork,
	"shared-lock": sharedLock, "own-locks": ownLocks,
}

func main() { programs[os.Args[1]]() }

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

func pause(milliseconds int) { time.Sleep(time.Duration(milliseconds) * time.Millisecond) }
