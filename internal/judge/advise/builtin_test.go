package advise

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/judge/tune"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
)

const (
	ms = second / 1000
	us = ms / 1000
)

// A scene writes a log by hand, so that no verdict depends on the machine. The log starts with hooks and two Ps.
type scene func(*tracetest.Log)

func (s scene) log() *tracetest.Log {
	log := tracetest.NewLog(1)
	log.Info.Hooked, log.Info.Procs, log.Info.Limit = true, 2, 1e6
	s(log)
	return log
}

func (s scene) advise(t *testing.T) *Result {
	t.Helper()
	result, err := Run(t.Context(), logs.Join(s.log()), Options{Sources: BuiltIn()})
	if err != nil || len(result.Errors)+len(result.Warnings) > 0 {
		t.Fatalf("%v: %+v", err, result)
	}
	return result
}

func (s scene) and(more scene) scene { return func(l *tracetest.Log) { s(l); more(l) } }

// stalledBy has three calls of a hundred wait for a lock, which that goroutine frees.
func stalledBy(waker uint64) scene {
	return func(l *tracetest.Log) {
		g, now := l.Go(1, 0), int64(0)
		for i := range 100 {
			g.Enter(now, "main.serve")
			if now += 100 * us; i%40 == 1 {
				now += 200 * ms
				g.Wait(now, trace.Pause{State: trace.Lock, Blocked: 200 * ms, Waker: waker})
			}
			g.Exit(now)
		}
		l.Go(2, 1).Call(0, now, "main.compact")
	}
}

// fedBy has many short-lived workers, of which a few get many jobs.
func fedBy(feeder uint64, state trace.State) scene {
	return func(l *tracetest.Log) {
		for i := range uint64(100) {
			g, now := l.Go(10+i, feeder).Enter(0, "main.worker"), 100*us
			for range map[bool]int{true: 200}[i%40 == 1] {
				now += ms
				g.Wait(now, trace.Pause{State: state, Blocked: ms, Waker: feeder})
			}
			g.Exit(now)
		}
		l.Go(feeder, 1).Call(0, 5000*ms, "main.feed")
	}
}

func noHooks(l *tracetest.Log) { l.Info.Hooked = false }

func charged(cpu int64) scene { return func(l *tracetest.Log) { l.Info.UserTime = cpu } }

func stoppedFor(time int64) scene {
	return func(l *tracetest.Log) { l.Info.Quota = trace.Quota{CPUs: 0.5, Periods: 10, Throttled: time} }
}

func collected(cycles int64) scene {
	return func(l *tracetest.Log) { l.Info.Collection.Cycles = cycles }
}

func systemSite(l *tracetest.Log, name string) uint32 {
	return l.Describe(trace.Site{Name: name, Package: "os", Project: "os", Class: trace.System})
}

// waits is one call of main.work, which waits and then runs.
func waits(state trace.State, waited, ran int64) scene {
	return func(l *tracetest.Log) { l.Go(1, 0).Enter(0, "main.work").Block(0, waited, state).Exit(waited + ran) }
}

func runs(length int64) scene {
	return func(l *tracetest.Log) { l.Go(1, 0).Call(0, length, "main.work") }
}

// inSystem is one call of main.work, which calls system code a number of times and then runs.
func inSystem(name string, calls, each, ran int64) scene {
	return func(l *tracetest.Log) {
		g, site := l.Go(1, 0).Enter(0, "main.work"), systemSite(l, name)
		for i := range calls {
			g.Open(i*each, trace.Enter, site).Exit((i + 1) * each)
		}
		g.Exit(calls*each + ran)
	}
}

// loop is one call of main.work, which calls main.item. That spends all its time in the state.
func loop(calls int64, state trace.State, length func(i int64) int64) scene {
	return loops(1, calls, state, length)
}

func loops(times, calls int64, state trace.State, length func(i int64) int64) scene {
	return func(l *tracetest.Log) {
		g, now := l.Go(1, 0), int64(0)
		for range times {
			g.Enter(now, "main.work")
			for i := range calls {
				if g.Enter(now, "main.item"); state != trace.Running {
					g.Block(now, now+length(i), state)
				}
				now += length(i)
				g.Exit(now)
			}
			g.Exit(now)
		}
	}
}

func always(length int64) func(int64) int64 { return func(int64) int64 { return length } }

// probes makes a probe cost 40 ns. All of that falls outside the call that it times.
func probes(l *tracetest.Log) {
	l.Info.Cost, l.Info.TraceCost = trace.Cost{Full: 40}, trace.Cost{Full: 40}
}

// workers are four goroutines that each run and then wait, for so many milliseconds.
func workers(ran, waited [4]int64) scene {
	return func(l *tracetest.Log) {
		for i := range ran {
			end := (ran[i] + waited[i]) * ms
			l.Go(uint64(i+2), 1).Enter(0, "main.process").Block(ran[i]*ms, end, trace.Channel).Exit(end)
		}
	}
}

// batches are workers that start together, each batch when the one before it has ended.
func batches(ran ...[]int64) scene {
	return func(l *tracetest.Log) {
		id, start := uint64(1), int64(0)
		for _, batch := range ran {
			for _, took := range batch {
				id++
				end := start + took*ms
				l.Go(id, 1).Enter(start, "main.process").Block(end, end, trace.Channel).Exit(end)
			}
			start += slices.Max(batch)*ms + us
		}
	}
}

// idleLoops are goroutines that wait for work until the process ends.
func idleLoops(count uint64, state trace.State) scene {
	return func(l *tracetest.Log) {
		end := max(l.Info.Elapsed, second)
		for id := range count {
			g := l.Go(100+id, 1).Enter(0, "main.listen").Block(0, end, state).Close(end, trace.Unfinished)
			l.Info.Activities = append(l.Info.Activities, trace.Activity{Goroutine: g.Goroutine, State: state})
		}
	}
}

// popping is a worker that waits for each job in a call, now and then for long.
func popping(l *tracetest.Log) {
	g, at := l.Go(100, 1).Enter(0, "main.worker"), int64(0)
	for i := range int64(100) {
		if i > 0 {
			g.Call(at, at+us, "main.handle")
		}
		end := at + ms + i%20/19*200*ms
		g.Enter(at+us, "main.pop").Block(at+us, end, trace.Channel).Exit(end)
		at = end
	}
	g.Exit(at)
}

func allocates(objects, bytes, length int64) scene {
	return func(l *tracetest.Log) {
		l.Go(2, 1).Enter(0, "main.build").Allocate(length, objects, bytes).Exit(length)
	}
}

func initializes(length int64) scene {
	return func(l *tracetest.Log) { l.Go(1, 0).Call(0, length, "main.init.0").Call(length, second, "main.main") }
}

func rarelySlow(i int64) int64 {
	if i%25 == 0 {
		return 80 * ms
	}
	return ms
}

// A ruleCase has the scenes that must trigger a rule, by what the advice must say, and those that must not.
type ruleCase struct {
	triggers  map[string]scene
	innocents []scene
}

var ruleCases = map[string]ruleCase{
	"hot_line": {
		map[string]scene{
			"100% of the running time goes to main.work":                         runs(second).and(idleLoops(10, trace.Network)),
			"inside sort.Sort. Your code leads there from main.main (main.go:3)": runs(second).and(costs("sort.Sort dep.Match:7 main.main:3", second, 0)),
		},
		[]scene{waits(trace.Channel, 2*second, ms), runs(second).and(noHooks), runs(second).and(costs("net/http.serve", second, 0))},
	},
	"long_wait": {
		map[string]scene{"900ms asleep at dep.poll (dep.go:4)": blocked(trace.Sleep, "time.Sleep dep.poll:4 main.main:9", 900*ms)},
		[]scene{blocked(trace.Network, "dep.read:4", 100*ms), blocked(trace.Sync, "main.main:4", 900*ms)},
	},
	"slow_requests": {
		map[string]scene{"GET /item takes 21.0ms on average, and 95% of that was main.handle asleep at dep.retry": served(trace.Sleep, "dep.retry:5", always(20*ms))},
		[]scene{served(trace.Sleep, "dep.retry:5", always(100*us)), served(trace.Sleep, "dep.retry:5", rarelySlow)},
	},
	"memory_growth": {
		map[string]scene{"from about 10.0MB to 50.0MB": runs(second).and(lives("dep.put:3", 10, 20, 30, 40, 50))},
		[]scene{runs(second).and(lives("dep.put:3", 50, 50, 50, 50, 50)), runs(second).and(lives("dep.put:3", 10, 20, 30, 40, 1))},
	},
	"endless_loop": {
		map[string]scene{
			"A call of main.check has lasted 900ms": overdue.and(spins("dep.lex:7", trace.Runnable)),
			"The program ended without it":          exits.and(spins("dep.lex:7", trace.Runnable)),
		},
		[]scene{overdue.and(spins("dep.lex:7", trace.Channel)), runs(second).and(spins("dep.lex:7", trace.Runnable)), exits.and(spins("main.main:7", trace.Runnable))},
	},
	"memory_kept": {
		map[string]scene{
			"50.0MB from dep.put (dep.go:3) was still alive":  runs(second).and(lives("dep.put:3", 50, 50, 50)),
			"200MB from dep.put (dep.go:3) was alive at once": runs(second).and(lives("dep.put:3", 1, 200, 1)),
		},
		[]scene{runs(second).and(lives("dep.put:3", 5, 5, 5)), runs(second).and(lives("dep.put:3", 10, 20, 30, 40, 50))},
	},
	"goroutine_growth": {
		map[string]scene{"100 wait at dep.refresh (dep.go:9)": runs(second).and(tickers(8 * ms))},
		[]scene{runs(second).and(tickers(us)), runs(second).and(idleLoops(100, trace.Channel))},
	},
	"starved_scheduler": {
		map[string]scene{
			"the queue alone does no harm": waits(trace.Runnable, 750*ms, 250*ms).and(charged(250 * ms)),
			"held this one back":           waits(trace.Runnable, 750*ms, 250*ms).and(charged(50 * ms)),
			"main.beat was ready to run for 900ms": waits(trace.Runnable, second, second).and(func(l *tracetest.Log) {
				l.Go(2, 1).Enter(0, "main.beat").Block(0, 100*ms, trace.Sleep).Block(100*ms, second, trace.Runnable).Exit(second + ms)
			}),
		},
		[]scene{waits(trace.Runnable, 200*ms, 800*ms), waits(trace.Runnable, 5*ms, ms), waits(trace.Lock, 750*ms, 250*ms)},
	},
	"cpu_limit": {
		map[string]scene{"CPU limit (0.5) stopped calls for 500ms": waits(trace.Descheduled, 500*ms, 500*ms).and(stoppedFor(480 * ms))},
		[]scene{waits(trace.Descheduled, 500*ms, 500*ms).and(stoppedFor(20 * ms)), waits(trace.Descheduled, 20*ms, second).and(stoppedFor(second))},
	},
	"collector_assists": {
		map[string]scene{
			"starting with main.build":     waits(trace.GC, 300*ms, 700*ms).and(allocates(1000, 1e9, ms)).and(collected(100)),
			"Look for calls of runtime.GC": waits(trace.GC, 300*ms, 700*ms).and(collected(100)),
		},
		[]scene{waits(trace.GC, 20*ms, second).and(allocates(1000, 1e9, ms)).and(collected(100))},
	},
	"heavy_allocator": {
		map[string]scene{"in 100 objects": allocates(100, 200e6, second), "in 2,000,000 objects": allocates(2e6, 16e6, second)},
		[]scene{allocates(100, 10e6, ms), allocates(100, 200e6, 60*second)},
	},
	"lock_contention": {
		map[string]scene{
			"waited 600ms for a mutex, mostly in main.work": waits(trace.Lock, 600*ms, 400*ms).and(idleLoops(10, trace.Channel)),
			"waited 1.00s for the lock taken at main.set":   lockHeldBy(busyID),
			"waited 500ms for a mutex, mostly in main.work": inSystem("sync.(*Mutex).Lock", 1, 500*ms, 400*ms).and(noHooks),
		},
		[]scene{waits(trace.Lock, 100*ms, 900*ms), waits(trace.Channel, 600*ms, 400*ms), lockHeldBy(waiterID), lockHeldBy(endedID)},
	},
	"unbalanced_workers": {
		map[string]scene{
			"The 4 workers that run main.process": workers([4]int64{400, 5, 5, 5}, [4]int64{0, 395, 395, 395}),
			"The 3 workers that run main.process": batches([]int64{5}, []int64{400, 5}), // one was done before it got a P
		},
		[]scene{
			workers([4]int64{200, 200, 200, 200}, [4]int64{}), workers([4]int64{5, 5, 5, 5}, [4]int64{400, 0, 0, 0}),
			workers([4]int64{400, 5, 5, 5}, [4]int64{}).and(noHooks),
			batches([]int64{5, 5}, []int64{400, 400}), batches([]int64{5}, []int64{5}, []int64{400}),
		},
	},
	"probe_overhead": {
		map[string]scene{"Probes dominate main.item": loop(10_000, trace.Running, always(20)).and(probes)},
		[]scene{loop(10_000, trace.Running, always(500)).and(probes), loop(1000, trace.Running, always(20)).and(probes)},
	},
	"small_io": {
		map[string]scene{"2,000 calls of os.(*File).Write, most of them from main.work": inSystem("os.(*File).Write", 2000, 2*us, ms)},
		[]scene{inSystem("os.(*File).Write", 20, 2*us, 0), inSystem("os.(*File).Write", 2000, ms, ms)},
	},
	"call_per_item": {
		map[string]scene{"main.work calls main.item once per item: 40 times": loops(10, 40, trace.Network, always(3*ms))},
		[]scene{
			loops(10, 1, trace.Network, always(3*ms)), loops(10, 40, trace.Running, always(3*ms)), loops(10, 40, trace.Runnable, always(3*ms)),
			loop(400, trace.Network, always(3*ms)), // a driver
		},
	},
	"latency_tail": {
		map[string]scene{
			"main.item has a slow tail: 4 of 100 calls": loop(100, trace.Sleep, rarelySlow).and(idleLoops(20, trace.Channel)),
			"main.item has a slow tail: 2 of 100 calls took about 150ms": loop(100, trace.Sleep, func(i int64) int64 {
				return 100*us + i/98*148*ms + i/90*2*ms // eight hiccups are no part of it
			}),
			"GET /item has a slow tail: 4 of 100 requests": served(trace.Network, "dep.dial:5", rarelySlow),
			"GET /item has a slow tail: 1 of 4 requests":   fourthRequest(3*second, false),
			"main.item has a long latency tail":            loop(100, trace.Running, rarelySlow).and(noHooks),
		},
		[]scene{loop(100, trace.Sleep, always(80*ms)), popping, fedBy(2, trace.Channel), fourthRequest(3*second, true), fourthRequest(500*ms, false)},
	},
	"slow_initialization": {map[string]scene{"main.init.0 takes 400ms": initializes(400 * ms)}, []scene{initializes(ms)}},
	"crashed": {
		map[string]scene{"ended in a panic inside main.listen": idleLoops(1, trace.Channel).and(func(l *tracetest.Log) { l.Open[0].Panicked = true })},
		[]scene{runs(second), idleLoops(3, trace.Channel)},
	},
	"deadlock":       {map[string]scene{"takes it again at main.get": lockHeldBy(waiterID)}, []scene{lockHeldBy(busyID), lockHeldBy(endedID)}},
	"abandoned_lock": {map[string]scene{"taken at main.set (app.go:5) was never released": lockHeldBy(endedID)}, []scene{lockHeldBy(busyID), lockHeldBy(waiterID)}},
	"goroutine_leak": {map[string]scene{"3 goroutines wait to send": orphans(trace.OnSend)}, []scene{orphans(trace.OnReceive), idleLoops(30, trace.Channel)}},
	"events_lost": {
		map[string]scene{"999 of 1,000 calls": runs(second).and(func(l *tracetest.Log) { l.Lose(l.Site("main.work"), 999) })},
		[]scene{runs(second)},
	},
}

var (
	claimedBound = regexp.MustCompile(`\bgain|would take`)
	viewFlag     = regexp.MustCompile(`-view (\w+)`)
)

func TestBuiltInRules(t *testing.T) {
	for _, source := range BuiltIn() {
		rule := strings.TrimSuffix(path.Base(source.Name), ".star")
		t.Run(rule, func(t *testing.T) {
			c := ruleCases[rule]
			if len(c.triggers) == 0 || len(c.innocents) == 0 {
				t.Fatal("the rule has no scenes")
			}
			for i, s := range c.innocents {
				if a := adviceOf(s.advise(t), rule); a.Rule != "" {
					t.Errorf("innocent scene %d triggers it: %+v", i, a)
				}
			}
			for says, s := range c.triggers {
				a := adviceOf(s.advise(t), rule)
				text := a.Description + a.Explanation + a.Improvement
				if !strings.Contains(text, says) || a.Explanation == "" || a.Improvement == "" || claimedBound.MatchString(text) {
					t.Errorf("got %+v, want advice with %q", a, says)
				}
				view := viewFlag.FindStringSubmatch(a.Measurement)
				if !strings.HasPrefix(a.Measurement, "instrument ") || view != nil && !slices.Contains(views.Names(), view[1]) {
					t.Errorf("the next measurement is no command: %q", a.Measurement)
				}
			}
		})
	}
}

func TestOneSlowCallIsANoteAndNoFinding(t *testing.T) {
	once := func(i int64) int64 { return 50*us + max(0, 1-(i-40)*(i-40))*150*ms }
	if a := adviceOf(served(trace.Sleep, "dep.retry:5", once).advise(t), "latency_tail"); a.Cause.Line != 5 || a.Index >= FindingIndex {
		t.Errorf("got %+v", a)
	}
}

func TestAdviceOnSeveralProgramsNamesItsOwn(t *testing.T) {
	slow, other := initializes(400*ms).log(), runs(second).log()
	slow.Info.Args, slow.Info.Path, other.Info.Args, other.Info.Path = []string{"bin/server"}, "server.log", []string{"client"}, "client.log"
	r, err := Run(t.Context(), logs.Join(slow, other), Options{Sources: BuiltIn()})
	if err != nil {
		t.Fatal(err)
	}
	if a := adviceOf(r, "slow_initialization"); !strings.HasPrefix(a.Description, "server: ") {
		t.Errorf("got %+v", a)
	}
}

func adviceOf(r *Result, rule string) Advice {
	if i := slices.IndexFunc(r.Advice, func(a Advice) bool { return a.Rule == rule }); i >= 0 {
		return r.Advice[i]
	}
	return Advice{}
}

func TestAdviceQuotesTune(t *testing.T) {
	// The median is 20 ns, and the mean 30.
	s := loop(10_000, trace.Running, func(i int64) int64 { return 20 + max(0, 1-i%100)*1000 }).and(probes)
	analysis, err := engine.New(logs.Join(s.log()), views.Options{})
	if err != nil {
		t.Fatal(err)
	}
	report, err := analysis.Report(t.Context(), 0)
	if err != nil {
		t.Fatal(err)
	}
	plan, err := tune.New(report, 0.05)
	if err != nil || len(plan.Drops) != 1 {
		t.Fatal(plan, err)
	}
	want := plan.Drops[0].Reason()
	if got := adviceOf(s.advise(t), "probe_overhead").Explanation; !strings.Contains(got, want) || !strings.Contains(got, "10,000 calls of 30ns") {
		t.Errorf("advice says %q, and tune %q", got, want)
	}
}

func TestBuiltInRulesSayWhatTheyLack(t *testing.T) {
	inMode := func(mode string) scene { return func(l *tracetest.Log) { l.Info.Mode, l.Info.Hooked = mode, false } }
	if r := inMode("count").advise(t); len(r.Skipped) != r.Rules || len(r.skipNotes()) != 1 || r.Skipped[0].Reason != "count mode records no times" {
		t.Errorf("got %+v", r)
	}
	r := runs(second).and(noHooks).advise(t)
	for _, rule := range []string{"starved_scheduler", "collector_assists", "heavy_allocator", "unbalanced_workers", "lock_contention", "long_wait"} {
		if !slices.ContainsFunc(r.Skipped, func(s Skipped) bool { return s.Rule == rule && strings.Contains(s.Reason, "no states") }) {
			t.Errorf("%s is not among %v", rule, r.Skipped)
		}
	}
}
