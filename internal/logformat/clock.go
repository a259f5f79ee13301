package logformat

// TagClock is a record of Marks, in no order. It changes in place, and a Mark of zeros is unused.
const TagClock Tag = 'C' | 'L'<<8 | 'C'<<16 | 'K'<<24

// A Mark is a reading of both clocks between Status.First and Status.Last. From
// one reading to the next, a tick has one length.
type Mark struct {
	Reading
	// Jump is how many nanoseconds the counter gained on the monotonic clock since
	// the mark before, where that is too much to be drift. It is negative if the
	// counter stopped or was reset; the recorder has then made up the loss.
	Jump  int64
	Check uint64
}

// Sum is the value of Check in an intact Mark.
func (m *Mark) Sum() uint64 { return mix(m.Ticks, uint64(m.Nanos), uint64(m.Jump)) }
