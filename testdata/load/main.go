// Load makes logs of any size and shape, for benchmarks of the analyzer.
package main

import (
	"flag"
	"fmt"
	"os"
	"sync"
	"time"
)

func main() {
	events := flag.Int("events", 0, "about how many entries and exits to make")
	goroutines := flag.Int("goroutines", 4, "over how many goroutines")
	depth := flag.Int("depth", 0, "recurse this deep")
	system := flag.Int("system", 0, "call a system function this often, and print the least nanoseconds a call")
	flag.Parse()

	var group sync.WaitGroup
	slots := make(chan bool, 64)
	for range *goroutines {
		group.Add(1)
		slots <- true
		go func() {
			for i := range *events / *goroutines / eventsPerRequest {
				request(i)
			}
			<-slots
			group.Done()
		}()
	}
	group.Wait()
	descend(*depth)
	if *system > 0 {
		fmt.Println(timeSystemCalls(*system))
	}
}

const eventsPerRequest = 20

func request(n int) int { return parse(n) + lookup(n) + reply(n) }
func parse(n int) int   { return token(n) + token(n+1) + token(n+2) }
func lookup(n int) int  { return hash(n) + token(n) }
func reply(n int) int   { return hash(n + 1) }
func token(n int) int   { return n & 7 }
func hash(n int) int    { return n * 31 }

func descend(depth int) int {
	if depth == 0 {
		return 0
	}
	return descend(depth-1) + 1
}

// timeSystemCalls closes a nil file, which fails at once: little is timed but the probe.
func timeSystemCalls(calls int) float64 {
	var file *os.File
	least := time.Hour
	for range 20 {
		start := time.Now()
		for range calls {
			file.Close()
		}
		least = min(least, time.Since(start))
	}
	return float64(least) / float64(calls)
}
