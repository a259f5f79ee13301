package model

// A ContendedLock adds up the waits for all locks that are taken at the same lines.
type ContendedLock struct {
	Kind    string       `json:"kind"`  // mutex, rwmutex, descriptor, semaphore or pool
	Locks   int64        `json:"locks"` // how many addresses had a waiter; 0 in time mode
	Waits   int64        `json:"waits"`
	Waited  int64        `json:"waited_ns"`            // summed over goroutines, until each was woken
	Open    int64        `json:"unfinished,omitempty"` // of Waits, those that had not ended
	Holders []LockHolder `json:"holders"`              // the most Caused first
	Waiters []LockWaiter `json:"waiters"`              // the longest first
}

// A LockHolder is the holds that began at one line, and that others waited for.
type LockHolder struct {
	At    Place `json:"at"`
	Holds int64 `json:"holds"`
	Kept  int64 `json:"unreleased,omitempty"` // of Holds, those that had not ended
	// Held counts from the first waiter's arrival for a hold whose start was not recorded.
	Held       int64       `json:"held_ns"`
	Caused     int64       `json:"caused_ns"`                      // others' waiting meanwhile
	KeptCaused int64       `json:"unreleased_caused_ns,omitempty"` // the part of that which is due to Kept
	Meanwhile  []Meanwhile `json:"meanwhile,omitempty"`            // the longest first
}

// Meanwhile is time that a holder spent at one place. Running time is estimated from samples.
type Meanwhile struct {
	At    Place  `json:"at"`
	State string `json:"state"`
	Time  int64  `json:"ns"`
}

// A LockWaiter is the waits at one line.
type LockWaiter struct {
	At    Place `json:"at"`
	Waits int64 `json:"waits"`
	Time  int64 `json:"ns"`
}
