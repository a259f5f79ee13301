// Soak is a server on the loopback address, with its own clients. Each line of its
// input is "REQUESTS SLOW": it makes that many requests, and one that is slow if SLOW is
// true, and then prints a line. Other traffic goes on all the time, until the input ends.
package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"time"
)

const stepsPerRequest = 2000

// compaction is longer than the stalls of a busy machine, which would else be the slowest requests, and be kept instead.
const compaction = time.Second

var (
	index      sync.Mutex
	compacting atomic.Bool
)

func step(x uint64) uint64 { return x*6364136223846793005 + 1 }

func extra(x uint64) uint64 { return x + 1 }

// compact keeps the index for a while after a request has begun to need it.
func compact(locked, needed chan bool) {
	index.Lock()
	defer index.Unlock()
	close(locked)
	<-needed
	compacting.Store(true)
	time.Sleep(compaction)
	compacting.Store(false)
}

var needed atomic.Value

func lookUp() {
	close(needed.Load().(chan bool))
	index.Lock()
	defer index.Unlock()
}

func serve(w http.ResponseWriter, r *http.Request) {
	var x uint64
	switch r.URL.Path {
	case "/index":
		lookUp()
	case "/other":
		for range 20 {
			x = extra(x)
		}
	default:
		// At full speed a compaction would be over 100 MB of events.
		if compacting.Load() {
			time.Sleep(compaction / 20)
		}
		for range stepsPerRequest {
			x = step(x)
		}
	}
	fmt.Fprint(w, x)
}

func main() {
	time.AfterFunc(30*time.Minute, func() { log.Fatal("out of time") })
	server := httptest.NewServer(http.HandlerFunc(serve))
	get := func(path string) {
		response, err := server.Client().Get(server.URL + path)
		if err != nil {
			log.Fatal(err)
		}
		io.Copy(io.Discard, response.Body)
		response.Body.Close()
	}
	server.Client().Transport.(*http.Transport).MaxIdleConnsPerHost = 8
	go func() {
		for range time.Tick(2 * time.Millisecond) {
			get("/other")
		}
	}()
	fmt.Println("ready")
	for {
		var requests int
		var slow bool
		if _, err := fmt.Scan(&requests, &slow); err != nil {
			return
		}
		var clients sync.WaitGroup
		var made atomic.Int64
		for range 2 {
			clients.Add(1)
			go func() {
				defer clients.Done()
				for made.Add(1) <= int64(requests) {
					get("/")
				}
			}()
		}
		if slow {
			locked, need := make(chan bool), make(chan bool)
			needed.Store(need)
			go compact(locked, need)
			<-locked
			get("/index")
		}
		clients.Wait()
		fmt.Println(requests * stepsPerRequest)
	}
}
