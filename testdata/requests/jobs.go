package main

import (
	"context"
	"net/http"
	"net/http/httptest"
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

// timeOutClients calls a server that never answers, with each version of HTTP.
func timeOutClients() {
	for _, isHTTP2 := range []bool{false, true} {
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodHead {
				slowBackend(nil)
			}
		}))
		server.EnableHTTP2 = isHTTP2
		server.StartTLS()
		client := server.Client()
		if _, err := client.Head(server.URL); err != nil { // so that the time does not run out in the handshake
			panic(err)
		}
		client.Timeout = time.Second
		viaClientTimeout(client, server.URL)
	}
}

func viaClientTimeout(client *http.Client, url string) {
	if _, err := client.Get(url); err == nil {
		panic("the server answered")
	}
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
