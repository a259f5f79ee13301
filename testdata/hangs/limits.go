package main

import (
	"sync"
	"time"
)

// These scenes use more than a log lists: over four channels in a select, and over six locks at once.

type six [6]chan int

func newSix() (c six) {
	for i := range c {
		c[i] = make(chan int)
	}
	return c
}

// receive has the channels listed in the order of their indexes, since the compiler stores receives backwards.
func (c six) receive() {
	select {
	case <-c[5]:
	case <-c[4]:
	case <-c[3]:
	case <-c[2]:
	case <-c[1]:
	case <-c[0]:
	}
}

func (c six) offer() {
	select {
	case c[0] <- 1:
	case <-c[5]:
	case <-c[4]:
	case <-c[3]:
	case <-c[2]:
	case <-c[1]:
	}
}

// orphan starts a goroutine that has no living relative.
func orphan(work func()) { go func() { go work() }() }

// wideSelects are healthy. Each is fed through its last channel.
func wideSelects() {
	forever := func(step func()) {
		orphan(func() {
			for {
				step()
			}
		})
	}
	plain, deserted, offering := newSix(), newSix(), newSix()
	offering[5] = make(chan int, 1)
	offering[5] <- 1
	orphan(func() { <-offering[5]; plain[5] <- 1; offering[5] <- 1; time.Sleep(time.Hour) })
	forever(plain.receive)
	orphan(func() {
		select {
		case deserted[0] <- 1:
		case <-time.After(time.Millisecond):
			forever(deserted.receive)
			orphan(func() { deserted[5] <- 1; time.Sleep(time.Hour) })
		}
	})
	orphan(func() { time.Sleep(50 * time.Millisecond); offering.offer(); offering.offer() })
}

// busySelect is healthy. A sender waits for a loop that is busy, and that has its channel as the last of six.
func busySelect() {
	c, busy := newSix(), make(chan bool)
	orphan(func() {
		c.receive()
		close(busy)
		time.Sleep(time.Hour)
		c.receive()
	})
	orphan(func() { time.Sleep(50 * time.Millisecond); c[0] <- 1 })
	orphan(func() { <-busy; c[5] <- 1 })
}

func takeSix() {
	locks := make([]sync.Mutex, 6)
	for i := range locks {
		locks[i].Lock()
	}
	kept.Store(&locks, true)
}

var kept sync.Map

// reusedAddress is healthy. A slow goroutine's seventh lock lies where an ended goroutine left one.
func reusedAddress() {
	mu, left := new(sync.Mutex), make(chan bool)
	go func() { mu.Lock(); close(left) }()
	<-left
	*mu = sync.Mutex{}
	orphan(func() {
		takeSix()
		mu.Lock()
		orphan(func() { mu.Lock() })
		time.Sleep(time.Hour)
	})
}
