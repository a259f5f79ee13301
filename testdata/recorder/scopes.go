package main

import (
	"strconv"

	"github.com/instrument/instrument/runtime/timelog"
)

var early = timelog.NewCategory("store", "cd100003", "open", "#1b9e77")

func scopes() {
	early.Enter().Exit()
	timelog.Tracef("chart", "af119097", "cache is %s", "cold")
	scope := timelog.Enter("chart", "af119097", "BuildChart")
	scope.Tracef("%d series", 3)
	for i := range 2 {
		timelog.NewCategory("store", "cd100003", "query t"+strconv.Itoa(i), "#d95f02", "rows").Enter(10 * i).Exit()
	}
	closeFor(scope)
	scope.Exit() // a second time
	leaky()

	jobs, done := make(chan int), make(chan bool)
	go func() {
		defer close(done)
		defer func() { recover() }()
		defer timelog.Enter("chart", "af119097", "job").Exit()
		timelog.Receive(<-jobs)
		panic("in a scope")
	}()
	timelog.Send(42)
	jobs <- 42
	<-done
}

// closeFor closes a scope from a call inside it.
func closeFor(scope timelog.Scope) {
	scope.Exit()
	leaf()
}

// leaky never closes its scope.
func leaky() {
	timelog.Enter("chart", "af119097", "leaked")
	leaf()
}
