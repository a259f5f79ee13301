// Package calls pairs the entries in logs with their exits, takes the probes'
// cost out, and applies filters. An [Input] is what the logs hold, a [Query]
// says what is wanted of it, and the two make a [Selection], whose Scan passes
// the resulting events to collectors. Package engine lists the invariants.
package calls
