package rewrite

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/rewrite/gotool"
)

// An Executable is a program that was built for Run. Close removes it.
type Executable struct {
	// Command is the program with the arguments that it was loaded with, after -exec if that was given.
	Command []string
	file    string
	release func()
}

// Close removes the executable.
func (e *Executable) Close() error {
	defer e.release()
	return os.Remove(e.file)
}

// Executable builds the one main package. The go command's complaints go to stderr.
func (b *Builder) Executable(ctx context.Context, stderr io.Writer) (*Executable, error) {
	program := b.assembly.program
	roots := program.all.Roots()
	if len(roots) > 1 {
		return nil, fmt.Errorf("%s is %d packages; name the one to run", program.args.Patterns[0], len(roots))
	}
	if roots[0].Name != "main" {
		return nil, fmt.Errorf("package %s is not a main package", roots[0].ImportPath)
	}
	dir, release, err := b.Scratch("run")
	if err != nil {
		return nil, err
	}
	// The go command does not link again if it finds the last program up to date.
	// Each run has its own name for that file, which another may replace at any time.
	kept, file := filepath.Join(filepath.Dir(dir), "last"), filepath.Join(dir, b.executableName())
	executable := &Executable{file: file, release: release}
	_ = os.Link(kept, file) // only time is lost
	build := b.command(ctx, "build", []string{"-o", file}, nil)
	build.Stdout, build.Stderr = stderr, stderr
	if err := build.Run(); err != nil {
		executable.Close()
		return nil, err
	}
	// The kept name is outside the private folder, and a program holds its source's strings and embedded files.
	if os.Chmod(file, 0o700) == nil && os.Link(file, file+".kept") == nil {
		_ = os.Rename(file+".kept", kept)
		os.Remove(file + ".kept") // Rename leaves this name if both names were one file already
	}
	executable.Command = slices.Concat(b.launcher(), []string{file}, program.args.Program)
	return executable, nil
}

// launcher returns what starts the program, as go run would choose it.
func (b *Builder) launcher() []string {
	program := b.assembly.program
	if command, ok := program.flags.Lookup("exec"); ok {
		return gotool.Fields(command)
	}
	if program.env.GOOS != runtime.GOOS || program.env.GOARCH != runtime.GOARCH {
		if path, err := exec.LookPath("go_" + program.env.GOOS + "_" + program.env.GOARCH + "_exec"); err == nil {
			return []string{path}
		}
	}
	return nil
}

var majorVersion = regexp.MustCompile(`/v([2-9]|[1-9]\d+)$`)

func (b *Builder) executableName() string {
	program := b.assembly.program
	name := path.Base(majorVersion.ReplaceAllString(program.all.Roots()[0].ImportPath, ""))
	if program.args.Files() {
		name = strings.TrimSuffix(filepath.Base(program.args.Patterns[0]), ".go")
	}
	if program.env.GOOS == "windows" {
		name += ".exe"
	}
	return name
}
