//go:build linux

package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/views"
)

var hangs = flag.Bool("hangs", false, "run the toolchain's blocking bugs, and some of the standard library's tests")

// lingering keeps the process for a while after a kernel, some of which end within a millisecond of their bug.
const lingering = `package main

import "time"

func init() {
	for name, kernel := range cmds {
		cmds[name] = func() { kernel(); time.Sleep(100 * time.Millisecond) }
	}
}
`

var (
	kernelName   = regexp.MustCompile(`register\("(\w+)"`)
	leakedHeader = regexp.MustCompile(`^goroutine (\d+) \[([^\]]*)\(leaked\)`)
	kernelFrame  = regexp.MustCompile(`/kernels/(\w+\.go:\d+)`)
)

// buildKernels builds the GoKer kernels of the toolchain in use, and returns their names.
func buildKernels(t *testing.T) (binary string, names []string) {
	t.Helper()
	root := strings.TrimSpace(string(outputOf(t, exec.Command("go", "env", "GOROOT"))))
	sources, _ := filepath.Glob(filepath.Join(root, "src/runtime/testdata/testgoroutineleakprofile/goker/*.go"))
	if len(sources) == 0 {
		t.Fatal("this toolchain has no GoKer kernels")
	}
	folder := filepath.Join(t.TempDir(), "kernels")
	files := map[string]string{"go.mod": "module example.com/kernels\ngo 1.26\n", "zz_lingering.go": lingering}
	for _, source := range sources {
		text, err := os.ReadFile(source)
		if err != nil {
			t.Fatal(err)
		}
		files[filepath.Base(source)] = string(text)
		if found := kernelName.FindSubmatch(text); found != nil {
			names = append(names, string(found[1]))
		}
	}
	writeFolder(t, folder, files)
	binary = filepath.Join(folder, "kernels.exe")
	build := exec.Command("instrument", "build", "-o", binary, ".")
	build.Dir, build.Env = folder, append(os.Environ(), "GOEXPERIMENT=goroutineleakprofile")
	outputOf(t, build)
	return binary, names
}

func writeFolder(t testing.TB, folder string, files map[string]string) {
	t.Helper()
	if err := os.MkdirAll(folder, 0o777); err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

// A leak is a goroutine that Go's own profile proves leaked.
type leak struct {
	id     uint64
	line   string
	onLock bool
}

func leaksIn(profile string) (leaks []leak) {
	for stack := range strings.SplitSeq(profile, "\n\n") {
		if header, frame := leakedHeader.FindStringSubmatch(stack), kernelFrame.FindStringSubmatch(stack); header != nil && frame != nil {
			id, _ := strconv.ParseUint(header[1], 10, 64)
			leaks = append(leaks, leak{id, frame[1], strings.Contains(header[2], "Mutex")})
		}
	}
	return leaks
}

func activitiesOf(report *model.Report) map[uint64]model.Activity {
	all := map[uint64]model.Activity{}
	for _, open := range report.Open {
		all[open.Goroutine] = open.Activity
	}
	for _, outside := range report.Outside {
		all[outside.Goroutine] = outside.Activity
	}
	return all
}

func lineOf(at *model.Place) string {
	if at == nil {
		return ""
	}
	return fmt.Sprintf("%s:%d", path.Base(at.File), at.Line)
}

// Every goroutine that Go's leak profile proves leaked has the same line in the report, and a holder if it
// waits for a lock. In four kernels of five that show their bug, such a goroutine is called stuck.
func TestHangsOfGoKer(t *testing.T) {
	if !*hangs {
		t.Skip("needs -hangs")
	}
	binary, kernels := buildKernels(t)
	var shown, called, goroutines, onLocks int
	for _, kernel := range kernels {
		t.Run(kernel, func(t *testing.T) {
			var r *recording
			var leaks []leak
			for try := 0; try < 5 && len(leaks) == 0; try++ { // many of the bugs depend on the schedule
				r = record(t, "GODEBUG=asyncpreemptoff=1", binary, kernel)
				leaks = leaksIn(r.stdout.String())
			}
			if len(leaks) == 0 {
				t.Skip("the bug did not show")
			}
			report := r.report(views.Options{})
			found := activitiesOf(report.Report)
			for _, l := range leaks {
				if a := found[l.id]; lineOf(a.At) != l.line || l.onLock && len(a.Holders) == 0 {
					t.Fatalf("goroutine %d is leaked at %s, and the report has %+v at %v", l.id, l.line, a, a.At)
				} else if goroutines++; l.onLock {
					onLocks++
				}
			}
			if shown++; slices.ContainsFunc(leaks, func(l leak) bool { return found[l.id].Stuck != "" }) {
				called++
				t.Log(report.Hangs[0].Headline)
			} else {
				t.Logf("missed %d, the first at %s", len(leaks), leaks[0].line)
			}
		})
	}
	t.Logf("%d of %d kernels showed their bug, and %d were called stuck; %d goroutines have the right line, and %d a holder", shown, len(kernels), called, goroutines, onLocks)
	if 5*called < 4*shown || 2*shown < len(kernels) {
		t.Error("that is too few")
	}
}

// Passing tests of packages that are full of locks, pools and workers raise no alarm.
func TestHangsAreNotFoundInPassingTests(t *testing.T) {
	if !*hangs {
		t.Skip("needs -hangs")
	}
	folder := t.TempDir()
	writeFolder(t, folder, map[string]string{"go.mod": "module example.com/none\ngo 1.26\n"})
	for _, pkg := range []string{"sync", "database/sql", "net/http"} {
		t.Run(pkg, func(t *testing.T) {
			r := prepareRecording(t, "instrument", "test", "-short", "-quiet", pkg)
			r.Dir, r.Args = folder, append(r.Args, "-log", filepath.Join(r.folder, "p"))
			if err := r.Run(); err != nil {
				t.Fatalf("%v\n%s%s", err, &r.stdout, &r.stderr)
			}
			for _, hang := range r.report(views.Options{}).Hangs {
				t.Error(hang.Headline, hang.Evidence)
			}
		})
	}
}
