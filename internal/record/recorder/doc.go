// Package recorder is linked into instrumented programs, and writes their log.
// The rewriter's probes reach it by the link names instrument_probe.*.
//
// Everything that it has recorded is in shared pages of the log file, so nothing
// has to happen when the process ends. Each P has a lane: an event buffer and
// counters. Each goroutine has a stack of open calls.
//
// A file's name starts with its part:
//
//	probe_  what the probes in the program call
//	hook_   what the hooks in the Go runtime call
//	store_  the log file, and the lanes that fill it
//	steer_  settings, start and end, and what may change the recording meanwhile
//	clock   the time
//	sys     what differs between platforms, and stand-ins for the standard library
//
// # Rules
//
//  1. A fast path (probe_fast.go) pins its goroutine to the P, and so owns that P's lane
//     without a lock. Its code is nosplit, which spares it stack checks; that alone
//     would not do, since a nosplit function can be preempted in its prologue.
//     Assembly (probe_fast_amd64.s) cannot be preempted at all.
//  2. A fast path changes nothing until it is sure to finish. Anything unusual takes a
//     detour through the slow path, which holds the lane. With hooks a detour keeps its P, even
//     in a system call (see hold); without them it may be descheduled (see probe_turn.go).
//  3. Locks are taken in the order lane, then table, account, heap or namedSites, then file. Whoever waits
//     for one yields: the thread if it is held, and else the goroutine. Parking would need
//     package sync, whose waits may hold probes.
//  4. A probe can fire before any package is initialised, this one included. So
//     every variable here is static data, and calls out go to runtime and syscall.
//  5. The race detector must see nothing, or the recorder's order would hide the
//     program's races. Every function is built go:norace (see record.Files),
//     atomics and system calls run between hideFromRace and showToRace, and shared
//     memory is never touched by copy, append or a map, which report regardless.
//  6. The recorder starts no goroutine, unless it is asked for samples where no hooks take them.
//  7. Any word in the log may turn to zero at any moment; see store_faults.go.
//  8. A hook calls in on the scheduler's stack, on behalf of a goroutine that is in no
//     detour. It must not park, yield to a goroutine or panic.
//  9. A hook that leaves work for the next probe, as an allocation does, closes the
//     goroutine's gate. So the fast paths test nothing for the hooks.
//
// # State
//
//	state                               who changes it         under which lock
//	settings, build, hooked,            start-up, once         none: phase publishes them
//	  layoutKnown, useCounter,
//	  chunkSize, frameSize, assembly,
//	  control, gates, longestDelta,
//	  standardFolder, unknownSums,
//	  hostKey, networkKey
//	off, entryPath, countsPlainly       whoever stops them     none: each only ever turns off
//	null, charge, noticeable, trials    whoever ends a trial   file
//	a lane and its records              the goroutine on its P the pin, or the lane's own
//	a goroutine and its records         itself, or a hook      none: the two never overlap
//	table                               a new goroutine        its own; read without
//	namedSites                          a new scope            its own; read without
//	requestNames                        a new name             namedSites; read without
//	routerCalls, a request's site       whoever routes it      none: one word each
//	account                             a detour               its own; file to add meters
//	a Site, siteCount, slowAfter        a first call           file; read without
//	origins, armings                    a new go statement     file; read without
//	places, stackSums                   a new stack            file; read without
//	heap                                a sampled allocation   its own, or a stopped world
//	samples                             the signal's handler   none: atomic
//	streams                             a descriptor's user    the descriptor's own, in package os
//	a logformat.Thread                  its thread             none
//	file, keeper, drift, round,         anyone                 file
//	  totalsRecords, lanesLeft,
//	  endings, stopsWritten,
//	  holders, quota, peers
//	counterOffset, lastID               anyone                 none: atomic
//	sampler, traceText                  anyone                 each its own
//	the values in gates and control     another process        none: see steer_control.go
//	hooks                               see logformat.Hooks
package recorder
