package logformat

// Version follows Magic in the header.
const Version = 2

// Known reports whether a log of this format may hold records with the tag.
func Known(tag Tag) bool {
	switch tag {
	case TagSlow, TagClock, TagExit, TagActivity, TagPulse, TagUsage, TagTest:
		return true
	case TagControl, TagCatalog, TagSnapshot, TagLevel:
		return true
	case TagRound, TagRoundTotals, TagSpans, TagSkip:
		return true
	default:
		return tag.Known()
	}
}
