package binlog

import (
	"errors"
	"io"
	"path/filepath"
	"slices"
	"testing"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/trace"
)

// The reader starts a goroutine at the window's edge, so a clipped stretch must not begin before it.
func TestClippingMovesNoEvent(t *testing.T) {
	const enter = 1 << logformat.DeltaBits
	l := &events{facts: &facts{header: header{version: logformat.Version2}}, from: 1500, to: 9000, introduced: map[uint64]trace.Goroutine{}}
	words := append(stretchHead{stretchKey{7, 1}, 1000, 0}.words(), enter|10, enter|990, enter|5)
	var times []uint64
	for s := range rawEvents(l.clip(words)) {
		times = append(times, s.time)
	}
	if !slices.Equal(times, []uint64{2000, 2000, 2005}) {
		t.Errorf("a Switch and two entries are at %d", times)
	}
}

func TestTimeBetweenIslandsIsUnknown(t *testing.T) {
	opened, err := Open(filepath.Join(samples, "format2", "islands.log"))
	if err != nil {
		t.Fatal(err)
	}
	defer opened.Close()
	l, p := opened.(*log).events, opened.Process()
	if len(l.islands) != 2 || p.Damaged {
		t.Fatalf("got %d islands, and %q", len(l.islands), p.Warnings)
	}
	if gaps := p.Overwritten; len(gaps) != 2 || gaps[0].From != l.clock.time(l.islands[0].to) || gaps[0].To >= gaps[1].From || gaps[1].To != l.clock.time(l.from) {
		t.Errorf("the gaps are %v", gaps)
	}
	unkept := p.Unkept
	if len(unkept) != 3 || unkept[0] != (trace.Interval{To: l.clock.time(l.islands[0].from)}) || !slices.Equal(unkept[1:], p.Overwritten) {
		t.Errorf("the log lacks %v", unkept)
	}
	r, _ := opened.Events(trace.Window{Everyone: true})
	defer r.Close()
	last, crossings := map[uint64]int64{}, 0
	for b := new(trace.Batch); ; {
		if err := r.Read(b); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		for _, stretch := range b.Stretches {
			for _, e := range b.Events[stretch.From:stretch.To] {
				if e.Kind == trace.Enter && slices.ContainsFunc(unkept, func(gap trace.Interval) bool { return gap.From < e.Time && e.Time < gap.To }) {
					t.Fatalf("a call begins at %d, but the log is said to lack %v", e.Time, unkept)
				}
				before, seen := last[stretch.Goroutine.ID]
				var pause trace.Pause
				if last[stretch.Goroutine.ID] = e.Time; e.Kind == trace.Wait {
					pause = b.Details[e.Index].Pause
				}
				if seen && e.Time-pause.Duration() < before {
					t.Fatalf("goroutine %d, at %d, has %+v at %d", stretch.Goroutine.ID, before, pause, e.Time)
				}
				if !seen || !slices.ContainsFunc(l.islands, func(one island) bool { return before <= l.clock.time(one.to) && l.clock.time(one.to) < e.Time }) {
					continue
				}
				if crossings++; pause.State != trace.Unknown || pause.Duration() != e.Time-before {
					t.Errorf("goroutine %d crosses from %d to %d with %+v", stretch.Goroutine.ID, before, e.Time, pause)
				}
			}
		}
	}
	if crossings < 2 {
		t.Errorf("only %d goroutines cross a gap", crossings)
	}
}
