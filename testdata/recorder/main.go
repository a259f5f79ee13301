// Recorder puts the recorder through one scenario, named by its first argument.
package main

import (
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"time"

	"example.com/recorder/inside"
)

// arguments is read during initialisation, which must not see -env: either.
var arguments = fmt.Sprint(os.Args[1:])

func number(i int) int {
	n, _ := strconv.Atoi(os.Args[i])
	return n
}

func main() {
	switch os.Args[1] {
	case "arguments":
		fmt.Println(arguments)
	case "work":
		work(number(2), number(3))
	case "preempted":
		go func() {
			for {
				runtime.GC()
			}
		}()
		work(number(2), number(3))
		inside.DescribeProbes()
	case "die":
		die(os.Args[2])
	case "hang":
		park()
		work(2, number(2))
		dive(2, func() {
			fmt.Println("ready")
			io.Copy(io.Discard, os.Stdin)
		})
		work(2, number(2))
		fmt.Println("done")
	case "busy":
		park()
		go worker(math.MaxInt)
		go worker(math.MaxInt)
		work(1, 50_000)
		fmt.Println("ready")
		io.Copy(io.Discard, os.Stdin)
	case "flight":
		park()
		dive(2, func() { worker(number(2)) })
	case "widen": // Ps that first record when the log is full
		worker(number(2))
		runtime.GOMAXPROCS(number(3))
		work(number(3), number(2))
		nap()
	case "deep":
		recurse(number(2))
	case "child":
		leaf()
		self, _ := os.Executable()
		exec.Command(self, "work", "1", "5").Run()
	case "exec": // the same process id, a second time
		leaf()
		self, _ := os.Executable()
		syscall.Exec(self, []string{self, "work", "1", "5"}, os.Environ())
	case "shout":
		shout(string(make([]byte, number(2))))
	default:
		scenarios[os.Args[1]]()
	}
}

var scenarios = map[string]func(){"scopes": scopes, "spin": spin, "profile": profile, "churn": churn, "parent": timeParent, "tangle": tangle}

func leaf() {}

func branch() {
	leaf()
	leaf()
}

func recurse(depth int) {
	if leaf(); depth > 1 {
		recurse(depth - 1)
	}
}

func shout(text string) {}

func worker(rounds int) {
	for i := range rounds {
		if branch(); i%1000 == 0 {
			runtime.Gosched() // to move between Ps
		}
	}
}

func work(workers, rounds int) {
	var wg sync.WaitGroup
	for range workers {
		wg.Add(1)
		go func() {
			defer wg.Done()
			worker(rounds)
		}()
	}
	wg.Wait()
}

func stuck(ready chan bool) {
	close(ready)
	select {}
}

func park() {
	ready := make(chan bool)
	go stuck(ready)
	<-ready
}

func dive(depth int, bottom func()) {
	if depth == 1 {
		bottom()
		return
	}
	dive(depth-1, bottom)
}

// nap returns the least that it can have taken.
func nap() time.Duration {
	start := time.Now()
	time.Sleep(20 * time.Millisecond)
	return time.Since(start)
}

func die(how string) {
	park()
	start := time.Now()
	least := nap()
	fmt.Println(int64(least), int64(time.Since(start)))
	work(2, 20_000)
	dive(3, func() {
		switch how {
		case "exit":
			os.Exit(7)
		case "panic":
			panic("on purpose")
		case "deadlock":
			select {}
		case "SIGINT":
			syscall.Kill(os.Getpid(), syscall.SIGINT)
		case "SIGKILL":
			syscall.Kill(os.Getpid(), syscall.SIGKILL)
		}
		time.Sleep(time.Minute)
	})
}
