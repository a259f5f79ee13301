package timeline

import "github.com/instrument/instrument/analyze"

// A call's flags are its outcome, and whether it was resumed.
const (
	outcomeMask = 7
	resumedFlag = 8
)

// codes tells the script what the numbers in the packed columns mean.
func codes() map[string]int {
	return map[string]int{
		"message": int(analyze.Message), "send": int(analyze.Send), "receive": int(analyze.Receive),
		"partialLane": int(partialLane), "sharedLane": int(sharedLane),
		"outcomeMask": outcomeMask, "resumed": resumedFlag,
		"panicked": int(analyze.Panicked), "goexited": int(analyze.Goexited), "unfinished": int(analyze.Unfinished), "cut": int(analyze.Cut),
	}
}
