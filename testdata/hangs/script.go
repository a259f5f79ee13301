package main

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
)

type step struct {
	verb string
	lock *sync.RWMutex
}

// followScript reads lines of the form "actor verb lock", and has each done before the next, or left waiting.
// It prints each new actor's goroutine. It needs GOMAXPROCS=1.
func followScript() {
	actors, locks := map[int]chan step{}, map[int]*sync.RWMutex{}
	for {
		var actor, lock int
		var verb string
		if _, err := fmt.Scan(&actor, &verb, &lock); err != nil {
			return
		}
		if locks[lock] == nil {
			locks[lock] = new(sync.RWMutex)
		}
		if actors[actor] == nil {
			actors[actor] = make(chan step)
			go act(actor, actors[actor])
		}
		actors[actor] <- step{verb, locks[lock]}
		for anyRunnable() {
			runtime.Gosched()
		}
	}
}

var dump = make([]byte, 1<<22)

func anyRunnable() bool {
	runtime.Gosched()
	return strings.Contains(string(dump[:runtime.Stack(dump, true)]), " [runnable]:\n")
}

func act(actor int, steps chan step) {
	own := make([]byte, 64)
	fmt.Println(actor, strings.Fields(string(own[:runtime.Stack(own, false)]))[1])
	for s := range steps {
		switch s.verb {
		case "Lock":
			s.lock.Lock()
		case "RLock":
			s.lock.RLock()
		case "Unlock":
			s.lock.Unlock()
		case "RUnlock":
			s.lock.RUnlock()
		case "end":
			return
		}
	}
}
