package rewrite_test

import (
	"fmt"
	"go/version"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/rewrite"
)

// TestGoReleases traces the chart example on the oldest release that takes hooks, which also overlooks an overlay's
// new standard packages. With -thorough it does so on every supported release. It downloads them.
func TestGoReleases(t *testing.T) {
	if !*thorough && os.Getenv("CI") != "true" {
		t.Skip("needs -thorough or CI=true")
	}
	chart := func(t *testing.T) string {
		dir := t.TempDir()
		check(t, os.CopyFS(dir, os.DirFS("../../testdata/chart")))
		return dir
	}
	rules, err := os.ReadFile("../../testdata/chart/chart.sel")
	check(t, err)
	chosen := selection(string(rules))
	dir := chart(t)
	want, wantCalls := record(t, dir, "trace", build(t, dir, chosen))
	if len(wantCalls) == 0 {
		t.Fatal("the example made no calls")
	}
	releases := []string{"go1.24.9"}
	if *thorough {
		releases = append(releases, "go1.21.13", "go1.26.0", "go1.22.12", "go1.23.12", "go1.25.3")
	}
	for _, release := range releases {
		t.Run(release, func(t *testing.T) {
			t.Setenv("GOTOOLCHAIN", release)
			t.Setenv("GODEBUG", "goindex=0") // which is also how the go command treats new files
			dir := chart(t)
			compare := func(program string, wantHooks bool) {
				t.Helper()
				if built := mustRun(t, dir, "go", "version", program).stdout; !strings.Contains(built, release) {
					t.Errorf("go version says %s", built)
				}
				if got, calls := record(t, dir, "trace", program); got.stdout != want.stdout || got.stderr != want.stderr || !maps.Equal(calls, wantCalls) {
					t.Errorf("it printed %q and %q, and made the calls %v; want %v", got.stdout, got.stderr, calls, wantCalls)
				}
				if _, report := recordReport(t, dir, "trace", program); report.Processes[0].Hooked != wantHooks || wantHooks && report.Usage.SelfAllocs.Value == 0 {
					t.Errorf("want hooks: %t; got %+v and %+v", wantHooks, report.Processes[0], report.Usage)
				}
			}
			takesHooks := version.Compare(release, "go1.24") >= 0
			compare(build(t, dir, chosen), takesHooks)
			if release == releases[0] || *thorough {
				// Gates and goldens refuse a log with no orderly end, and a test's is os.Exit.
				tests, prefix := filepath.Join(t.TempDir(), "tests"), filepath.Join(t.TempDir(), "p")
				goWithProbes(t, rewrite.Test, dir, chosen, "-ldflags=-w", "-c", "-o", tests, "./store")
				got := run(t, filepath.Join(dir, "store"), []string{"INSTRUMENT_LOG=" + prefix}, tests)
				logs, err := logs.Open(fmt.Sprintf("%s_%d.log", prefix, got.pid))
				check(t, err)
				defer logs.Close()
				analysis, err := engine.New(logs, views.Options{})
				check(t, err)
				if !strings.Contains(got.stdout, "PASS") || !analysis.Processes()[0].Ended {
					t.Errorf("the tests printed %q, and left %+v", got.stdout, analysis.Processes())
				}
			}
			for _, shadow := range []string{"", t.TempDir()} {
				tree, err := plan(t, rewrite.Config{Dir: dir, Verb: rewrite.Generate, Hooks: rewrite.UsualHooks}, chosen).Generate(t.Context(), shadow)
				check(t, err)
				buildIt := slices.Concat([]string{"env"}, tree.Build, []string{"-ldflags=-w", "-o", "program"})
				mustRun(t, dir, buildIt...)
				compare("./program", takesHooks)
				if shadow == "" {
					edited := "package store\n\n// Edited.\n"
					original, err := os.ReadFile(filepath.Join(dir, "store", "sensors.go"))
					check(t, err)
					write(t, dir, "store/sensors.go", strings.Replace(string(original), "package store\n", edited, 1))
					mustRun(t, dir, buildIt...)
					if got := mustRun(t, dir, "./program").stderr; !strings.Contains(got, "store/sensors.go has changed") {
						t.Errorf("from a stale tree it printed %q", got)
					}
				}
			}
		})
	}
}

func TestTheRecorderLeavesImportedPackagesAlone(t *testing.T) {
	t.Parallel()
	dir := module(t, "main.go", `package main

import (
	"debug/plan9obj"
	"encoding/ascii85"
)

func main() { print(plan9obj.Magic64, " ", ascii85.MaxEncodedLen(4)) }
`)
	if got, calls := record(t, dir, "trace", build(t, dir, selection(everything))); got.stderr != "32768 5" || calls["main.main"] != 1 {
		t.Errorf("it printed %q and made the calls %v", got.stderr, calls)
	}
}
