package binlog

import (
	"errors"
	"flag"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/read/trace"
)

var statesLogs = flag.String("states", filepath.Join(samples, "format2"), "the folder with states.log and states-time.log, from testdata/states")

// scenePause is the least that each wait in testdata/states lasts, less what may pass before it begins.
const scenePause = 15e6

var sceneStates = map[string]trace.State{
	"receive": trace.Channel, "lock": trace.Lock, "join": trace.Sync, "sleep": trace.Sleep, "read": trace.Network,
	"readPipe": trace.Syscall, "giveWay": trace.Runnable, "pull": trace.Sync, "awaitTimer": trace.Channel, "awaitTick": trace.Channel,
}

var sceneAllocations = map[string]trace.Allocations{
	"allocateTree": {Objects: 15, Bytes: 15 * 64}, "allocateKilobytes": {Objects: 1000, Bytes: 1000 << 10},
	"allocateLarge": {Objects: 1, Bytes: 8 << 20}, "allocateNothing": {}, "allocateScene": {},
}

// hookedStretch is what a pass for everyone yields, by the name of the innermost call.
type hookedStretch struct {
	usage  map[string]*trace.Usage
	wakers map[string]uint64
	ranOn  map[string]trace.Goroutine
	starts map[uint64]trace.Detail
	ends   map[uint64]bool
	cycles int64
}

func openStates(t *testing.T, name string) trace.Log {
	l, err := Open(filepath.Join(*statesLogs, name))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	if p := l.Process(); !p.Hooked || len(p.Warnings) > 0 || p.Collection.Cycles < 2 || p.Collection.Stops < 2*p.Collection.Cycles {
		t.Fatalf("got %+v", p)
	}
	return l
}

func shortName(site trace.Site) string { return strings.TrimPrefix(site.Name, "main.") }

func readHooked(t *testing.T, l trace.Log) hookedStretch {
	r, err := l.Events(trace.Window{Everyone: true})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	got := hookedStretch{map[string]*trace.Usage{"": {}}, map[string]uint64{}, map[string]trace.Goroutine{}, map[uint64]trace.Detail{}, map[uint64]bool{}, 0}
	stacks, latest := map[uint64][]string{}, map[uint64]int64{}
	for b := new(trace.Batch); ; {
		if err := r.Read(b); errors.Is(err, io.EOF) {
			return got
		} else if err != nil {
			t.Fatal(err)
		}
		for _, stretch := range b.Stretches {
			id := stretch.Goroutine.ID
			for _, e := range b.Events[stretch.From:stretch.To] {
				stack := append([]string{""}, stacks[id]...)
				name := stack[len(stack)-1]
				switch {
				case e.Kind.IsEntry():
					name = shortName(l.Process().Sites[e.Index])
					if stacks[id], got.ranOn[name] = append(stacks[id], name), stretch.Goroutine; got.usage[name] == nil {
						got.usage[name] = new(trace.Usage)
					}
				case e.Kind.IsExit():
					stacks[id] = stack[1 : len(stack)-1]
				case e.Kind == trace.Wait:
					pause := b.Details[e.Index].Pause
					if e.Time-pause.Duration() < latest[id] {
						t.Errorf("%+v at %d reaches back past %d", pause, e.Time, latest[id])
					}
					for state, length := range pause.Parts() {
						got.usage[name].Waits[state] += length
					}
					if pause.Blocked > scenePause {
						got.wakers[name] = pause.Waker
					}
				case e.Kind == trace.Allocate:
					got.usage[name].Self.Add(b.Details[e.Index].Allocations)
				case e.Kind == trace.Start:
					got.starts[id] = b.Details[e.Index]
				case e.Kind == trace.End:
					got.ends[id] = true
				case e.Kind == trace.Stopped && b.Stops[e.Index].EndsCycle:
					got.cycles++
				}
				latest[id] = e.Time
			}
		}
	}
}

func wantScenes(t *testing.T, usage map[string]*trace.Usage) {
	for name, state := range sceneStates {
		if usage[name].Waits[state] < scenePause {
			t.Errorf("%s should be in the state %s: %+v", name, state, usage[name])
		}
	}
	if waits := usage["collect"].Waits; waits[trace.GC] == 0 || waits[trace.Other] != 0 {
		t.Errorf("runtime.GC gave %v", waits)
	}
	for name, want := range sceneAllocations {
		if got := usage[name].Self; got != want {
			t.Errorf("%s allocates %+v, want %+v", name, got, want)
		}
	}
}

func TestStatesAndWakersOfATrace(t *testing.T) {
	l := openStates(t, "states.log")
	got := readHooked(t, l)
	wantScenes(t, got.usage)
	if got.cycles != l.Process().Collection.Cycles {
		t.Errorf("%d cycles in the events, and in all %+v", got.cycles, l.Process().Collection)
	}
	for waiter, waker := range map[string]string{"receive": "send", "pull": "produce", "awaitTimer": "fire", "sleep": "", "read": "", "awaitTick": ""} {
		if got.wakers[waiter] != got.ranOn[waker].ID {
			t.Errorf("%s was woken by goroutine %d, want that of %q", waiter, got.wakers[waiter], waker)
		}
	}
	for name, creator := range map[string]string{"send": "later", "fire": "setTimer"} {
		who := got.ranOn[name]
		start := got.starts[who.ID]
		if start.Pause.Waker != 1 || shortName(l.Process().Sites[start.CreatorSite]) != creator || !got.ends[who.ID] {
			t.Errorf("the goroutine of %s starts with %+v", name, start)
		}
		if slept := start.Pause.State == trace.Sleep && start.Pause.Blocked > scenePause; slept != (name == "fire") {
			t.Errorf("the goroutine of %s starts with %+v", name, start)
		}
	}
	if birth := got.ranOn["send"].Birth; birth.Runs != "main.later.func1" || birth.Given != "main.channelScene.func1" || birth.Callers[0].Function != "main.channelScene" {
		t.Errorf("got %+v", birth)
	}
	if birth := got.ranOn["fire"].Birth; birth.Runs != "main.setTimer.func1" || birth.Callers[0].Function != "time.AfterFunc" || birth.Callers[1].Function != "main.setTimer" {
		t.Errorf("got %+v", birth)
	}
}

func TestStatesInTimeMode(t *testing.T) {
	p := openStates(t, "states-time.log").Process()
	usage := map[string]*trace.Usage{}
	for i, site := range p.Sites {
		usage[shortName(site)] = &p.Totals[i].Usage
	}
	wantScenes(t, usage)
	if got, want := usage["allocateScene"].Total, (trace.Allocations{Objects: 1016, Bytes: 15*64 + 1000<<10 + 8<<20}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if tree := usage["allocateTree"]; tree.Total != tree.Self {
		t.Errorf("recursion gave %+v", tree)
	}
}
