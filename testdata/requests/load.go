package main

import (
	"runtime"
	"sync"
)

// load has clients pass requests to a few workers, who share a lock. Every tenth request also starts a goroutine.
func load(requests, clients int) {
	const workers = 4
	orders := make(chan order)
	for range workers {
		go func() {
			for o := range orders {
				o.reply <- store(o.id)
			}
		}()
	}
	var group sync.WaitGroup
	for range clients {
		group.Go(func() {
			reply := make(chan int)
			for id := range requests / clients {
				serve(orders, order{id, reply})
			}
		})
	}
	group.Wait()
}

// convoy has each client queue behind all the others, again and again.
func convoy(requests, clients int) {
	var group sync.WaitGroup
	totalLock.Lock()
	for range clients {
		group.Go(func() {
			for range requests / clients {
				queueUp()
			}
		})
	}
	totalLock.Unlock()
	group.Wait()
}

func queueUp() {
	totalLock.Lock()
	defer totalLock.Unlock()
	runtime.Gosched()
}

type order struct {
	id    int
	reply chan int
}

func serve(orders chan<- order, o order) {
	if check(o.id) {
		go func() { o.reply <- tally(1) }()
		<-o.reply
	}
	orders <- o
	<-o.reply
}

func check(id int) bool { return id%10 == 0 }

var (
	totalLock sync.Mutex
	total     int
)

func store(id int) int { return tally(id) }

func tally(n int) int {
	totalLock.Lock()
	defer totalLock.Unlock()
	total += n
	return total
}
