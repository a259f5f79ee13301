package binlog

import (
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/instrument/instrument/internal/read/trace"
)

var update = flag.Bool("update", false, "write the expected contents of sample logs that have none")

const samples = "../../../testdata/logs"

// failer is what testing.T and rapid.T share.
type failer interface {
	Fatalf(format string, args ...any)
}

// sampleNames returns the stored logs of every format, each named like "format1/trace".
func sampleNames(t failer) (names []string) {
	paths, _ := fs.Glob(os.DirFS(samples), "*/*.log")
	if len(paths) == 0 {
		t.Fatalf("no sample logs")
	}
	for _, path := range paths {
		names = append(names, strings.TrimSuffix(path, ".log"))
	}
	return names
}

func readSample(t failer, name string) []byte {
	data, err := os.ReadFile(filepath.Join(samples, name+".log"))
	if err != nil {
		t.Fatalf("%v", err)
	}
	return data
}

func openBytes(t failer, folder string, data []byte) (trace.Log, error) {
	path := filepath.Join(folder, "test.log")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatalf("%v", err)
	}
	return Open(path)
}

// A stream is what a pass over the events found.
type stream struct {
	kinds   [trace.Overhead + 1]int
	entries map[string]int64
	sum     uint32
	// stamped sums up only the entries, exits and notes that have a time stamp of their own.
	stamped uint64
}

// readAll fails unless the events keep every promise of trace.Reader.
func readAll(t failer, l trace.Log) stream {
	r, err := l.Events(trace.Window{})
	if err != nil {
		t.Fatalf("%v", err)
	}
	defer r.Close()
	sites, sum := l.Process().Sites, crc32.NewIEEE()
	s, stacks, times := stream{entries: map[string]int64{}}, map[uint64][]uint32{}, map[uint64]int64{}
	for b := new(trace.Batch); ; {
		if err := r.Read(b); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatalf("%v", err)
		}
		for _, run := range b.Stretches {
			id := run.Goroutine.ID
			for _, e := range b.Events[run.From:run.To] {
				stack := stacks[id]
				if e.Time < times[id] {
					t.Fatalf("goroutine %d goes back from %d to %d", id, times[id], e.Time)
				}
				if e.Kind.Role() == trace.Observes {
					detail := b.Details[e.Index]
					if len(stacks[id]) == 0 || e.Time-detail.Pause.Duration() < times[id] {
						t.Fatalf("goroutine %d, at %d with stack %v, has %+v at %d", id, times[id], stack, detail, e.Time)
					}
					times[id] = e.Time
					p := detail.Pause
					fmt.Fprintf(sum, "%v %v %v {%v %v %v %v %v} %v\n", id, e.Kind, e.Time, p.State, p.Blocked, p.Stopped, p.Runnable, p.Waker, detail.Allocations)
					if p.Cause != (trace.Cause{}) {
						fmt.Fprintln(sum, p.Object, p.Backtrace, p.WakerBacktrace)
					}
					continue
				}
				times[id] = e.Time
				if s.kinds[e.Kind]++; e.Kind != trace.Unfinished && e.Kind != trace.Cut && e.Kind != trace.Resume {
					s.stamped = s.stamped*31 + id + uint64(e.Time) + uint64(e.Kind)
				}
				switch {
				case e.Kind.IsNote():
					note := b.Notes[e.Index]
					fmt.Fprintln(sum, id, e.Kind, e.Time, note.Text, note.Duration, sites[note.Site].Name)
					continue
				case e.Kind.IsEntry():
					stacks[id] = append(stack, e.Index)
				case len(stack) == 0 || stack[len(stack)-1] != e.Index:
					t.Fatalf("goroutine %d leaves site %d with stack %v", id, e.Index, stack)
				default:
					stacks[id] = stack[:len(stack)-1]
				}
				if fmt.Fprintln(sum, id, e.Kind, e.Time, sites[e.Index].Name); e.Kind == trace.Enter {
					s.entries[sites[e.Index].Name]++
				}
			}
			if len(stacks[id]) == 0 {
				delete(stacks, id)
				delete(times, id) // a forged log may reuse the id at any time
			}
		}
	}
	if len(stacks) > 0 {
		t.Fatalf("left open: %v", stacks)
	}
	s.sum = sum.Sum32()
	return s
}

func contentsOf(t failer, l trace.Log) string {
	var out strings.Builder
	p, s := l.Process(), readAll(t, l)
	fmt.Fprintf(&out, "%s %q: %d ns, ended %v, %d calls lost, %d samples, %d warnings\n", p.Mode, p.Args, p.Elapsed, p.Ended, p.LostCalls, len(p.Sampling.Samples), len(p.Warnings))
	fmt.Fprintf(&out, "events by kind %v, sum %08x\n", s.kinds, s.sum)
	for i, site := range p.Sites[1:] {
		totals := p.Totals[i+1]
		fmt.Fprintf(&out, "%s (%s) %s: %d calls, %d lost, %d unfinished, total %d, self %d, max %d\n", site.Project, site.Author, site.Name,
			totals.Calls, totals.Lost, totals.Unfinished, totals.Net.Total, totals.Net.Self, totals.Net.Max)
	}
	for stack := range p.Open {
		fmt.Fprintf(&out, "open on %d: %v, panicked %v\n", stack.Goroutine.ID, stack.Frames, stack.Panicked)
	}
	if p.Snapshot || p.PauseCount > 0 || p.Narrowed || p.Lowered > 0 {
		fmt.Fprintf(&out, "snapshot %v, paused %v, narrowed %v, %d lowered\n", p.Snapshot, p.Pauses, p.Narrowed, p.Lowered)
	}
	for i, site := range p.Sites {
		if site.Throttled != trace.Unthrottled {
			fmt.Fprintf(&out, "%s is %v, with %d calls only counted\n", site.Name, site.Throttled, p.Totals[i].Counted)
		}
	}
	if p.HasPlaces {
		out.WriteString(placesOf(t, l))
	}
	return out.String()
}

// placesOf spells what format 3 added.
func placesOf(t failer, l trace.Log) string {
	var out strings.Builder
	p := l.Process()
	at := func(id trace.BacktraceID) string {
		if place := p.Backtrace(id).At; place != nil {
			return fmt.Sprint(place.Portable, ":", place.Line)
		}
		return "nowhere"
	}
	for _, a := range p.Activities {
		fmt.Fprintf(&out, "goroutine %d: %v at %s, on %x\n", a.Goroutine.ID, a.State, at(a.Backtrace), a.Object)
		for _, hold := range a.Holds() {
			fmt.Fprintf(&out, "  holds %x from %s\n", hold.Lock, at(hold.Taken))
		}
	}
	for _, left := range p.LeftLocks {
		fmt.Fprintf(&out, "goroutine %d left %x from %s\n", left.Goroutine.ID, left.Lock, at(left.Taken))
	}
	for _, census := range p.Censuses {
		for _, r := range census.Residents {
			fmt.Fprintf(&out, "collection %d: %d bytes from %s\n", census.Cycle, r.Bytes, at(r.Backtrace))
		}
	}
	for _, sums := range p.BacktraceSums {
		fmt.Fprintf(&out, "%s: %d waits, %d ns of CPU, %d bytes\n", at(sums.Backtrace), sums.Waits, sums.CPU, sums.Allocated.Bytes)
	}
	r, err := l.Events(trace.Window{Everyone: true, Facts: true})
	if err != nil {
		t.Fatalf("%v", err)
	}
	defer r.Close()
	facts, sum := 0, crc32.NewIEEE()
	for b := new(trace.Batch); r.Read(b) == nil; facts += len(b.Facts) {
		for _, f := range b.Facts {
			fmt.Fprintln(sum, at(f.Backtrace), p.Peers[f.Peer].Name, f.Flag, f.Object, f.Value, f.Other, f.Ago)
		}
	}
	fmt.Fprintf(&out, "%d facts, sum %08x\n", facts, sum.Sum32())
	return out.String()
}

// Stored logs must read the same in every release, so -update never rewrites one's contents.
// Those are what the reader of the log's own release found. To add a log, build a program of
// testdata with -trimpath, run it by a relative name, and run this test with -update.
func TestTheLogsOfEveryFormatOpenWhole(t *testing.T) {
	for _, name := range sampleNames(t) {
		path := filepath.Join(samples, name+".log")
		l, err := Open(path)
		if err != nil {
			t.Fatal(err)
		}
		got, expected := contentsOf(t, l), strings.TrimSuffix(path, ".log")+".txt"
		want, err := os.ReadFile(expected)
		if err != nil && *update {
			want, err = []byte(got), os.WriteFile(expected, []byte(got), 0o644)
		}
		if err != nil || got != string(want) {
			t.Errorf("%s: %v\ngot:\n%swant:\n%s", path, err, got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	sample := readSample(t, "format1/trace")
	for want, data := range map[string][]byte{
		"the file is empty; run the program again":  {},
		"not an instrument log":                     []byte("2026/01/02 listening\n"),
		"cut off after 200 bytes, inside its heade": sample[:200],
		"header is damaged":                         append(append(sample[:128:128], make([]byte, 304)...), sample[432:]...),
	} {
		if _, err := openBytes(t, t.TempDir(), data); err == nil || !strings.Contains(err.Error(), "test.log: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDamageIsSaidOrChangesNoEvent(t *testing.T) {
	for _, name := range sampleNames(t) {
		whole, err := Open(filepath.Join(samples, name+".log"))
		if err != nil {
			t.Fatal(err)
		}
		if p := whole.Process(); p.Mode == "trace" && p.Keep == "first" {
			t.Run(name, func(t *testing.T) { checkDamage(t, readSample(t, name), whole) })
		}
	}
}

func checkDamage(t *testing.T, sample []byte, whole trace.Log) {
	folder, want := t.TempDir(), readAll(t, whole)
	rapid.Check(t, func(t *rapid.T) {
		data := slices.Clone(sample)
		// rapid favours small numbers, which would leave the later records alone.
		at := 432 + int(rapid.Uint64().Draw(t, "place")*0x9e3779b97f4a7c15>>33)%(len(data)-432)
		switch length := rapid.IntRange(1, 5000).Draw(t, "length"); rapid.IntRange(0, 3).Draw(t, "damage") {
		case 0:
			data = data[:at]
		case 1:
			data[at] ^= 1 << (length % 8)
		case 2:
			clear(data[at:min(at+length, len(data))])
		case 3:
			copy(data[at:], bytes.Repeat([]byte{0xa5, 0xff, 3}, length))
		}
		l, err := openBytes(t, folder, data)
		if err != nil {
			t.Fatal(err)
		}
		got, p := readAll(t, l), l.Process()
		// No checksum covers the open calls and the last time stamp of a process that did not end.
		changed := got.stamped != want.stamped || got.sum != want.sum && whole.Process().Ended
		if changed && (len(p.Warnings) == 0 || !p.Damaged || !p.Truncated) {
			t.Fatalf("events changed in silence: %v, want %v", got, want)
		}
		for name, entries := range got.entries {
			if entries > want.entries[name] && !strings.Contains(name, "lost") {
				t.Fatalf("%s gained calls: %d, want %d", name, entries, want.entries[name])
			}
		}
	})
}

// Times are converted by the marks, so damage to one moves events even in the log of a killed process.
func TestADamagedMarkOfTheClockIsSaid(t *testing.T) {
	data := readSample(t, "format2/killed")
	data[bytes.Index(data, []byte("CLCK"))+recordSize+18] ^= 2
	if l, err := openBytes(t, t.TempDir(), data); err != nil || !l.Process().Damaged {
		t.Errorf("the log passes for whole, or does not open: %v", err)
	}
}

func TestNoFlippedBitChangesSealedTotalsInSilence(t *testing.T) {
	folder, data := t.TempDir(), readSample(t, "format1/sealed")
	whole, _ := openBytes(t, folder, data)
	want := whole.Process().Totals
	for at := 432; at < len(data); at += 13 {
		data[at] ^= 1 << (at % 8)
		l, err := openBytes(t, folder, data)
		if err != nil {
			t.Fatal(err)
		}
		if p := l.Process(); !p.Damaged && !reflect.DeepEqual(p.Totals, want) {
			t.Errorf("a flip at byte %d went unnoticed", at)
		}
		data[at] ^= 1 << (at % 8)
	}
}

func TestDamageCostsOneChunk(t *testing.T) {
	data := readSample(t, "format1/trace")
	data[bytes.LastIndex(data, []byte("EVTS"))+100] ^= 0x10
	l, err := openBytes(t, t.TempDir(), data)
	if err != nil {
		t.Fatal(err)
	}
	s, p := readAll(t, l), l.Process()
	const calls, inOneChunk = 1 + 3 + 3*1500*3, 4096 / 8
	if p.LostCalls == 0 || p.LostCalls > inOneChunk || int64(s.kinds[trace.Enter])+p.LostCalls != calls || s.kinds[trace.Resume] == 0 {
		t.Errorf("%d calls lost, and events by kind %v", p.LostCalls, s.kinds)
	}
}

func FuzzLog(f *testing.F) {
	for _, name := range sampleNames(f) {
		f.Add(readSample(f, name))
	}
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte) {
		if l, err := openBytes(t, folder, data); err == nil {
			readAll(t, l)
			l.Close()
		}
	})
}

// Checksums keep FuzzLog's changes from reaching the decoder, so this gives it the words directly.
func FuzzEvents(f *testing.F) {
	var bases []*log
	for _, name := range sampleNames(f) {
		base, err := open(filepath.Join(samples, name+".log"), checkAll)
		if err != nil {
			f.Fatal(err)
		}
		for _, chunks := range base.events.lanes {
			if len(chunks) > 0 && len(base.events.islands) == 0 {
				data, _ := binary.Append(nil, binary.NativeEndian, chunks[len(chunks)-1].words)
				f.Add(uint8(len(bases)), data)
				bases = append(bases, base)
			}
		}
	}
	f.Fuzz(func(t *testing.T, sample uint8, data []byte) {
		base := bases[int(sample)%len(bases)]
		known, words := *base.events.facts, aligned(len(data))
		copy(words, data)
		known.process.Damaged, known.process.Totals = true, make([]trace.Totals, len(known.sites))
		e := *base.events
		e.facts, e.resumes, e.lanes = &known, nil, append([][]chunk{{{words: view[uint32](words)}}}, e.lanes...)
		totals, err := e.bridgeGaps()
		if err != nil {
			t.Fatal(err)
		}
		readAll(t, &log{withLosses(&e, totals), &e})
	})
}

func TestAnUnorderedPassGivesEachGoroutineTheSameEvents(t *testing.T) {
	reordered := false
	for _, name := range sampleNames(t) {
		l, err := Open(filepath.Join(samples, name+".log"))
		if err != nil {
			t.Fatal(err)
		}
		defer l.Close()
		read := func(unordered bool) (own map[uint64][]string, order []uint64) {
			own = map[uint64][]string{}
			err = errors.Join(err, trace.EachStretch(t.Context(), l, trace.Window{Everyone: true, Facts: true, Unordered: unordered}, func(who trace.Goroutine, events []trace.Event, _ *trace.Batch) error {
				for _, e := range events {
					own[who.ID], order = append(own[who.ID], fmt.Sprint(e.Kind, e.Time)), append(order, who.ID)
				}
				return nil
			}))
			return own, order
		}
		want, inOrder := read(false)
		got, order := read(true)
		if reordered = reordered || !slices.Equal(order, inOrder); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: the events differ; error %v", name, err)
		}
	}
	if !reordered {
		t.Error("no goroutine ended early")
	}
}
