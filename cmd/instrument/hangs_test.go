//go:build linux

package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/views"
)

// commentAt returns the comment at the end of a line of testdata/hangs/main.go.
func commentAt(t *testing.T, at model.Place) string {
	t.Helper()
	text, err := os.ReadFile("../../testdata/hangs/main.go")
	if err != nil || !strings.HasSuffix(at.File, "main.go") {
		t.Fatal(err, at)
	}
	_, comment, _ := strings.Cut(strings.Split(string(text), "\n")[at.Line-1], "// ")
	return strings.TrimSpace(comment)
}

func hangsIn(t *testing.T, r *recording) (found []string) {
	t.Helper()
	for _, h := range r.report(views.Options{}).Hangs {
		found = append(found, fmt.Sprintf("%s: %s, proven %v, %d+%d", commentAt(t, h.Cause), h.Kind, h.Proven, h.Goroutines, h.Affected()-h.Goroutines))
	}
	slices.Sort(found)
	return found
}

// awaitHangs reads the log of a live process until it has these hangs and no others, since some take a second to count.
func awaitHangs(t *testing.T, r *recording, want []string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(200 * time.Millisecond) {
		if got := hangsIn(t, r); slices.Equal(got, want) {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("got %q\nwant %q", got, want)
		}
	}
}

func TestHangs(t *testing.T) {
	t.Parallel()
	binary := buildWithProbes(t, "hangs", nil)
	all := []string{
		"first of two: deadlock, proven true, 2+5",
		"forgotten read: deadlock, proven true, 2+0",
		"late result: leak, proven false, 20+0",
		"left by a return: abandoned, proven false, 1+0",
		"left by an end: abandoned, proven true, 1+0",
		"lost slot: abandoned, proven false, 1+0",
		"never signalled: deadlock, proven false, 2+0",
		"outer Do: deadlock, proven true, 1+0",
		"second read: deadlock, proven true, 2+0",
		"send under a lock: deadlock, proven false, 2+0",
		"stranded: leak, proven false, 1+1",
	}
	// Without events, a channel has no holders and a lock's holder no past.
	withoutEvents := slices.DeleteFunc(slices.Clone(all), func(hang string) bool {
		return strings.HasPrefix(hang, "lost slot") || strings.HasPrefix(hang, "never signalled") || strings.HasPrefix(hang, "stranded")
	})
	for mode, want := range map[string][]string{"trace": all, "time": withoutEvents} {
		t.Run("live, then killed, in "+mode+" mode", func(t *testing.T) {
			t.Parallel()
			r := prepareRecording(t, "INSTRUMENT_MODE="+mode, "LINGER=5m", binary, "all")
			r.Stdout = nil
			out, err := r.StdoutPipe()
			if err != nil || r.Start() != nil {
				t.Fatal("it did not start", err)
			}
			bufio.NewScanner(out).Scan()
			awaitHangs(t, r, want)
			time.Sleep(1500 * time.Millisecond) // a killed log ends at its last sign of life
			_, _ = r.Process.Kill(), r.Wait()
			if got := hangsIn(t, r); !slices.Equal(got, want) {
				t.Errorf("got %q\nwant %q", got, want)
			}
		})
	}
	for _, scene := range []string{"healthy", "backlog", "deadlines", "wide", "busy", "reused"} {
		t.Run(scene, func(t *testing.T) {
			t.Parallel()
			if got := hangsIn(t, record(t, "LINGER=1200ms", binary, scene)); got != nil {
				t.Errorf("false alarms: %q", got)
			}
		})
	}
	t.Run("more than the log lists", func(t *testing.T) {
		t.Parallel()
		r := record(t, "LINGER=1200ms", binary, "unlisted")
		text := string(outputOf(t, exec.Command("instrument", "report", "-view", "open", r.folder)))
		want := []string{"beside a seventh lock: deadlock, proven false, 2+0", "wide leak: leak, proven false, 12+0"}
		if got := hangsIn(t, r); !slices.Equal(got, want) || !strings.Contains(text, "only six locks") || !strings.Contains(text, "only four channels") {
			t.Errorf("got %q, and:\n%s", got, text)
		}
	})
	t.Run("all asleep", func(t *testing.T) {
		r := prepareRecording(t, binary, "asleep")
		if err := r.Run(); err == nil {
			t.Fatal("it ended well")
		}
		summary := string(outputOf(t, exec.Command("instrument", "report", "-view", "summary", r.folder)))
		if got := hangsIn(t, r); !slices.Equal(got, []string{"asleep: leak, proven true, 1+0"}) || !strings.Contains(summary, "Hang: goroutine 1 waits on a WaitGroup") {
			t.Errorf("got %q, and:\n%s", got, summary)
		}
	})
	t.Run("a test that times out", func(t *testing.T) {
		t.Parallel()
		test := exec.Command("instrument", "test", ".", "-timeout", "900ms")
		test.Dir = filepath.Join(t.TempDir(), "late")
		// No selected function is called, and the goroutine at fault is not the test's own.
		writeFolder(t, test.Dir, map[string]string{"go.mod": "module late\ngo 1.22\n", "late.go": "package late\nfunc Unused() { for {} }\n", "late_test.go": `package late
import "testing"
func TestLate(t *testing.T) {
	done := make(chan bool)
	go func() { make(chan int) <- 1; close(done) }()
	<-done
}`})
		if out, _ := test.CombinedOutput(); !strings.Contains(string(out), "Hang: ") || !strings.Contains(string(out), "(late_test.go:6)") {
			t.Errorf("got:\n%s", out)
		}
	})
	t.Run("the holder is blamed", func(t *testing.T) {
		locks := record(t, binary, "contended").report(views.Options{Views: []string{"locks"}}).Locks
		if len(locks) == 0 || locks[0].Kind != "rwmutex" || len(locks[0].Waiters) < 2 {
			t.Fatalf("got %+v", locks)
		}
		if h := locks[0].Holders[0]; commentAt(t, h.At) != "slow reader" || h.Holds < 3 || h.Caused > locks[0].Waited || h.Caused < locks[0].Waited/2 ||
			commentAt(t, h.Meanwhile[0].At) != "slow read" || h.Meanwhile[0].State != "sleep" {
			t.Errorf("got %+v", locks[0])
		}
	})
	t.Run("a naive model", func(t *testing.T) { checkAgainstNaiveLocks(t, binary) })
}
