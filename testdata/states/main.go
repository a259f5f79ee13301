// States spends known stretches of time in each state, and makes known allocations.
// With an argument it plays one scene alone.
package main

import (
	"fmt"
	"iter"
	"net"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"
)

// pause is how long each wait lasts at least, once the waiter is known to be waiting.
const pause = 20 * time.Millisecond

var scenes = []struct {
	name string
	play func()
}{
	{"channel", channelScene}, {"lock", lockScene}, {"sync", syncScene}, {"sleep", sleep},
	{"network", networkScene}, {"syscall", syscallScene}, {"runnable", runnableScene}, {"gc", collect},
	{"pull", pullScene}, {"timer", timerScene}, {"allocate", allocateScene},
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == "hang" {
		hangScene()
	}
	for _, scene := range scenes {
		if len(os.Args) == 1 || os.Args[1] == scene.name {
			scene.play()
		}
	}
}

// later runs f on a new goroutine, after the pause. With one P that starts only
// when the caller waits.
func later(f func()) {
	go func() {
		time.Sleep(pause)
		f()
	}()
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func channelScene() {
	c := make(chan int)
	later(func() { send(c) })
	receive(c)
}

func send(c chan int)    { c <- 1 }
func receive(c chan int) { <-c }

func lockScene() {
	var mu sync.Mutex
	mu.Lock()
	later(mu.Unlock)
	lock(&mu)
}

func lock(mu *sync.Mutex) { mu.Lock() }

func syncScene() {
	var group sync.WaitGroup
	group.Add(1)
	later(group.Done)
	join(&group)
}

func join(group *sync.WaitGroup) { group.Wait() }

func sleep() { time.Sleep(pause) }

func networkScene() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	defer listener.Close()
	client, err := net.Dial("tcp", listener.Addr().String())
	check(err)
	server, err := listener.Accept()
	check(err)
	later(func() { server.Close() })
	read(client, make([]byte, 1))
}

func read(from net.Conn, buffer []byte) { _, _ = from.Read(buffer) }

func syscallScene() {
	var ends [2]int
	check(syscall.Pipe(ends[:]))
	later(func() { check(syscall.Close(ends[1])) })
	readPipe(ends[0], make([]byte, 1))
}

func readPipe(fd int, buffer []byte) {
	for {
		if _, err := syscall.Read(fd, buffer); err != syscall.EINTR {
			return
		}
	}
}

func runnableScene() {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	done := make(chan bool, 1)
	go func() {
		spin()
		done <- true
	}()
	giveWay(done)
}

func spin() {
	for start := time.Now(); time.Since(start) < pause; {
	}
}

func giveWay(done chan bool) {
	for len(done) == 0 {
		runtime.Gosched()
	}
}

func collect() {
	runtime.GC()
	runtime.GC()
}

func pullScene() {
	next, stop := iter.Pull(func(yield func(int) bool) {
		produce()
		yield(1)
	})
	defer stop()
	pull(next)
}

func produce()                     { time.Sleep(pause) }
func pull(next func() (int, bool)) { next() }

func timerScene() {
	c := make(chan int)
	setTimer(c)
	awaitTimer(c)
	awaitTick()
}

func setTimer(c chan int)   { time.AfterFunc(pause, func() { fire(c) }) }
func fire(c chan int)       { close(c) }
func awaitTimer(c chan int) { <-c }
func awaitTick()            { <-time.After(pause) }

var kept []byte

func allocateScene() {
	allocateTree(3)
	for range 10 {
		allocateKilobytes(100)
		allocateNothing()
	}
	allocateLarge()
}

// allocateTree makes one object of 64 bytes in each of its 15 calls.
func allocateTree(depth int) {
	kept = make([]byte, 64)
	if depth > 0 {
		allocateTree(depth - 1)
		allocateTree(depth - 1)
	}
}

func allocateKilobytes(n int) {
	for range n {
		kept = make([]byte, 1000) // whose size class is 1,024
	}
}

func allocateNothing() {}

func allocateLarge() { kept = make([]byte, 8<<20) }

// hangScene says "hung" once two goroutines wait for good.
func hangScene() {
	var mu sync.Mutex
	mu.Lock()
	go lock(&mu)
	later(func() {
		fmt.Println("hung")
		time.Sleep(time.Hour)
	})
	receive(make(chan int))
}
