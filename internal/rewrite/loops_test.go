package rewrite_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/rewrite"
)

const iterators = `package store

import "time"

const Step = 10 * time.Millisecond

var Names = []string{"a", "b"}

func Rows(yield func(int) bool) {
	defer time.Sleep(Step)
	for i := range 3 {
		if !yield(i) {
			return
		}
	}
}

func Doubled(yield func(int) bool) {
	for i := range Rows {
		time.Sleep(Step)
		if !yield(2 * i) {
			break
		}
	}
}
`

// Each function sleeps for as many steps as its name says. Rows sleeps for one a call, and Doubled for one a row.
const consumers = `package main

import (
	"time"

	"example.com/m/store"
)

func leaf1() { time.Sleep(store.Step) }

func plain3() {
	for range store.Rows { time.Sleep(store.Step) }
	for range store.Names { print("n") }
}

func jumps3() {
	for i := range store.Rows {
		time.Sleep(store.Step)
		switch i {
		case 0:
			continue
		case 1:
			break
		default:
			goto done
		}
		leaf1()
	}
done:
}

func nested4() (n int) {
outer:
	for i := range store.Rows {
		time.Sleep(store.Step)
		for range store.Rows {
			time.Sleep(store.Step)
			defer func() { n++ }()
			if i == 0 {
				continue outer
			}
			return 10
		}
	}
	return 0
}

func adapted3() {
	for i := range store.Doubled {
		time.Sleep(store.Step)
		print(i)
	}
}

func slowly() int { time.Sleep(store.Step); return 7 }

func returns1() int {
	for range store.Rows {
		return slowly()
	}
	return 0
}

func panics1() {
	defer func() { print(recover().(string)) }()
	for range store.Rows {
		time.Sleep(store.Step)
		panic("p")
	}
}

func main() {
	plain3()
	jumps3()
	print(nested4())
	adapted3()
	print(returns1())
	panics1()
}
`

// A sleep is never short, and self times add up to the whole. So on a machine however busy each
// function has at least its own sleeps, which it would not if the iterator were billed for them.
func TestALoopBodyIsBilledToItsOwnFunction(t *testing.T) {
	t.Parallel()
	dir := module(t, "main.go", consumers, "store/store.go", iterators)
	program := build(t, dir, selection("*\n!slowly\n"))
	const rows, doubled = "example.com/m/store.Rows", "example.com/m/store.Doubled"
	// After a return with a call, or a panic, the iterator's clean-up counts as the body's.
	steps := map[string]int64{
		"main.plain3": 3, "main.jumps3": 3, "main.leaf1": 1, "main.nested4": 4, "main.adapted3": 3, "main.returns1": 1, "main.panics1": 1,
		"main.main": 0, rows: 6, doubled: 3,
	}
	wantCalls := map[string]int64{}
	for name := range steps {
		wantCalls[name] = 1
	}
	wantCalls[rows] = 8
	for _, mode := range []string{"trace", "time", "count"} {
		prefix := filepath.Join(t.TempDir(), "p")
		got := run(t, dir, []string{"INSTRUMENT_LOG=" + prefix, "INSTRUMENT_MODE=" + mode}, program)
		if got.stderr != "nn120247p" || got.status != 0 {
			t.Fatalf("%s mode: status %d, and it printed %q", mode, got.status, got.stderr)
		}
		logs, err := logs.Open(fmt.Sprintf("%s_%d.log", prefix, got.pid))
		check(t, err)
		t.Cleanup(func() { logs.Close() })
		analysis, err := engine.New(logs, views.Options{})
		check(t, err)
		report, err := analysis.Report(t.Context(), 0)
		check(t, err)
		calls := map[string]int64{}
		var sum, whole int64
		for _, f := range report.Functions {
			calls[f.Name], sum = f.Calls.Value, sum+f.Self.Value
			if f.Name == "main.main" {
				whole = f.Total.Value
			}
			if least := steps[f.Name] * int64(9900*time.Microsecond); mode != "count" && (f.Self.Value < least || f.Total.Value < f.Self.Value-1000) {
				t.Errorf("%s mode: %s has self %d and total %d; want at least %d", mode, f.Name, f.Self.Value, f.Total.Value, least)
			}
			if f.Partial != 0 || f.Unfinished.Value != 0 {
				t.Errorf("%s mode: %s has calls that did not end", mode, f.Name)
			}
		}
		if !maps.Equal(calls, wantCalls) || report.Processes[0].Calls != 17 || report.Processes[0].Damaged {
			t.Errorf("%s mode: the calls are %v in %+v", mode, calls, report.Processes[0])
		}
		if max(sum-whole, whole-sum) > 1000 {
			t.Errorf("%s mode: self times add up to %d of %d", mode, sum, whole)
		}
	}
}

func TestLoopsOverKnownTypesAreLeftAlone(t *testing.T) {
	t.Parallel()
	dir := module(t, "main.go", `package main

import "os"

type list []*os.File

func main() {
	var files list
	for range files { print() }
	for range map[string]os.File{} { print() }
	for range len(files) { print() }
	for range func(func() bool) {} { print() }
}
`)
	text, _, err := plan(t, rewrite.Config{Dir: dir, Verb: rewrite.Build}, selection("main\n")).Show("main.go")
	check(t, err)
	if strings.Count(string(text), "EnterBody") != 1 {
		t.Errorf("only the last loop should be marked:\n%s", text)
	}
}
