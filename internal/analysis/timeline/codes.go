package timeline

import (
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
)

// A call's flags are its outcome, whether it was resumed, and whether only its start and end are known.
const (
	outcomeMask  = 7
	resumedFlag  = 8
	outlinedFlag = 16
)

// codes tells the script what the numbers in the packed columns mean.
func codes() map[string]int {
	return map[string]int{
		"message": int(model.Message), "send": int(model.Send), "receive": int(model.Receive),
		"partialTrack": int(partialTrack), "sharedTrack": int(sharedTrack),
		"outcomeMask": outcomeMask, "resumed": resumedFlag, "outlined": outlinedFlag,
		"running": int(model.Running), "allocs": int(allocsKey), "bytes": int(bytesKey),
		"panicked": int(model.Panicked), "goexited": int(model.Goexited), "unfinished": int(model.Unfinished), "cut": int(model.Cut),
	}
}

func stateNames() (names []string) {
	for state := range trace.Unknown + 1 {
		names = append(names, state.String())
	}
	return names
}
