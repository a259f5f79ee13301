// Package latency sets slow requests against median ones, in two parts of a report:
// [Paths] by their critical paths, and [Transactions] by the calls on their own goroutines.
// Both add requests up by duration in a ledger, whose memory does not grow with their number.
package latency
