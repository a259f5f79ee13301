// Package graph is the wait graph: what each goroutine of some logs did, and which
// goroutine's action led to which other's.
//
//	goroutine 1   ──running──┬──────channel──────┬─runnable─┬──running──
//	                         │ Start             ↑ WakeUp
//	goroutine 2              └─runnable─┬─running┘
//
// A goroutine's time is cut into [Segment]s, in each of which its innermost call and its
// state stay the same. An [Edge] joins a [Point] on one goroutine to a later one on another.
// Each segment is part of one task (see [TaskID]), which says why the goroutine was doing it.
//
// # Reading
//
// A graph is never whole in memory. It is built while the logs are read, and it is read in two directions:
//
//   - Forwards, a [Visitor] is told of edges and of the ends of tasks, in time order through
//     all logs. That is how causes are passed on to effects, as package requests does.
//   - Backwards, from any point that the visitor has reached, [Graph.Find], Segment.Previous,
//     [Graph.Waker] and [Graph.LinkOf] lead to what came before. Package critical does that.
//
// The visitor says how far back it may still look. What is older is dropped, and what memory
// cannot hold of the rest goes to a temporary file.
//
// # Building
//
//	logs ─ builder (one for each log) ─┬─ segments
//	                                   └─ agenda ─ matcher ─ edges
//
// A log yields each goroutine's events in order, but different goroutines only roughly so.
// A builder therefore writes segments at once, and puts whatever involves another goroutine
// on the agenda, which passes it to the matcher once all logs have been read that far.
//
// # Edges
//
//  1. An edge leaves its process only from a write to a read (see streams.go), or from a Send that has no Receive in its own.
//  2. A wake-up is as the hooks recorded it, and so is a start if they recorded it.
//  3. Otherwise a start is inferred. It ends at the goroutine's first event, and begins on its
//     parent at the latest time that the go statement is known to be possible; see
//     Options.Creators. A goroutine that may be older than what was read has no start.
//  4. A Receive takes the oldest Send with its key that no other Receive has taken, and
//     that is not later than itself. Between equal times, the goroutine with the lower id goes first.
//  5. No Send is paired across a gap in its log, where it may have been received unseen,
//     nor while more than [MaxQueued] wait.
//  6. Filters change no edge: a hidden Send is still taken.
//  7. In a log with places, a value from a channel is a handoff if it is taken where goroutines get their work; see jobs.go.
//  8. A wait that a timer or a deadline ended has no waker. A wait for a lock leads to each holder in turn; see locks.go.
package graph
