package analyze

import "github.com/instrument/instrument/analyze/internal/model"

// A State is what a goroutine is doing.
type State = model.State

// The states.
const (
	Running  = model.Running  // on a P, in Go code
	Runnable = model.Runnable // ready, and waiting for a P
	Channel  = model.Channel  // in a send, receive or select
	Lock     = model.Lock     // waiting for a Mutex or RWMutex
	Sync     = model.Sync     // in WaitGroup.Wait or Cond.Wait, or waiting for its iter.Pull partner
	Sleep    = model.Sleep    // in time.Sleep
	Network  = model.Network  // waiting for the poller
	Syscall  = model.Syscall  // in a system call or in C
	GC       = model.GC       // assisting the collector, waiting for it, or stopped with the world
	Other    = model.Other

	StateCount = model.StateCount // so that "range StateCount" yields them all
)

// States splits some self time, and adds up to it. Without hooks in the Go runtime it is not Measured.
type States = model.States

// Usage is what hooks in the Go runtime tell of some calls. None of it is
// measured unless all of those calls were recorded with hooks.
type Usage = model.Usage

// A Collection adds up the garbage collector's cycles, and the stops of the world for any reason.
type Collection = model.Collection
