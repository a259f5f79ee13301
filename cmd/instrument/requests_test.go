package main

import (
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/instrument/instrument/internal/analysis/model"
)

func timeIn(sum *model.PathSum, name, state string) (spent time.Duration) {
	for _, step := range sum.Steps {
		if step.Name == name && step.State == state {
			spent += time.Duration(step.Time)
		}
	}
	return spent
}

func textReport(t *testing.T, args ...string) string {
	t.Helper()
	return string(outputOf(t, exec.Command("instrument", append([]string{"report"}, args...)...)))
}

func expectLines(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
			t.Errorf("nothing matches %s in:\n%s", pattern, text)
		}
	}
}

// A sleep lasts at least as long as was asked, however busy the machine, so only lower bounds are checked.
func TestRequestsAreFollowedAcrossGoroutines(t *testing.T) {
	t.Parallel()
	const delay = 19 * time.Millisecond
	logs, program := t.TempDir(), buildSample(t, "requests", "-select", "requests.sel")
	outputOf(t, recorded(logs, program))

	behindHTTP := "net/http.(*persistConn).readLoop network"
	if runtime.GOOS == "linux" { // where a process that calls itself is followed through the socket
		behindHTTP = "net/http.(*conn).serve sleep"
	}
	for root, steps := range map[string][]string{
		"viaChannel":   {"main.slowSender sleep"},
		"viaLock":      {"main.slowHolder sleep", "main.slowHeir sleep"},
		"viaWaitGroup": {"main.slowMember sleep"},
		"viaErrgroup":  {"main.slowMember sleep"},
		"viaTimer":     {"main.ring sleep"},
		"viaPull":      {"main.slowYielder sleep"},
		"viaHTTP":      {behindHTTP},
		"viaQueue":     {"main.(*queue).pop queued", "main.slowJob sleep"},
	} {
		t.Run(root, func(t *testing.T) {
			report := jsonReport(t, "-view", "path", "-root", root, "-slowest", "1", logs)
			path := report.Path
			for _, step := range steps {
				if name, state, _ := strings.Cut(step, " "); timeIn(&path.PathSum, name, state) < delay {
					t.Errorf("too little %s in %+v", step, path.Steps)
				}
			}
			var sum, listed int64
			for _, step := range path.Steps {
				if sum += step.Time; step.State == "unknown" {
					t.Errorf("the log is whole, but the path has %+v", step)
				}
			}
			for _, piece := range path.Slowest[0].Steps {
				listed += piece.Time
			}
			call := report.Functions[slices.IndexFunc(report.Functions, func(f model.Function) bool { return f.Name == "main."+root })]
			if path.Calls != 1 || sum != path.Total || listed != sum || sum != call.Total.Value {
				t.Errorf("%d calls take %d, their steps %d, the listed steps %d, and the function %d", path.Calls, path.Total, sum, listed, call.Total.Value)
			}
		})
	}

	t.Run("deadline", func(t *testing.T) {
		expectLines(t, textReport(t, "-view", "path", "-root", "viaDeadline", logs),
			`channel, timed out +main\.viaDeadline +own +jobs\.go:\d+$`, `the other side was main\.slowBackend asleep at jobs\.go:\d+\.$`)
	})

	t.Run("client's timeout", func(t *testing.T) {
		if runtime.GOOS != "linux" {
			t.Skip("sockets are followed only on Linux")
		}
		logs := t.TempDir()
		outputOf(t, recorded(logs, program, "-time-out"))
		expectLines(t, textReport(t, "-view", "path", "-root", "viaClientTimeout", logs), `channel, timed out, 127\.0\.0\.1:\d+ +main\.viaClientTimeout +own`)
		var waits int64
		for _, step := range jsonReport(t, "-view", "path", "-root", "viaClientTimeout", logs).Path.Steps {
			for _, other := range step.OtherSide {
				if waits += other.Calls; other.Name != "main.slowBackend" || other.State != "sleep" {
					t.Errorf("the other side was %+v", other)
				}
			}
		}
		if waits != 2 {
			t.Errorf("the other side of %d waits is known, want 2", waits)
		}
	})

	t.Run("jobs", func(t *testing.T) {
		text := textReport(t, "-view", "transactions", "-root", "viaLazyWorker", "-slowest", "3", logs)
		for _, tree := range strings.Split(text, "\nslowest ")[1:] {
			if n := len(regexp.MustCompile(`main\.slowLazyJob.*sent by goroutine 1\b`).FindAllString(tree, -1)); n != 1 {
				t.Errorf("a request has %d jobs:\n%s", n, tree)
			}
		}
		expectLines(t, text, `^slowest 3`)
	})

	t.Run("handed on", func(t *testing.T) {
		later := jsonReport(t, "-view", "path", "-root", "handOn", logs).Path.HandedOn
		if later == nil || timeIn(later, "main.(*queue).pop", "queued") < delay || timeIn(later, "main.slowJob", "sleep") < delay {
			t.Errorf("got %+v", later)
		}
		expectLines(t, textReport(t, "-root", "handOn", "-slowest", "1", logs), `sent by goroutine 1\b`, `main\.slowJob$`)
	})

	t.Run("bands and groups", func(t *testing.T) {
		path := jsonReport(t, "-root", "route", "-band", "p99", "-by", "message", logs).Path
		if path.Calls != 2 || path.AllCalls != 200 || len(path.Groups) != 2 {
			t.Fatalf("got %+v", path)
		}
		orders := path.Groups[slices.IndexFunc(path.Groups, func(g model.CriticalPath) bool { return g.Message == "POST /order" })]
		if orders.Calls != 1 || timeIn(&orders.PathSum, "main.slowStall", "sleep") < 10*delay {
			t.Errorf("got %+v", orders)
		}
		expectLines(t, textReport(t, "-view", "transactions", "-root", "route", "-band", "p99", logs), `^ +99-100% +2 `, `sleep +main\.slowStall +main\.go:\d+$`)
		expectLines(t, textReport(t, "-view", "transactions", "-root", "slowH*", logs), `^transactions: calls of main\.slowHeir, main\.slowHolder$`)
	})

	t.Run("callers", func(t *testing.T) {
		expectLines(t, textReport(t, "-view", "callers", "-root", "push", logs), `^ +1 .* main\.viaQueue$`, `^ +1 .* main\.handOn$`, `allocs +bytes +caller$`)
		expectLines(t, textReport(t, "-view", "callers", "-root", "viaQueue", logs), `^ +1 .* main\.\(\*queue\)\.push$`, `\(its own code\)$`)
	})

	t.Run("names", func(t *testing.T) {
		// With all functions there are more sections than are shown, and which are left out depends on the clock.
		text := textReport(t, "-view", "calls,functions", "-root", "main.quick", logs)
		for runs, asker := range map[string]string{
			"resize": "images", "mail": "letters", "shrink": "thumbnails", "wake": "alarms", `safely\.func1 with main\.bill`: "invoices", "publish": "reports", "plain.func1": "plain",
			"batches.func1": "batches",
		} {
			expectLines(t, text, `^== 5 goroutines like goroutine \d+ \(main\.`+runs+`\), started in main\.`+asker+` \(pools\.go:\d+\)$`)
		}
		// Goldens from before goroutines had such names must still match.
		expectLines(t, textReport(t, "-stable", logs), `^== goroutine started by sync\.\(\*WaitGroup\)\.Go \(\d+ alike\)$`, `^== goroutine started by time\.goFunc`)
	})
}

func TestPathNamesTheQueryThatHeldTheConnection(t *testing.T) {
	t.Parallel()
	logs := t.TempDir()
	outputOf(t, recorded(logs, buildSample(t, "pool", "-select", "pool.sel")))
	path := jsonReport(t, "-view", "path", "-root", "lookUpPrice", logs).Path
	if path.Calls != 100 || timeIn(&path.PathSum, "main.(*shop).sumUpSales", "sleep") == 0 {
		t.Errorf("got %+v", path)
	}
	expectLines(t, textReport(t, "-view", "path", "-root", "lookUpPrice", logs), `^main\.\(\*shop\)\.lookUpPrice: the 100 calls took .* on average, and \d+% of that was `)
}
