//go:build linux

package main

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/views"
)

var thorough = flag.Bool("thorough", false, "also try the hooks with other compiler flags, Go releases and targets")

func TestHooksInTurmoil(t *testing.T) {
	t.Parallel()
	wantCalmInTurmoil(t, buildWithProbes(t, "turmoil", nil))
}

func TestHooksUnderTheRaceDetector(t *testing.T) {
	if !*thorough && os.Getenv("CI") != "true" {
		t.Skip("needs -thorough or CI=true")
	}
	t.Parallel()
	wantCalmInTurmoil(t, buildWithProbes(t, "turmoil", []string{"CGO_ENABLED=1"}, "-race"))
	wantPlaces(t, buildWithProbes(t, "places", []string{"CGO_ENABLED=1"}, "-race"))
}

// An experiment adds to the runtime's version, which the linker can do without compiling anything again.
func TestHooksWhateverTheVersionSays(t *testing.T) {
	t.Parallel()
	program := buildWithProbes(t, "recorder", nil, "-ldflags=-X=runtime.buildVersion=go1.26.8-X:jsonv2")
	if report := record(t, program, "work", "1", "1").report(views.Options{}); !report.Processes[0].Hooked || len(report.Warnings) > 0 {
		t.Errorf("got %+v, %q", report.Processes[0], report.Warnings)
	}
}

func TestHooksWithOtherBuilds(t *testing.T) {
	if !*thorough {
		t.Skip("needs -thorough")
	}
	for _, words := range [][]string{
		{"CGO_ENABLED=0", "-gcflags=all=-N -l"}, {"CGO_ENABLED=0", "-trimpath"},
		{"GOEXPERIMENT=jsonv2"}, {"GOTOOLCHAIN=go1.24.9"}, {"GOTOOLCHAIN=go1.25.3"}, {"GOTOOLCHAIN=go1.27.3"},
	} {
		t.Run(words[len(words)-1], func(t *testing.T) {
			wantCalmInTurmoil(t, buildWithProbes(t, "turmoil", words[:1], words[1:]...))
			wantPlaces(t, buildWithProbes(t, "places", words[:1], words[1:]...))
			if strings.HasSuffix(words[0], "go1.27.3") { // the services need Go 1.26
				wantCauses(t, record(t, append([]string{buildWithProbes(t, "services", words, "-select", "services.sel")}, carriers...)...).folder)
			}
		})
	}
	t.Run("first use of a toolchain", func(t *testing.T) {
		builds, err := exec.Command("go", "env", "GOCACHE").Output()
		if err != nil {
			t.Fatal(err)
		}
		env := []string{"GOTOOLCHAIN=go1.27.3", "XDG_CACHE_HOME=" + t.TempDir(), "GOCACHE=" + strings.TrimSpace(string(builds))}
		wantCalmInTurmoil(t, buildWithProbes(t, "turmoil", env))
	})
	t.Run("arm64", func(t *testing.T) {
		emulator, err := exec.LookPath("qemu-aarch64")
		if err != nil {
			t.Fatal(err)
		}
		wantCalmInTurmoil(t, emulator, buildWithProbes(t, "turmoil", []string{"GOARCH=arm64"}))
		wantPlaces(t, emulator, buildWithProbes(t, "places", []string{"GOARCH=arm64"}))
	})
}

// wantCalmInTurmoil checks what the program prints, and that what each call allocates is its own.
func wantCalmInTurmoil(t *testing.T, command ...string) {
	const steps = 200*36 + 1
	for _, settings := range [][]string{
		{"INSTRUMENT_MODE=trace"}, {"INSTRUMENT_MODE=time"}, {"INSTRUMENT_KEEP=last", "INSTRUMENT_LIMIT=256KB"}, {"INSTRUMENT_LIMIT=64KB"},
	} {
		r := record(t, append(append(settings, command...), "200")...)
		if got := r.stdout.String(); got != "7201 steps; trace and profile written: true\n" {
			t.Errorf("%v printed %q", settings, got)
		}
		report := r.report(views.Options{})
		report.wantCalls(map[string]int64{"step": steps, "callThroughC": 200})
		if !strings.HasPrefix(settings[0], "INSTRUMENT_MODE=") {
			continue
		}
		// Starting the collector allocates too, on whichever goroutine does it.
		step := report.function("step")
		if extra := step.SelfAllocs.Value - 2*steps; len(report.Warnings) > 0 || extra < 0 || extra > steps/50 || step.SelfBytes.Value < steps*(2048+24) {
			t.Errorf("%v gave %+v, %q", settings, step.Usage, report.Warnings)
		}
	}
}

// The tests of the packages that the hooks touch must pass while the hooks record.
func TestHooksWithTheRuntimesOwnTests(t *testing.T) {
	if !*thorough {
		t.Skip("needs -thorough")
	}
	selector := filepath.Join(t.TempDir(), "tests.sel")
	if err := os.WriteFile(selector, []byte("testing.tRunner\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, pkg := range []string{"runtime", "runtime/trace", "sync", "time", "context", "iter", "testing/synctest"} {
		t.Run(pkg, func(t *testing.T) {
			test := exec.Command("instrument", "test", "-quiet", "-select", selector, "-keep", "last", "-limit", "16MB", "-short", "-vet=off",
				"-skip", "^TestTimeTimerType$", pkg) // which counts the fields of a timer
			// With GO_GCFLAGS set, those tests skip that build other programs, which would have no hooks.
			test.Dir, test.Env = t.TempDir(), append(os.Environ(), "GO_GCFLAGS=-e")
			if out, err := test.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}
