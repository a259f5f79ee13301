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
//  2. A fast path changes nothing until it is sure to finish. Anything unusual
//     goes to the slow path, which holds the lane and may block.
//  3. Locks are taken in the order lane, table or account, file. Waiting yields: a parked
//     goroutine would need sync, whose waits may hold probes.
//  4. A probe can fire before any package is initialised, this one included. So
//     every variable here is static data, and calls out go to runtime and syscall.
//  5. The race detector must see nothing, or the recorder's order would hide the
//     program's races. Every function is built go:norace (see runtime.Files),
//     atomics and system calls run between hideFromRace and showToRace, and shared
//     memory is never touched by copy, append or a map, which report regardless.
//  6. Only sampling, which is asked for, starts a goroutine.
//  7. Any word in the log may turn to zero at any moment; see faults.go.
package recorder
