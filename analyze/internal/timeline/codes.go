package timeline

import "github.com/instrument/instrument/analyze/internal/model"

// A call's flags are its outcome, and whether it was resumed.
const (
	outcomeMask = 7
	resumedFlag = 8
)

// codes tells the script what the numbers in the packed columns mean.
func codes() map[string]int {
	return map[string]int{
		"message": int(model.Message), "send": int(model.Send), "receive": int(model.Receive),
		"partialLane": int(partialLane), "sharedLane": int(sharedLane),
		"outcomeMask": outcomeMask, "resumed": resumedFlag,
		"panicked": int(model.Panicked), "goexited": int(model.Goexited), "unfinished": int(model.Unfinished), "cut": int(model.Cut),
	}
}
