package advise

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"go.starlark.net/starlark"

	"github.com/instrument/instrument/internal/lists"
)

// The limits on one rule. Past any of them it is stopped, with an error.
const (
	// MaxOperations is how many operations of the interpreter a rule may take, beyond
	// a thousand for each function, caller, line and goroutine in the logs.
	MaxOperations = 20_000_000
	MaxTime       = 30 * time.Second
	MaxMemory     = 1 << 30 // bytes
	MaxAdvice     = 1000    // and as many lines of print
)

const (
	operationsPerRow = 1000
	rulePrefix       = "rule_"
)

// An interpreter runs rules over datasets.
type interpreter struct {
	datasets []*dataset
	unnamed  string // see Options.Unnamed
	result   *Result
	pieces   []piece
	reading  atomic.Bool // a log is being read for the rule, which does not count against its limits

	// Of the rule that is running.
	rule    string
	advice  []piece
	printed int
	inquiry inquiry
}

func (e *interpreter) runSource(ctx context.Context, source Source) {
	names := e.predeclared()
	program, mistakes := compile(source, names)
	e.result.Errors = append(e.result.Errors, mistakes...)
	if program == nil {
		return
	}
	var globals starlark.StringDict
	sound := e.guard(ctx, "", source.Name+":1:1", func(thread *starlark.Thread) (err error) {
		globals, err = program.Init(thread, names)
		return err
	})
	globals.Freeze()
	found := false
	for _, name := range slices.Sorted(maps.Keys(globals)) {
		function, ok := globals[name].(*starlark.Function)
		if !ok || !strings.HasPrefix(name, rulePrefix) {
			continue
		}
		found = true
		if e.guard(ctx, name, function.Position().String(), func(thread *starlark.Thread) error {
			_, err := starlark.Call(thread, function, starlark.Tuple{e.runValue()}, nil)
			return err
		}) {
			e.result.Rules++
			if reason := e.inquiry.obstacle(); reason != "" && len(e.advice) == 0 {
				e.result.Skipped = append(e.result.Skipped, Skipped{e.rule, reason})
			}
		}
	}
	if !found && sound && len(mistakes) == 0 {
		e.warn(source.Name + ":1:1: the file has no rules: a rule is a function such as def rule_slow(run)")
	}
}

// guard runs a rule, or a file's top level, within the limits, and reports whether it ended well.
func (e *interpreter) guard(ctx context.Context, rule, position string, body func(*starlark.Thread) error) bool {
	e.rule, e.advice, e.printed, e.inquiry = strings.TrimPrefix(rule, rulePrefix), nil, 0, inquiry{}
	thread := &starlark.Thread{
		Print: e.print,
		Load: func(*starlark.Thread, string) (starlark.StringDict, error) {
			return nil, errors.New("rules cannot read other files")
		},
		OnMaxSteps: func(t *starlark.Thread) {
			// The rule may have asked for more rows since it began.
			if operations := e.operations(); operations > t.ExecutionSteps() {
				t.SetMaxExecutionSteps(operations)
			} else {
				t.Cancel(fmt.Sprintf("stopped after %d operations: does it loop forever?", operations))
			}
		},
	}
	thread.SetMaxExecutionSteps(e.operations())
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go e.watch(ctx, thread, heapSize())
	if err := body(thread); err != nil {
		e.result.Errors = append(e.result.Errors, describe(err, rule, position))
		runtime.GC() // or the next rule's allowance would grow with what this one left
		return false
	}
	e.pieces = append(e.pieces, e.advice...)
	return true
}

func (e *interpreter) operations() uint64 {
	operations := uint64(MaxOperations)
	for _, d := range e.datasets {
		operations += operationsPerRow * uint64(len(d.report.Functions)+len(d.report.Edges)+len(d.report.Lines)+len(d.report.Open)+d.goroutines.count)
	}
	return operations
}

// watch stops a thread whose few operations each take much time or memory.
func (e *interpreter) watch(ctx context.Context, thread *starlark.Thread, heapAtStart uint64) {
	ticker, began := time.NewTicker(5*time.Millisecond), time.Now()
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			thread.Cancel("interrupted")
			return
		case <-ticker.C:
		}
		switch {
		case e.reading.Load():
			began, heapAtStart = time.Now(), max(heapAtStart, heapSize())
		case time.Since(began) > MaxTime:
			thread.Cancel(fmt.Sprintf("stopped after %v: does it loop forever?", MaxTime))
		case heapSize() > 2*heapAtStart+MaxMemory: // the collector lets garbage grow to the size of what was there
			thread.Cancel(fmt.Sprintf("stopped for using more than %d MB of memory", MaxMemory>>20))
		}
	}
}

func heapSize() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// describe puts an error at the innermost line of the rule's own code.
func describe(err error, rule, position string) string {
	if failure, ok := errors.AsType[*starlark.EvalError](err); ok {
		for _, frame := range failure.CallStack {
			if frame.Pos.Line > 0 {
				position = frame.Pos.String()
			}
		}
	}
	if rule != "" {
		position += ": " + rule
	}
	return position + ": " + strings.TrimPrefix(err.Error(), "Starlark computation cancelled: ")
}

// callSite returns where the running built-in function was called.
func callSite(thread *starlark.Thread) string { return thread.CallFrame(1).Pos.String() }

func (e *interpreter) print(thread *starlark.Thread, text string) {
	if e.printed++; e.printed <= MaxAdvice {
		e.result.Printed = append(e.result.Printed, callSite(thread)+": "+text)
	} else if e.printed == MaxAdvice+1 {
		e.warn(fmt.Sprintf("%s: only the first %d lines of print are shown", callSite(thread), MaxAdvice))
	}
}

func (e *interpreter) warn(line string) {
	e.result.Warnings = lists.AddOnce(e.result.Warnings, line, MaxAdvice)
}
