// Package stuck finds the goroutines that will never go on, and why.
//
// It works on what each goroutine was doing at the end of its log, in these stages:
//
//  1. holders.go says who has each lock that is waited for, and each slot of a semaphore or a pool.
//  2. history.go reads the events, if anything looks suspect, for who has used each awaited channel.
//  3. hope.go finds who may yet be woken: whoever runs, sleeps or has a timer, and then everyone whom they could wake.
//  4. blame.go gives each of the rest one culprit. The chains of culprits end in a cycle or at a root.
//  5. hangs.go groups the roots by their lines, and sentences.go words them.
//
// A log cannot say who can still reach a channel, so a worker that waits for its next job may look
// hopeless too. A root is therefore a finding only if a symptom leads to it: a wait that is never idleness.
//
// Memory is linear in the goroutines alive at the end, whatever the number of events.
package stuck
