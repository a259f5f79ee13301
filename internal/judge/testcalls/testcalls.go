// Package testcalls says what each test called, on its own goroutine and on all
// that descend from it, as text that is the same in every run of a deterministic test.
package testcalls

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/trace"
)

// A Test is one execution of a top-level test.
type Test struct {
	Package string // its import path
	Name    string

	parts map[string]*part // the test itself and its subtests, by name
	// filtered says that a flag may have kept some subtests from starting, and
	// short that the test may have done nothing for that reason.
	filtered, short bool
}

// A part is a test or a subtest, without its subtests.
type part struct {
	test    *Test
	skipped bool
	trees   map[string]*node // by who started their goroutines; "" for the test's own
}

// Read returns the tests that the go command ran, as often as it ran them. The logs must be of
// trace mode. It fails if calls may be missing, since a golden without them would pass whatever they were.
func Read(ctx context.Context, logs *logs.Set, progress func(share float64)) (tests []*Test, err error) {
	// Each log is read alone, so that its functions have the same names whichever other packages were tested.
	for _, log := range logs.Each() {
		p := log.All()[0].Process()
		// The go command always gives this flag, and a test that starts its own binary does not.
		if !slices.Contains(p.Args, "-test.paniconexit0") {
			continue
		}
		analysis, err := engine.New(log, views.Options{Stable: true, Progress: progress})
		if err != nil {
			return nil, err
		} else if !p.Ended {
			return nil, fmt.Errorf("%s: the tests of %s did not end in good order, so calls may be missing", p.Path, p.Testing.Package)
		}
		f := &family{parents: map[uint64]uint64{}, parts: map[uint64]*part{}, stacks: map[uint64][]*node{}}
		if err := f.readParents(ctx, log.All()[0]); err != nil {
			return nil, err
		}
		tests = append(tests, f.readTests(p)...)
		if err := analysis.Walk(ctx, func(s *model.Stamp) error { f.add(s); return nil }); err != nil {
			return nil, err
		}
		if f.orphans > 0 && !p.Hooked {
			return nil, fmt.Errorf("%s: %d of the goroutines that made calls cannot be traced to a test without hooks in the Go runtime, so no golden can hold those calls; record with hooks, or leave their functions out of the selector",
				p.Testing.Package, f.orphans)
		}
	}
	return tests, nil
}

// A family is the goroutines of one process.
type family struct {
	parents map[uint64]uint64
	parts   map[uint64]*part   // of the goroutines that run tests
	stacks  map[uint64][]*node // of those that belong to one: the root of a tree, then the open calls
	orphans int                // goroutines whose line of creators breaks off
}

// readParents takes a pass of its own, since a goroutine that makes no call has no stamp.
func (f *family) readParents(ctx context.Context, log trace.Log) error {
	return trace.EachStretch(ctx, log, trace.Window{Everyone: true}, func(who trace.Goroutine, events []trace.Event, batch *trace.Batch) error {
		parent := cmp.Or(f.parents[who.ID], who.Parent)
		for _, e := range events {
			if e.Kind == trace.Start { // which also knows who set a timer
				parent = cmp.Or(batch.Details[e.Index].Pause.Waker, parent)
			}
		}
		f.parents[who.ID] = parent
		return nil
	})
}

func (f *family) readTests(p *trace.Process) (tests []*Test) {
	short := model.TestFlag(p.Args, "short") == "true"
	filtered := short || strings.Contains(model.TestFlag(p.Args, "run")+model.TestFlag(p.Args, "skip"), "/")
	latest := map[string]*Test{}
	for _, ran := range p.Testing.Tests {
		name, _, _ := strings.Cut(ran.Name, "/")
		test := latest[name]
		// A name comes again with -count, but also inside synctest.Test. A fuzz test has only its seeds.
		if inside, _ := f.partOf(ran.Goroutine); inside != nil && inside.test.Name == name {
			test = inside.test
		} else if test == nil || test.parts[ran.Name] != nil {
			test = &Test{Package: p.Testing.Package, Name: name, parts: map[string]*part{}, filtered: filtered, short: short}
			tests, latest[name] = append(tests, test), test
		}
		own := cmp.Or(test.parts[ran.Name], &part{test: test, trees: map[string]*node{}})
		own.skipped = own.skipped || ran.Skipped
		test.parts[ran.Name], f.parts[ran.Goroutine] = own, own
	}
	return tests
}

// partOf returns the nearest test among a goroutine and its creators, or else the earliest of them that is known.
func (f *family) partOf(id uint64) (_ *part, earliest uint64) {
	for hops := 0; f.parts[id] == nil && f.parents[id] != 0 && hops <= len(f.parents); hops++ {
		id = f.parents[id]
	}
	return f.parts[id], id
}

func (f *family) add(s *model.Stamp) {
	id := s.Goroutine.ID
	stack := f.stacks[id]
	switch {
	case s.Kind == model.Begin:
		f.begin(&s.Goroutine)
	case stack == nil:
	case s.Kind == model.Enter:
		f.stacks[id] = append(stack, stack[len(stack)-1].enter(s.Site.Name))
	case s.Kind == model.Exit:
		f.stacks[id] = stack[:len(stack)-1]
	case s.Kind == model.Message:
		stack[len(stack)-1].say(s.Text)
	}
}

func (f *family) begin(g *model.Goroutine) {
	const mainGoroutine = 1
	part, earliest := f.partOf(g.ID)
	if part == nil {
		if earliest != mainGoroutine && len(f.parts) > 0 {
			f.orphans++
		}
		return
	}
	starter := ""
	if earliest != g.ID {
		starter = starterOf(g.Origin)
		f.parents[g.ID] = earliest // which keeps a long line of creators from being walked again
	}
	part.trees[starter] = cmp.Or(part.trees[starter], &node{})
	f.stacks[g.ID] = []*node{part.trees[starter]}
}
