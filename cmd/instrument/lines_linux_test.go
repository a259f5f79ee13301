package main

import (
	"flag"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/instrument/instrument/internal/analysis/names"
	"github.com/instrument/instrument/internal/analysis/views"
)

// The first tests are part of TestPlaces, and read reports of the same program.

func testLines(t *testing.T, program string) {
	for _, setting := range []string{"INSTRUMENT_MODE=trace", "INSTRUMENT_MODE=time"} {
		lines := record(t, setting, program, "burn").report(views.Options{}).Lines
		if len(lines) == 0 || lines[0].Function != "places/dep.Burn" || !near(lines[0].CPU.Value, 300e6, 0.4) {
			t.Errorf("%s: the call of sha256 is not the hottest line: %+v", setting, lines)
		}
		hang := prepareRecording(t, setting, program, "hang")
		_ = hang.Run()
		waited := map[string]int64{}
		for _, line := range hang.report(views.Options{}).Lines {
			waited[line.Function] += line.Open
		}
		if waited["places/dep.Wait"] == 0 {
			t.Errorf("%s: the waits that a kill ended are at %v", setting, waited)
		}
	}
	if report := record(t, "INSTRUMENT_SAMPLE=0", program, "burn").report(views.Options{}); report.Samples != nil || report.Profile.CPU.Measured {
		t.Errorf("a rate of 0 gave samples: %+v", report.Samples)
	}
}

func testHeapProfile(t *testing.T, program string) {
	r := prepareRecording(t, program, "heap")
	_ = r.Run() // it ends in a kill
	heap := exportProfile(t, r.folder, "memory")
	for kind, want := range map[string]int64{"inuse_space": 88 << 20, "peak_space": 120 << 20, "alloc_space": 376 << 20} {
		got, _ := flatValues(t, readProfile(t, heap), kind)
		if t.Logf("%s: %d of %d", kind, got["places/dep.Fill"], want); !near(got["places/dep.Fill"], want, 0.15) {
			t.Errorf("%s is %v, want %d", kind, got, want)
		}
	}
}

func testProfileGuidesCompiler(t *testing.T, program string) {
	cpu := exportProfile(t, record(t, program, "burn").folder, "lines")
	// The compiler takes each sample's innermost call, and finds it by its distance from the caller's first line.
	if edges := outputOf(t, exec.Command("go", "tool", "preprofile", "-i", cpu)); !regexp.MustCompile(`sha256\.\S+\n\S*sha256\.block\S*\n\d\d? \d+\n`).Match(edges) {
		t.Errorf("the hot call is not among:\n%s", edges)
	}
}

func exportProfile(t *testing.T, logs, view string) string {
	path := filepath.Join(t.TempDir(), view+".pprof")
	outputOf(t, exec.Command("instrument", "report", logs, "-view", view, "-o", path))
	return path
}

func readProfile(t *testing.T, path string) *profile.Profile {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	p, err := profile.ParseData(data)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// flatValues adds up a sample type by the innermost function, as "pprof -top" does.
func flatValues(t *testing.T, p *profile.Profile, kind string) (flat map[string]int64, all int64) {
	index, err := p.SampleIndexByName(kind)
	if err != nil {
		t.Fatal(err)
	}
	flat = map[string]int64{}
	for _, s := range p.Sample {
		// On a busy machine Go's profile has many samples in the preemption that came with them. Logs bill the interrupted function.
		at := s.Location
		for len(at) > 1 && strings.HasPrefix(at[0].Line[0].Function.Name, "runtime.asyncPreempt") {
			at = at[1:]
		}
		flat[names.Clean(at[0].Line[0].Function.Name)] += s.Value[index]
		all += s.Value[index]
	}
	return flat, all
}

var goldmark = flag.Bool("goldmark", false, "fetch goldmark, and compare our profiles of it with pprof's")

const goldmarkDriver = `package main

import (
	"io"
	"os"
	"runtime"
	"runtime/pprof"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
)

func main() {
	text, _ := os.ReadFile("manual.md")
	if len(os.Args) > 1 {
		cpu, _ := os.Create("cpu.pprof")
		heap, _ := os.Create("heap.pprof")
		pprof.StartCPUProfile(cpu)
		defer pprof.WriteHeapProfile(heap)
		defer runtime.GC()
		defer pprof.StopCPUProfile()
	}
	converter := goldmark.New(goldmark.WithExtensions(extension.GFM))
	for range 2500 {
		converter.Convert(text, io.Discard)
	}
}
`

func TestSharesAgreeWithPprof(t *testing.T) {
	if !*goldmark {
		t.Skip("needs -goldmark")
	}
	dir := t.TempDir()
	pages, _ := filepath.Glob("../../docs/*.md")
	manual := outputOf(t, exec.Command("cat", pages...))
	for name, text := range map[string]string{"main.go": goldmarkDriver, "go.mod": "module driver\n", "manual.md": string(manual)} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, command := range []string{"go get github.com/yuin/goldmark@v1.8.8", "go run . profiled", "instrument run . -quiet -budget 10% -log logs/"} {
		words := strings.Fields(command)
		cmd := exec.Command(words[0], words[1:]...)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", command, err, out)
		}
	}
	ours := readProfile(t, exportProfile(t, filepath.Join(dir, "logs"), "lines"))
	for kind, file := range map[string]string{"cpu": "cpu.pprof", "alloc_space": "heap.pprof"} {
		want, wantAll := flatValues(t, readProfile(t, filepath.Join(dir, file)), kind)
		got, gotAll := flatValues(t, ours, kind)
		for _, name := range slices.SortedFunc(maps.Keys(want), func(a, b string) int { return int(want[b] - want[a]) })[:10] {
			plain, traced := 100*float64(want[name])/float64(wantAll), 100*float64(got[name])/float64(gotAll)
			if t.Logf("%-11s %5.1f%% %5.1f%%  %s", kind, plain, traced, name); math.Abs(plain-traced) > 3 {
				t.Errorf("%s: %s is more than three points off", kind, name)
			}
		}
	}
}
