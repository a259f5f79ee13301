package record

import (
	"bytes"
	"encoding/json"
	"go/build"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"

	"github.com/instrument/instrument/internal/rewrite/hooks"
)

func TestAssemblyWithThisToolchainsLayout(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("only amd64 has probes in assembly")
	}
	replaced, err := filepath.Abs(filepath.Join(Recorder, layoutFile))
	if err != nil {
		t.Fatal(err)
	}
	root := build.Default.GOROOT
	texts := map[string][]byte{replaced: []byte(Inspect(Toolchain{GOROOT: root, GOOS: runtime.GOOS, GOARCH: runtime.GOARCH, Tags: build.Default.ToolTags}))}
	sources := map[string][]byte{}
	for _, path := range hooks.Edited() {
		if sources[path], err = os.ReadFile(filepath.Join(root, "src", path)); err != nil {
			t.Fatal(err)
		}
	}
	edited, err := hooks.For(sources)
	if err != nil {
		t.Fatal(err)
	}
	for path, text := range edited.Files {
		texts[filepath.Join(root, "src", path)] = text
	}

	folder, replace := t.TempDir(), map[string]string{}
	write := func(name string, text []byte) string {
		path := filepath.Join(folder, name)
		if err := os.WriteFile(path, text, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	for path, text := range texts {
		replace[path] = write(strconv.Itoa(len(replace))+filepath.Base(path), text)
	}
	replacing, _ := json.Marshal(map[string]any{"Replace": replace})
	overlay := write("overlay.json", replacing)
	out, err := exec.Command("go", "test", "-overlay", overlay, "-vet=off", "-v", "-run", "Assembly", "./"+Recorder).CombinedOutput()
	if err != nil || !bytes.Contains(out, []byte("--- PASS: TestAssemblyWritesWhatGoWrites")) {
		t.Errorf("%v\n%s", err, out)
	}
}
