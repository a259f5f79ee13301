// Steered does what each line of its input says, and answers it, so that a test
// can control its recording between one piece of work and the next.
package main

import (
	"fmt"
	"sync"
	"time"
)

var (
	sum     int
	release = make(chan bool)
	holders sync.WaitGroup
)

func main() {
	for {
		var command string
		var n int
		if _, err := fmt.Scan(&command, &n); err != nil {
			return
		}
		switch command {
		case "work":
			work(n)
		case "late":
			late()
		case "hot":
			hot(n)
		case "named":
			for i := 0; i < n; i++ {
				named()
				awaited()
			}
		case "chatter":
			chatter(n)
		case "hold":
			entered := make(chan bool)
			holders.Add(1)
			go func() { hold(entered); holders.Done() }()
			<-entered
		case "release":
			release <- true
			holders.Wait()
		case "busy":
			for i := 0; i < n; i++ {
				go busy()
			}
		}
		fmt.Println("done")
	}
}

//go:noinline
func work(n int) {
	for i := 0; i < n; i++ {
		parse(i)
		store(i)
		sum = tiny(sum) + tinyNamed(i)
	}
}

//go:noinline
func parse(i int) { sum += i }

//go:noinline
func store(i int) { sum -= i }

func tiny(x int) int { return x + 1 }

func tinyNamed(x int) int { return x - 1 }

//go:noinline
func late() { sum++ }

// hot calls leaf n times. Warm, which it calls a tenth as often, is slow enough to be counted within a budget.
//
//go:noinline
func hot(n int) {
	for i := 0; i < n; i++ {
		if leaf(); i%10 == 0 {
			warm()
		}
	}
}

//go:noinline
func leaf() { sum++ }

//go:noinline
func warm() {
	for i := 0; i < 100; i++ {
		sum = sum*31 + i
	}
}

//go:noinline
func named() { sum++ }

//go:noinline
func awaited() { sum++ }

// chatter starts n goroutines, and waits for each.
//
//go:noinline
func chatter(n int) {
	answers := make(chan int)
	for i := 0; i < n; i++ {
		go func() { answers <- 1 }()
		sum += <-answers
	}
}

//go:noinline
func hold(entered chan bool) {
	close(entered)
	<-release
}

//go:noinline
func busy() {
	for {
		outer()
		time.Sleep(time.Microsecond)
	}
}

//go:noinline
func outer() {
	for i := 0; i < 200; i++ {
		inner()
	}
}

//go:noinline
func inner() {}
