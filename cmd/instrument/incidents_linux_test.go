package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/render/readback"
	"github.com/instrument/instrument/internal/table"
)

// testIncidents takes snapshots of a flight recorder that overlap, and others with a gap between them.
// However they are read or exported, each call that any of them has is there once.
func testIncidents(t *testing.T, program string) {
	s := steer(t, "INSTRUMENT_KEEP=last", "INSTRUMENT_LIMIT=1MB", "INSTRUMENT_BUDGET=off", "GOMAXPROCS=1", program)
	kept, cron := &recording{t: t, folder: t.TempDir()}, t.TempDir()
	take := func() {
		s.ctl("a snapshot of process", "snapshot", "-o", kept.folder)
		wantOutcome(t, 0, "exported 1 log", "report", s.folder, "-format", "parquet", "-o", cron, "-hide", "leaf|warm")
	}
	// Each round overwrites the one before, and has a call that is open in its first snapshot.
	round := func() {
		s.do("hot", 300_000)
		s.do("named", 5)
		s.do("hold", 0)
		take()
		s.do("release", 0)
		s.do("named", 7)
		take()
	}
	round()
	round()
	s.kill()
	want := map[string]int{"main.named": 24, "main.awaited": 24, "main.hold": 2, "main.main": 1}

	snapshots, _ := filepath.Glob(filepath.Join(kept.folder, "*"))
	if len(snapshots) != 4 {
		t.Fatalf("the snapshots are %v", snapshots)
	}
	r := kept.report(views.Options{})
	for _, name := range []string{"named", "hold"} {
		if f := r.function(name); f.Calls.Value != int64(want["main."+name]) || f.Lost != 0 || f.Partial != 0 || f.Unfinished.Value != 0 {
			t.Errorf("read together, the snapshots have %+v for %s", f, name)
		}
	}
	r.wantWarning("except in 1 gap")

	// A row sets beside its time only the calls that it is of, and not those that were overwritten.
	timed := r.function("warm").Calls.Value - r.function("warm").Lost
	for _, view := range []string{"summary", "states"} {
		if got := wantOutcome(t, 0, " "+table.Count.Format(table.Int(timed))+" ", "report", kept.folder, "-view", view); strings.Contains(got, " 60,000 ") || strings.Contains(got, " in all") {
			t.Errorf("the %s view mixes the whole run with a part of it:\n%s", view, got)
		}
	}

	wantRows(t, "exports of the live log", cron, want)
	random := rand.New(rand.NewPCG(1, 2))
	for range 3 {
		lake := t.TempDir()
		random.Shuffle(len(snapshots), func(i, j int) { snapshots[i], snapshots[j] = snapshots[j], snapshots[i] })
		for _, path := range append(slices.Clone(snapshots), kept.folder) {
			wantOutcome(t, 0, "exported", "report", path, "-format", "parquet", "-o", lake, "-hide", "leaf|warm")
		}
		wantRows(t, fmt.Sprint(snapshots), lake, want)
	}

	data, err := os.ReadFile(snapshots[0])
	must(t, err)
	for _, at := range []int{bytes.Index(data, []byte("limit=")), len(data) / 2, len(data) - 60} {
		damaged := slices.Clone(data)
		damaged[at] ^= 1
		must(t, os.WriteFile(snapshots[0], damaged, 0o600))
		wantOutcome(t, 0, "The log is damaged", "report", snapshots[0], "-view", "functions")
	}
}

func wantRows(t *testing.T, what, lake string, want map[string]int) {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(lake, "*", "*", "*.parquet"))
	got, ids, parents := map[string]int{}, map[any]bool{}, map[any]bool{}
	for _, path := range files {
		data, err := os.ReadFile(path)
		must(t, err)
		for _, row := range readback.Parquet(t, data) {
			got[row["name"].(string)]++
			if ids[row["call_id"]] || row["name"] == "main.hold" && row["outcome"] != "returned" {
				t.Errorf("%s: %v is repeated, or a piece of a call that a snapshot has whole", what, row)
			}
			if ids[row["call_id"]] = true; row["name"] == "main.named" {
				parents[row["parent_id"]] = true
			}
		}
	}
	for name, calls := range want {
		if got[name] != calls {
			t.Errorf("%s: %d rows of %s, want %d", what, got[name], name, calls)
		}
	}
	for parent := range parents {
		if !ids[parent] {
			t.Errorf("%s: no row has the id %v, which others name as their parent", what, parent)
		}
	}
}
