//go:build linux

package main

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// The toolchain tests its compiler and runtime with small programs that start with "// run". Each must
// end well and print what the file beside it says, in a default build too, unless the plain build fails here.
func TestHooksWithTheToolchainsPrograms(t *testing.T) {
	if !*thorough {
		t.Skip("needs -thorough")
	}
	tests := filepath.Join(strings.TrimSpace(string(outputOf(t, exec.Command("go", "env", "GOROOT")))), "test")
	module, programs := t.TempDir(), t.TempDir()
	inModule := func(words ...string) string {
		command := exec.Command(words[0], words[1:]...)
		command.Dir = module
		return string(outputOf(t, command))
	}
	inModule("go", "mod", "init", "example.com/run")
	sources := copyRunPrograms(t, tests, module)
	// The others are for another platform, or need more than their own file.
	buildable := strings.Fields(inModule("go", "list", "-e", "-export", "-f", `{{if and .Export (eq .Name "main")}}{{.ImportPath}}{{end}}`, "./..."))
	if t.Logf("%d of %d programs build", len(buildable), len(sources)); len(buildable) < 900 {
		t.Fatal("too few")
	}
	inModule(append([]string{"env", "-u", "INSTRUMENT_BUDGET", "instrument", "build", "-o", programs + string(filepath.Separator)}, buildable...)...)

	for _, importPath := range buildable {
		name := filepath.Base(importPath)
		t.Run(name, func(t *testing.T) {
			if name == "p-noinit" {
				t.Skip("it counts its package's init functions through a link name, and one more starts the recorder")
			}
			t.Parallel()
			want, _ := os.ReadFile(strings.TrimSuffix(sources[name], ".go") + ".out") // most print nothing
			logs := t.TempDir()
			passes := func(program string) (bool, []byte) {
				limited, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
				defer cancel()
				command := exec.CommandContext(limited, program)
				command.Dir, command.Env = tests, append(os.Environ(), "INSTRUMENT_BUDGET=", "INSTRUMENT_LIMIT=64MB", "INSTRUMENT_LOG="+filepath.Join(logs, "run"))
				got, err := command.CombinedOutput()
				return err == nil && bytes.Equal(got, want), got
			}
			ok, got := passes(filepath.Join(programs, name))
			if written, _ := os.ReadDir(logs); ok && len(written) > 0 {
				return
			}
			plain := filepath.Join(t.TempDir(), name)
			inModule("go", "build", "-o", plain, importPath)
			if ok, _ := passes(plain); !ok {
				t.Skip("the plain build fails too")
			}
			t.Errorf("%s wrote no log, or failed with\n%.600s", sources[name], got)
		})
	}
}

// copyRunPrograms gives each program a folder in the module, and returns their sources by folder.
func copyRunPrograms(t *testing.T, tests, module string) map[string]string {
	sources := map[string]string{}
	err := fs.WalkDir(os.DirFS(tests), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.Contains(path, ".dir/") {
			return err
		}
		text, err := os.ReadFile(filepath.Join(tests, path))
		if err != nil || !bytes.HasPrefix(text, []byte("// run\n")) {
			return err
		}
		name := "p-" + strings.ReplaceAll(strings.TrimSuffix(path, ".go"), "/", "-")
		sources[name] = filepath.Join(tests, path)
		if err := os.Mkdir(filepath.Join(module, name), 0o700); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(module, name, filepath.Base(path)), text, 0o600)
	})
	if err != nil {
		t.Fatal(err)
	}
	return sources
}
