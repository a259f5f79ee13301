// Package recorder is linked into instrumented programs, and writes their log.
// The rewriter's probes reach it by the link names instrument_probe.*.
//
// Everything that it has recorded is in shared pages of the log file, so nothing
// has to happen when the process ends. Each P has a lane: an event buffer and
// counters. Each goroutine has a stack of open calls.
//
// These rules hold throughout:
//
//  1. A fast path (fast.go) pins its goroutine to the P, and so owns that P's lane
//     without a lock. Its code is nosplit, which spares it stack checks; that alone
//     would not do, since a nosplit function can be preempted in its prologue.
//     Assembly (fast_amd64.s) cannot be preempted at all.
//  2. A fast path changes nothing until it is sure to finish. Anything unusual
//     goes to the slow path, which holds the lane. With hooks it also keeps its P, even
//     in a system call (see hold); without them it may be descheduled (see turn.go).
//  3. Locks are taken in the order lane, table or account, file. Waiting yields, the thread
//     if it is held and else the goroutine: parking would need sync, whose waits may hold probes.
//  4. A probe can fire before any package is initialised, this one included. So
//     every variable here is static data, and calls out go to runtime and syscall.
//  5. The race detector must see nothing, or the recorder's order would hide the
//     program's races. Every function is built go:norace (see runtime.Files),
//     atomics and system calls run between hideFromRace and showToRace, and shared
//     memory is never touched by copy, append or a map, which report regardless.
//  6. Only sampling, which is asked for, starts a goroutine.
//  7. Any word in the log may turn to zero at any moment; see faults.go.
//  8. A hook calls in on the scheduler's stack, on behalf of a goroutine that is in no
//     step of the recorder. It must not park, yield to a goroutine or panic.
//  9. A hook that leaves work for the next probe, as an allocation does, clears the
//     goroutine's lane. So the fast paths test nothing for the hooks.
package recorder
