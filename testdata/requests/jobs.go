package main

import (
	"context"
	"sync"
	"time"
)

// viaDeadline gives up on a backend that never answers.
func viaDeadline() {
	reply := make(chan bool)
	go slowBackend(reply)
	ctx, cancel := context.WithTimeout(context.Background(), 300*time.Millisecond)
	defer cancel()
	select {
	case <-reply:
	case <-ctx.Done():
	}
}

func slowBackend(reply chan<- bool) {
	time.Sleep(time.Hour)
	reply <- true
}

var (
	lazyJobs  = make(chan chan bool, 8)
	lazyStart sync.Once
)

// viaLazyWorker sends a job to a worker that its first call starts.
func viaLazyWorker() {
	lazyStart.Do(func() { go lazyWorker() })
	done := make(chan bool)
	lazyJobs <- done
	<-done
}

func lazyWorker() {
	for done := range lazyJobs {
		slowLazyJob()
		close(done)
	}
}

func slowLazyJob() { time.Sleep(20 * time.Millisecond) }
