// Requests has one call for each kind of link between goroutines. In each, a function
// whose name starts with "slow" holds the call up, and starts to only once the call is
// waiting, so that the right answer does not depend on how busy the machine is.
package main

import (
	"flag"
	"iter"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

const delay = 20 * time.Millisecond

func main() {
	requests := flag.Int("load", 0, "serve this many quick requests instead")
	clients := flag.Int("clients", 16, "how many of those are under way at once")
	isConvoy := flag.Bool("convoy", false, "let them all queue on one mutex")
	timesOut := flag.Bool("time-out", false, "only call servers that never answer")
	if flag.Parse(); *timesOut {
		timeOutClients()
		return
	} else if *isConvoy {
		convoy(*requests, *clients)
		return
	} else if *requests > 0 {
		load(*requests, *clients)
		return
	}
	viaChannel()
	lockThenCall()
	viaWaitGroup()
	viaErrgroup()
	viaTimer()
	viaPull()
	viaDeadline()
	for range 3 {
		viaLazyWorker()
	}
	serveThenCall()
	queueThenCall()
	for i := range 200 {
		route([]string{"GET /item", "POST /order"}[i%2], i%100 == 51)
	}
	pools()
}

// untilBlocked returns once a goroutine waits inside the function with this name.
func untilBlocked(function string) {
	for dump := make([]byte, 1<<20); ; time.Sleep(time.Millisecond) {
		for stack := range strings.SplitSeq(string(dump[:runtime.Stack(dump, true)]), "\n\n") {
			head, frames, _ := strings.Cut(stack, "\n")
			frames, _, _ = strings.Cut(frames, "created by")
			for _, state := range []string{"[chan receive", "[select", "[sync.", "[IO wait"} {
				if strings.Contains(head, state) && strings.Contains(frames, function+"(") {
					return
				}
			}
		}
	}
}

func quick()       { time.Sleep(time.Millisecond) }
func slowSender()  { time.Sleep(delay) }
func slowHolder()  { time.Sleep(delay) }
func slowHeir()    { time.Sleep(delay) }
func slowMember()  { time.Sleep(delay) }
func slowYielder() { time.Sleep(delay) }
func slowJob()     { time.Sleep(delay) }

// The channel's sender waits in turn for another goroutine.
func viaChannel() {
	first, second := make(chan int), make(chan int)
	go func() {
		untilBlocked("main.viaChannel")
		untilBlocked("main.relay")
		slowSender()
		first <- 1
	}()
	go relay(first, second)
	<-second
}

func relay(from <-chan int, to chan<- int) { to <- <-from }

// The goroutine that hands the lock to the call had to wait for it too.
func lockThenCall() {
	var mu sync.Mutex
	mu.Lock()
	go inherit(&mu)
	untilBlocked("main.inherit")
	go func() {
		untilBlocked("main.viaLock")
		slowHolder()
		mu.Unlock()
	}()
	viaLock(&mu)
}

func inherit(mu *sync.Mutex) {
	mu.Lock()
	slowHeir()
	mu.Unlock()
}

func viaLock(mu *sync.Mutex) {
	mu.Lock()
	defer mu.Unlock()
}

// untilGone returns once no goroutine is inside, or was started for, the function with this name.
func untilGone(function string) {
	for dump := make([]byte, 1<<20); strings.Contains(string(dump[:runtime.Stack(dump, true)]), function); {
		time.Sleep(time.Millisecond)
	}
}

func early(begun chan<- bool) {
	close(begun)
	quick()
}

func late(call string, begun chan bool) {
	<-begun
	untilBlocked(call)
	untilGone("main.early(")
	quickToFinish()
	slowMember()
}

// quickToFinish gives the early member's goroutine time to report to its group.
func quickToFinish() { time.Sleep(delay) }

func viaWaitGroup() {
	var group sync.WaitGroup
	begun := make(chan bool)
	group.Go(func() { late("main.viaWaitGroup", begun) })
	group.Go(func() { early(begun) })
	group.Wait()
}

func viaErrgroup() {
	var group errgroup.Group
	begun := make(chan bool)
	group.Go(func() error { late("main.viaErrgroup", begun); return nil })
	group.Go(func() error { early(begun); return nil })
	_ = group.Wait()
}

var rung = make(chan bool)

func ring() { close(rung) }

func viaTimer() {
	go func() {
		untilBlocked("main.viaTimer")
		time.AfterFunc(delay, ring)
	}()
	<-rung
}

func viaPull() {
	next, stop := iter.Pull(func(yield func(int) bool) {
		slowYielder()
		yield(1)
	})
	defer stop()
	next()
}

// The client's read loop has no selected function.
func serveThenCall() {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		untilBlocked("roundTrip")
		untilBlocked("readLoop")
		time.Sleep(delay)
	}))
	defer server.Close()
	viaHTTP(server)
}

func viaHTTP(server *httptest.Server) {
	response, err := server.Client().Get(server.URL)
	if err != nil {
		panic(err)
	}
	response.Body.Close()
}

// A queue wakes no one.
type queue struct {
	mu   sync.Mutex
	jobs []*job
}

type job struct{ done chan bool }

func (q *queue) push(job *job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.jobs = append(q.jobs, job)
}

func (q *queue) pop() *job {
	q.mu.Lock()
	defer q.mu.Unlock()
	job := q.jobs[0]
	q.jobs = q.jobs[1:]
	return job
}

func queueThenCall() {
	q := new(queue)
	go func() {
		for _, waiter := range []string{"main.viaQueue", "main.await"} {
			untilBlocked(waiter)
			time.Sleep(delay)
			job := q.pop()
			slowJob()
			close(job.done)
		}
	}()
	viaQueue(q)
	await(handOn(q))
}

func viaQueue(q *queue) {
	job := &job{make(chan bool)}
	q.push(job)
	<-job.done
}

func handOn(q *queue) *job {
	job := &job{make(chan bool)}
	q.push(job)
	return job
}

func await(job *job) { <-job.done }

func slowStall() { time.Sleep(10 * delay) }

// One call in a hundred stalls.
func route(name string, stalls bool) {
	if !stalls {
		return
	}
	done := make(chan bool)
	go func() {
		untilBlocked("main.route")
		slowStall()
		close(done)
	}()
	<-done
}
