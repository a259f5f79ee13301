package logs

import (
	"strings"
	"testing"
	"time"

	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
)

func TestDifferentProgramsAreNoRepetitions(t *testing.T) {
	// Each word is a process: its program, and then its run id, if it has one.
	for started, want := range map[string]string{
		"a a a":       "a a a",
		"s c":         "sc",
		"s1 c2 s3 c4": "sc sc",
		"s c c c":     "sccc",
		"a1 b1 b2 a2": "ab ba",
	} {
		var all []trace.Log
		for i, word := range strings.Fields(started) {
			log := tracetest.NewLog(i + 1)
			log.Info.Args, log.Info.Run, log.Info.Start = []string{"/bin/" + word[:1]}, word[1:], time.Unix(int64(i), 0)
			all = append(all, log)
		}
		got := ""
		for _, run := range Join(all...).Runs() {
			for _, log := range run.All() {
				got += log.Process().Program()
			}
			got += " "
		}
		if got != want+" " {
			t.Errorf("%s: got %q, want %q", started, got, want)
		}
	}
}
