package need

import (
	"runtime"
	"testing"
)

// An ending notes how a test would have ended.
type ending struct {
	testing.TB
	how chan string
}

func (e ending) Fatalf(string, ...any) { e.how <- "failed"; runtime.Goexit() }
func (e ending) Skip(...any)           { e.how <- "skipped"; runtime.Goexit() }

func TestAMissingProgramFailsOnlyInCI(t *testing.T) {
	for _, c := range [][3]string{{"true", "go", "ran"}, {"true", "no-such-program", "failed"}, {"", "no-such-program", "skipped"}} {
		t.Setenv("CI", c[0])
		e := ending{t, make(chan string)}
		go func() {
			Program(e, c[1])
			e.how <- "ran"
		}()
		if got := <-e.how; got != c[2] {
			t.Errorf("CI=%s, needing %s: the test %s, want %s", c[0], c[1], got, c[2])
		}
	}
}
