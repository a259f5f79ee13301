package logformat

// The versions of the format, one of which follows Magic in the header. Each adds to the one before.
const (
	Version1 = 1
	Version2 = 2
	Version3 = 3

	Version = Version3 // what the recorder writes
)

// Known reports whether a log of this format may hold records with the tag.
func Known(tag Tag) bool {
	switch tag {
	case TagSlow, TagClock, TagExit, TagActivity, TagPulse, TagUsage, TagTest:
		return true
	case TagControl, TagCatalog, TagSnapshot, TagLevel:
		return true
	case TagRound, TagRoundTotals, TagSpans, TagSkip:
		return true
	case TagVitals, TagHome, TagStackSums, TagCensus, TagLeftLocks, TagQuota, TagPeer:
		return true
	default:
		return tag.Known()
	}
}
