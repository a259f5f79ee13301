package logformat

// Slow is the field of a descriptor that holds the selector option slow, in nanoseconds.
const Slow = "slow"

// KeepsSlow is a flag of a Status, beside Flight. Such a recording spares the
// chunks that overlap its slowest calls, so a lane's serial numbers may have gaps anywhere.
const KeepsSlow Flags = 1 << 25

// TagSlow is a record that holds a SlowCalls. It changes in place.
const TagSlow Tag = 'S' | 'L'<<8 | 'O'<<16 | 'W'<<24

// SlowCalls says what has become of the calls that ended and were slow.
type SlowCalls struct {
	All     uint64
	Dropped Losses // these gave way to slower ones
	TooLong Losses // these outlasted the room that the log had for them

	Chunks uint64 // how many stored chunks the log holds
	Check  uint64
}

// Losses are slow calls that the log no longer promises to hold whole.
type Losses struct {
	Calls   uint64
	Longest uint64 // in ticks
}

// Add counts more, of which the longest took that many ticks.
func (l *Losses) Add(calls, ticks uint64) { l.Calls, l.Longest = l.Calls+calls, max(l.Longest, ticks) }

// Sum is the value of Check in an intact SlowCalls.
func (s *SlowCalls) Sum() uint64 {
	return mix(s.All, s.Dropped.Calls, s.Dropped.Longest, s.TooLong.Calls, s.TooLong.Longest, s.Chunks)
}
