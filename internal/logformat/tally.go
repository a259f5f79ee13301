package logformat

// A Tally is the payload of a TagTally record, if that is long enough.
type Tally struct {
	Sums
	// Latest is, for each series, one more than the duration of a call that is in its sums but not yet in a Row; or 0.
	Latest [SeriesCount]int64
}
