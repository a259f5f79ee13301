// Package gotool drives the go command: its flags, its environment and its list of packages.
package gotool

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A Tool is the go command as one build runs it.
type Tool struct {
	Dir   string   // the working directory, absolute
	Flags Flags    // from the command line
	Path  string   // of the command; empty for "go" on PATH
	Env   []string // settings on top of this process's
}

// Command returns a run of the go command with exactly these arguments.
func (t Tool) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, cmp.Or(t.Path, "go"), args...)
	cmd.Dir = t.Dir
	cmd.Env = append(cmd.Environ(), t.Env...)
	return cmd
}

// Offline returns a tool that downloads nothing, and tells no proxy what it is asked for.
func (t Tool) Offline() Tool {
	t.Env = append(slices.Clone(t.Env), "GOPROXY=off")
	return t
}

// An Error is what the go command printed when it failed.
type Error struct{ Output string }

func (e *Error) Error() string { return strings.TrimSpace(e.Output) }

func (t Tool) output(ctx context.Context, args ...string) (stdout, stderr []byte, err error) {
	var out, complaints bytes.Buffer
	cmd := t.Command(ctx, args...)
	cmd.Stdout, cmd.Stderr = &out, &complaints
	// A query is over in moments, a good part of them spent collecting a small heap.
	// The last value of a variable wins, so the user's own still does.
	cmd.Env = append([]string{"GOGC=400"}, cmd.Env...)
	switch err := cmd.Run(); {
	case errors.Is(err, exec.ErrNotFound):
		return nil, nil, errors.New("the go command is not on PATH; building with probes needs a Go toolchain")
	case err != nil && complaints.Len() > 0:
		return nil, nil, &Error{complaints.String()}
	case err != nil:
		return nil, nil, fmt.Errorf("go %s: %w", args[0], err)
	}
	return out.Bytes(), complaints.Bytes(), nil
}

// Env is the part of "go env" that matters here.
type Env struct {
	GOROOT, GOVERSION, GOOS, GOARCH, GOEXPERIMENT string
	GOMOD, GOWORK, GOMODCACHE, GOFLAGS            string
	// The processor's level decides which calls become instructions, and so what is inlined.
	GO386, GOAMD64, GOARM, GOARM64, GOPPC64, GORISCV64 string
}

// ReadEnv asks the go command for its environment. GOMOD and GOWORK are empty where there is no such file.
func (t Tool) ReadEnv(ctx context.Context) (Env, error) {
	var env Env
	out, _, err := t.output(ctx, append([]string{"env", "-json"}, fieldNames[Env]()...)...)
	if err != nil {
		return env, err
	}
	if err := json.Unmarshal(out, &env); err != nil {
		return env, fmt.Errorf("go env: %w", err)
	}
	if env.GOMOD == os.DevNull {
		env.GOMOD = ""
	}
	if env.GOWORK == "off" {
		env.GOWORK = ""
	}
	return env, nil
}

// ToolTags returns the build tags that stand for the toolchain's experiments, its default ones included.
func (t Tool) ToolTags(ctx context.Context) ([]string, error) {
	out, _, err := t.output(ctx, "list", "-f", `{{join context.ToolTags " "}}`, "unsafe")
	return strings.Fields(string(out)), err
}

// Before reports whether the go command is older than a release such as "go1.24".
// A development version is taken to be new.
func (e Env) Before(release string) bool {
	own, _, _ := strings.Cut(e.GOVERSION, " ")
	return version.IsValid(own) && version.Compare(own, release) < 0
}

// Root returns the folder of the workspace, or else of the main module, or "".
func (e Env) Root() string {
	for _, file := range []string{e.GOWORK, e.GOMOD} {
		if file != "" {
			return filepath.Dir(file)
		}
	}
	return ""
}

// AllFlags returns the flags in force: those of GOFLAGS, then those of the command line.
func (t Tool) AllFlags(env Env) Flags {
	var flags Flags
	for _, word := range Fields(env.GOFLAGS) {
		if flag, ok := parseFlag(word); ok {
			flags = append(flags, flag)
		}
	}
	return append(flags, t.Flags...)
}

// LoadFlags returns the flags of the command line that decide which files make up the build.
func (t Tool) LoadFlags() []string { return t.Flags.ofKind(loading).Words() }

// Abs returns path as the go command would understand it.
func (t Tool) Abs(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(t.Dir, path)
}

// Compile compiles a package as it is, with its tests if asked, and returns the compiler's complaints.
func (t Tool) Compile(ctx context.Context, patterns []string, tests bool) error {
	verb := []string{"build"}
	if tests {
		verb = []string{"test", "-c", "-vet=off"}
	}
	_, _, err := t.output(ctx, slices.Concat(verb, []string{"-o", os.DevNull}, t.LoadFlags(), patterns)...)
	return err
}

// Link builds a program of one file, which is in no module, and throws it away.
func (t Tool) Link(ctx context.Context, flags Flags, overlay, file string) error {
	_, _, err := t.output(ctx, slices.Concat([]string{"build", "-overlay=" + overlay, "-buildvcs=false", "-o", os.DevNull}, flags.Words(), []string{file})...)
	return err
}

// Get makes the main module require PACKAGE@VERSION.
func (t Tool) Get(ctx context.Context, versioned string) error {
	_, _, err := t.output(ctx, "get", "--", versioned)
	return err
}

// Within reports whether path is dir or lies below it.
func Within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return dir != "" && err == nil && filepath.IsLocal(rel)
}
