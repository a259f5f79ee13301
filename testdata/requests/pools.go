package main

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// Each pool starts its goroutines in another way.
func pools() {
	images()
	letters()
	thumbnails()
	alarms()
	invoices()
	reports()
	plain()
	batches()
	all.Wait()
}

const poolSize = 5

var all sync.WaitGroup

func resize()       { quick() }
func mail()         { quick() }
func shrink() error { quick(); return nil }
func wake()         { quick(); all.Done() }
func bill()         { quick() }
func publish()      { quick(); all.Done() }

func images() {
	for range poolSize {
		all.Go(resize)
	}
}

func letters() {
	for range poolSize {
		all.Go(mail)
	}
}

func thumbnails() {
	var group errgroup.Group
	for range poolSize {
		group.Go(shrink)
	}
	_ = group.Wait()
}

func alarms() {
	for range poolSize {
		all.Add(1)
		time.AfterFunc(time.Millisecond, wake)
	}
}

func safely(work func()) {
	all.Add(1)
	go func() {
		defer all.Done()
		work()
	}()
}

func invoices() {
	for range poolSize {
		safely(bill)
	}
}

func spawn(work func()) {
	all.Add(1)
	go work()
}

func reports() {
	for range poolSize {
		spawn(publish)
	}
	spawn(wake)
}

// The function that this literal holds is a callback, and not its work.
func plain() {
	_, cancel := context.WithCancel(context.Background())
	all.Add(poolSize)
	for range poolSize {
		go func() {
			defer all.Done()
			defer cancel()
			quick()
		}()
	}
}

// The compiler wraps a go statement that has arguments, and cannot see through this one.
func batches() {
	all.Add(poolSize)
	flush := func(size int) { quick(); all.Add(-size) }
	for i := range poolSize {
		go flush(min(1, i+1))
	}
}
