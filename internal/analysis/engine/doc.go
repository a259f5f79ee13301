// Package engine runs the analyzer. Data flows one way, through these packages:
//
//	logs ─ calls ─┬─ totals ────────────────────────────────┬─ summary ─ views ─ renderers
//	              └─ graph ─ requests ─ critical ─ latency ─┘
//
// All of them use the types of package model. This one turns options and a
// [Request] into a query and the parts of one pass.
//
// # Invariants
//
//  1. Readers yield a well-formed stream, however damaged the log: on each
//     goroutine time never decreases, and every entry has one exit. So the
//     pairer checks nothing, and no collector has to repair anything.
//  2. One pairer makes every calls.Event. So no two views or formats can disagree
//     about a call.
//  3. A call's duration is its self time plus its children's durations, after
//     compensation too. So self times add up to the traced time.
//  4. No filter changes the duration or self time of a call: events are timed
//     before they are sifted. So a hidden callee is never billed to its caller.
//  5. A goroutine's events all go to one shard, in order, and what shards
//     collect is merged by rules that ignore their order. So figures do not
//     depend on the number of cores.
//  6. An Analysis, an Input and a Selection never change. A pass that wants
//     other calls makes a Query of its own. So passes may overlap, and none
//     inherits an option by accident.
//  7. Collectors know nothing of views or layouts. A plan bounds what is kept of
//     single calls and goroutines, never what is counted. So a display cap
//     cannot change a total.
//  8. A goroutine's stack is dropped when it leaves its outermost call, and its
//     totals are soon merged, folded or spooled. So memory follows the
//     goroutines that are inside a call at once, and what is to be shown.
//  9. A figure that was not measured is absent, not 0. So a log in count mode
//     cannot pass for a fast program.
//
// # Words
//
// A reader yields raw events; a calls.Event is one with its place in the
// stack and its times; a stamp is a kept event as the public Walk shows it. A
// site is a function or a scope. A run is the processes of one command. A pass is
// one reading of the logs, and a shard is the goroutines of one log that one core takes.
package engine
