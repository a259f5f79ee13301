// Package causal finds the links between goroutines, and follows them.
//
// A [Matcher] is the only code that decides which two time stamps a link joins.
// The timeline and the Perfetto export ask it, and [Follow] applies its backlog and
// its order to a stream, so they all agree. Links that hooks record whole need no
// matching; see [HookedLinks]. The rules are:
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
//
// [Follow] works out what belongs to each request, and its critical path. It writes
// each goroutine's events into a history of segments as they come. What depends on
// other goroutines is a moment, which waits until all have been read that far. A
// request's path is then a walk backwards through the history. Unlike a Matcher, it
// pairs no Send with a Receive across a gap in the log, nor beyond [MaxQueued].
package causal
