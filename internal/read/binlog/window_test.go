package binlog

import (
	"bytes"
	"errors"
	"flag"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/instrument/instrument/internal/read/trace"
)

var windowLogs = flag.String("logs", filepath.Join(samples, "*", "*.log"), "the logs whose windows to check")

// A seen is a call or a note, with all that a figure could depend on.
type seen struct {
	goroutine, parent uint64
	origin            trace.Origin
	depth             int
	start, end        int64
	site              uint32
	opened, closed    trace.Kind
	text              string
	inside            uint64 // a digest of the events in a call
}

// readCalls returns what a pass yields, by goroutine and then in order of ending, and its number of events.
func readCalls(t failer, l trace.Log, window trace.Window) (all []seen, events int) {
	r, err := l.Events(window)
	if err != nil {
		t.Fatalf("%v", err)
	}
	defer r.Close()
	stacks := map[uint64][]seen{}
	for b := new(trace.Batch); ; events += len(b.Events) {
		if err := r.Read(b); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatalf("%v", err)
		}
		for _, run := range b.Stretches {
			stack := stacks[run.Goroutine.ID]
			for _, e := range b.Events[run.From:run.To] {
				s := seen{goroutine: run.Goroutine.ID, depth: len(stack), start: e.Time, end: e.Time, site: e.Index, opened: e.Kind}
				if len(stack) == 0 && run.Goroutine.Origin != nil {
					s.parent, s.origin = run.Goroutine.Parent, *run.Goroutine.Origin
				}
				switch e.Kind.Role() {
				case trace.Opens:
					stack = append(stack, s)
					continue
				case trace.Closes:
					s, stack = stack[len(stack)-1], stack[:len(stack)-1]
					s.end, s.closed = e.Time, e.Kind
				case trace.Observes:
					// A pause is cut at the goroutine's previous event, so its start must agree too.
					d := b.Details[e.Index]
					s.site, s.inside = 0, uint64(d.Pause.Blocked+3*d.Pause.Stopped+5*d.Pause.Runnable+7*d.Allocations.Bytes)+d.Pause.Waker
				case trace.Annotates:
					note := b.Notes[e.Index]
					s.site, s.text, s.inside = note.Site, note.Text, uint64(note.Duration)
				}
				if all = append(all, s); len(stack) > 0 {
					around := &stack[len(stack)-1]
					around.inside = around.inside*31 + s.inside + uint64(s.start*3+s.end*5) + uint64(s.site)
				}
			}
			stacks[run.Goroutine.ID] = stack
		}
	}
	for id, stack := range stacks {
		if len(stack) > 0 {
			t.Fatalf("goroutine %d is left inside %v", id, stack)
		}
	}
	slices.SortStableFunc(all, func(a, b seen) int { return int(a.goroutine - b.goroutine) })
	return all, events
}

// within keeps what the window promises.
func within(all []seen, w trace.Window) (kept []seen) {
	if w.To == 0 {
		w.To = math.MaxInt64
	}
	for _, s := range all {
		if w.Outline && (s.start < w.From || s.end > w.To || s.opened == trace.Wait) {
			s.inside = 0
		}
		if s.end >= w.From && s.start <= w.To {
			kept = append(kept, s)
		}
	}
	return kept
}

func wantSameWindow(t failer, l trace.Log, all []seen, w trace.Window) {
	yielded, _ := readCalls(t, l, w)
	got, want := within(yielded, w), within(all, w)
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("%+v: got %+v\nwant %+v", w, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("%+v: got %d calls and notes, want %d", w, len(got), len(want))
	}
}

// drawWindow puts the edges at time stamps, or next to them.
func drawWindow(t *rapid.T, all []seen) trace.Window {
	s := all[rapid.Uint64().Draw(t, "call")*0x9e3779b97f4a7c15>>33%uint64(len(all))]
	w := trace.Window{From: rapid.SampledFrom([]int64{s.start, s.end}).Draw(t, "edge"), Outline: rapid.Bool().Draw(t, "outline")}
	w.From = max(0, w.From+rapid.Int64Range(-1, 1).Draw(t, "shift"))
	w.To = rapid.SampledFrom([]int64{w.From, max(w.From, s.end), w.From + 1e4, w.From + 1e6, w.From + 2e7, 0}).Draw(t, "to")
	if rapid.IntRange(0, 9).Draw(t, "from the start") == 5 {
		w.From = 0
	}
	return w
}

func TestAWindowHasWhatTheWholeLogHasThere(t *testing.T) {
	paths, _ := filepath.Glob(*windowLogs)
	if len(paths) == 0 {
		t.Fatal("no logs")
	}
	for _, path := range paths {
		l, err := Open(path)
		if err != nil {
			t.Fatal(err)
		}
		if all, _ := readCalls(t, l, trace.Window{}); len(all) > 0 {
			t.Run(filepath.Base(path), rapid.MakeCheck(func(t *rapid.T) { wantSameWindow(t, l, all, drawWindow(t, all)) }))
			wantSameWindow(t, l, all, trace.Window{From: l.Process().Elapsed})
			wantSameWindow(t, l, all, trace.Window{From: l.Process().Elapsed + 1})
		}
	}
}

func TestAWindowReadsLittleOfALogWithAnIndex(t *testing.T) {
	for _, name := range []string{"tangled.log", "killed.log", "flown.log", "stopped.log"} {
		l, err := Open(filepath.Join(samples, "format2", name))
		if err != nil {
			t.Fatal(err)
		}
		_, all := readCalls(t, l, trace.Window{})
		for _, outline := range []bool{false, true} {
			const windows = 20
			read := 0
			for i := range int64(windows) {
				from := l.Process().Elapsed * i / windows
				_, events := readCalls(t, l, trace.Window{From: from, To: from + 1e5, Outline: outline})
				read += events
			}
			// The samples are small, so whole calls are a good part of them.
			if most := map[bool]int{false: all / 2, true: all / 50}[outline]; read/windows > most {
				t.Errorf("%s, outline %v: a window takes %d of %d events", name, outline, read/windows, all)
			}
		}
	}
}

func TestDamageNeverChangesAWindowInSilence(t *testing.T) {
	sample := filepath.Join(samples, "format2", "tangled.log")
	data, _ := os.ReadFile(sample)
	whole, err := Open(sample)
	if err != nil {
		t.Fatal(err)
	}
	all, _ := readCalls(t, whole, trace.Window{})
	var chunks []int
	for at := 0; at < len(data); at += 16 {
		if bytes.HasPrefix(data[at:], []byte("EVTS")) {
			chunks = append(chunks, at)
		}
	}
	path := filepath.Join(t.TempDir(), "test.log")
	rapid.Check(t, func(t *rapid.T) {
		w, damaged := drawWindow(t, all), slices.Clone(data)
		// The first 48 bytes are the chunk's headers, and the last 8 of those its summary.
		at := rapid.SampledFrom(chunks).Draw(t, "chunk") + rapid.OneOf(rapid.IntRange(40, 47), rapid.IntRange(0, 2000)).Draw(t, "byte")
		damaged[at] ^= 1 << rapid.IntRange(0, 7).Draw(t, "bit")
		if err := os.WriteFile(path, damaged, 0o600); err != nil {
			t.Fatal(err)
		}
		l, err := OpenUnchecked(path)
		if err == nil {
			l, err = Check(l, w)
		}
		if err != nil {
			t.Fatal(err)
		}
		want := all
		if l.Process().Damaged {
			want, _ = readCalls(t, l, trace.Window{})
		}
		wantSameWindow(t, l, want, w)
	})
}
