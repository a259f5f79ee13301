// Relay has requests wait for a worker, for tests of the page's waits and critical paths.
package main

import (
	"flag"
	"fmt"
	"time"
)

func main() {
	forever := flag.Bool("forever", false, "print a line after the first request, and go on until killed")
	flag.Parse()
	jobs := make(chan chan int)
	go func() {
		for reply := range jobs {
			answer(reply)
		}
	}()
	request(jobs)
	if *forever {
		fmt.Println("serving")
	}
	for *forever {
		request(jobs)
	}
	time.Sleep(10 * time.Millisecond) // for answer to return
}

func request(jobs chan chan int) int {
	reply := make(chan int)
	jobs <- reply
	return <-reply
}

func answer(reply chan int) {
	time.Sleep(5 * time.Millisecond)
	reply <- fetch()
}

func fetch() int {
	time.Sleep(100 * time.Millisecond)
	return 1
}
