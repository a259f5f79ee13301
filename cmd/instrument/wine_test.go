//go:build linux

package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/views"
)

var wine = flag.Bool("wine", false, "run the recorder and the command for Windows under Wine")

// startWine makes a new Wine installation, and returns its setting.
func startWine(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	prefix := "WINEPREFIX=" + filepath.Join(folder, "prefix")
	run := func(words ...string) {
		cmd := exec.Command(words[0], words[1:]...)
		cmd.Dir, cmd.Env = folder, append(os.Environ(), prefix)
		if err := cmd.Run(); err != nil {
			t.Errorf("%q: %v; this test needs Debian's wine, wine64 and binutils", words, err)
		}
	}
	t.Setenv("WINEDEBUG", "-all")
	t.Cleanup(func() { run("wineserver", "-w") })
	run("wineboot", "-i")
	// Go takes its random numbers from a library that Wine 8 lacks, so this one passes the call on.
	exports := "LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng=advapi32.SystemFunction036\n"
	if err := os.WriteFile(filepath.Join(folder, "prng.def"), []byte(exports), 0o600); err != nil {
		t.Fatal(err)
	}
	run("ld", "-m", "i386pep", "--dll", "-e", "0", "-o", "prefix/drive_c/windows/system32/bcryptprimitives.dll", "prng.def")
	if t.Failed() {
		t.FailNow()
	}
	return prefix
}

func TestUnderWine(t *testing.T) {
	if !*wine {
		t.Skip("needs -wine")
	}
	prefix, windows := startWine(t), []string{"GOOS=windows", "GOARCH=amd64"}
	programs := map[string]string{
		"counter":             buildWithProbes(t, "windows", windows),
		"performance counter": buildWithProbes(t, "windows", windows, "-tags=purego"),
	}
	for clock, program := range programs {
		for _, mode := range countingModes {
			// The names of variables ignore case there.
			r := record(t, prefix, "Instrument_Mode="+mode, "wine", program, "100000")
			report := r.report(views.Options{Raw: true})
			report.wantCalls(map[string]int64{"main": 1, "leaf": 400_000})
			if p := report.Processes[0]; p.Mode != mode || !p.Ended || p.Platform != "windows/amd64" || len(report.Warnings) > 0 {
				t.Errorf("%s, %s: got %+v, %q", clock, mode, p, report.Warnings)
			}
			var least, most float64
			_, _ = fmt.Sscan(r.stdout.String(), &least, &most)
			if spin := float64(report.function("spin").Total.Value); mode != "count" && (spin < least*0.995 || spin > most*1.005) {
				t.Errorf("%s, %s: spin took %v ns, want %v to %v", clock, mode, spin, least, most)
			}
		}
	}

	r := record(t, prefix, "INSTRUMENT_KEEP=last", "INSTRUMENT_LIMIT=300KB", "INSTRUMENT_SAMPLE=100", "wine", programs["counter"], "100000", "kill")
	report := r.report(views.Options{})
	report.wantCalls(map[string]int64{"leaf": 400_000, "last": 1})
	report.wantOpen("main")
	if p := report.Processes[0]; p.Ended || p.Damaged || p.LostCalls == 0 || report.function("last").Lost > 0 || r.logSize() > 300e3 {
		t.Errorf("a flight recorder that was killed left %+v, %q", p, report.Warnings)
	}

	command := filepath.Join(t.TempDir(), "instrument.exe")
	build := exec.Command("go", "build", "-o", command, ".")
	build.Env = append(os.Environ(), windows...)
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	logs := record(t, prefix, "wine", programs["counter"], "1000").folder
	for want, args := range map[string][]string{
		"main.leaf":       {"report", filepath.Join(logs, "p_*.log")},
		`"windows/amd64"`: {"report", logs, "-format", "json"},
		"</html>":         {"report", logs, "-format", "html"},
		"-max-calls":      {"diff", filepath.Join(logs, "p_*.log"), logs, "-max-calls", "+0%"},
	} {
		if got := record(t, append([]string{prefix, "wine", command}, args...)...).stdout.String(); !strings.Contains(got, want) {
			t.Errorf("%q printed no %s:\n%.1000s", args, want, got)
		}
	}
}
