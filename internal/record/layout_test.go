package record

import (
	"bytes"
	"encoding/json"
	"go/build"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

func TestAssemblyWithThisToolchainsLayout(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("only amd64 has probes in assembly")
	}
	folder := t.TempDir()
	layout, overlay := filepath.Join(folder, "layout.go"), filepath.Join(folder, "overlay.json")
	replaced, err := filepath.Abs(filepath.Join(Recorder, layoutFile))
	if err != nil {
		t.Fatal(err)
	}
	replacing, _ := json.Marshal(map[string]any{"Replace": map[string]string{replaced: layout}})
	toolchain := Toolchain{GOROOT: build.Default.GOROOT, GOOS: runtime.GOOS, GOARCH: runtime.GOARCH, Tags: build.Default.ToolTags}
	for path, text := range map[string][]byte{overlay: replacing, layout: []byte(Inspect(toolchain))} {
		if err := os.WriteFile(path, text, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	out, err := exec.Command("go", "test", "-overlay", overlay, "-vet=off", "-v", "-run", "Assembly", "./"+Recorder).CombinedOutput()
	if err != nil || !bytes.Contains(out, []byte("--- PASS: TestAssemblyWritesWhatGoWrites")) {
		t.Errorf("%v\n%s", err, out)
	}
}
