// Package causal finds the links between goroutines, and follows them.
//
// A [Matcher] is the only code that decides which two time stamps a link joins.
// The timeline, the Perfetto export and transactions all ask it, so they agree.
// Its rules are:
//
//  1. A link never leaves its process.
//  2. A Receive takes the oldest Send with its key that no other Receive has
//     taken, and that is not later than itself. So a Send has one Receive at most.
//     Between equal times, the goroutine with the lower id goes first.
//  3. A goroutine is started by its parent, at the latest time that the go
//     statement can have run: the goroutine's first time stamp, or the last
//     nanosecond of the parent's call that holds the statement, if that is earlier.
//     One whose first stamp resumes a call is older than the log, and has no start.
//  4. The result depends neither on the order in which goroutines are read, nor
//     on filters: a hidden Send is still taken. Only a window can change it, since
//     what was sent or started before it is not read.
package causal
