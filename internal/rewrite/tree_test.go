package rewrite_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/rewrite"
)

func twoFiles(t *testing.T) string {
	return module(t, "main.go", "package main\n\nfunc main() { left(); right() }\n",
		"left.go", "package main\n\nfunc left() {}\n", "right.go", "package main\n\nfunc right() {}\n")
}

// shadows returns the stored files whose names end in suffix.
func shadows(t *testing.T, dir, suffix string) (paths []string) {
	check(t, filepath.WalkDir(filepath.Join(dir, ".instrument"), func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, suffix) {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func TestOverlappingBuildsKeepTheirOwnProbes(t *testing.T) {
	t.Parallel()
	dir := twoFiles(t)
	slow, err := plan(t, rewrite.Config{Dir: dir, Verb: rewrite.Build, Args: []string{"-o", "slow.exe"}}, selection("left\n")).Open(t.Context(), "")
	check(t, err)
	if _, calls := record(t, dir, "count", build(t, dir, selection("right\n"))); len(calls) != 1 || calls["main.right"] != 1 {
		t.Errorf("the second build has the calls %v", calls)
	}
	if out, err := slow.Command(t.Context(), nil).CombinedOutput(); err != nil {
		t.Fatalf("the first build: %v\n%s", err, out)
	}
	if _, calls := record(t, dir, "count", "./slow.exe"); len(calls) != 1 || calls["main.left"] != 1 {
		t.Errorf("the first build has the calls %v", calls)
	}
	check(t, slow.Close())
	if left := shadows(t, dir, ".right.go"); len(left) > 0 {
		t.Errorf("the last to finish left %s", left)
	}
}

func TestGenerateMendsATreeAndClearsOnlyItsOwnFiles(t *testing.T) {
	t.Parallel()
	dir := twoFiles(t)
	config := rewrite.Config{Dir: dir, Verb: rewrite.Generate}
	generate := func(selector string) *rewrite.Plan {
		made := plan(t, config, selection(selector))
		_, err := made.Generate(t.Context(), "")
		check(t, err)
		return made
	}
	made := generate("left\n")
	damaged := shadows(t, dir, ".left.go")[0]
	write(t, filepath.Dir(damaged), filepath.Base(damaged), "package ma", ".new-half-written", "pack")
	write(t, dir, ".instrument/notes.txt", "the user's")
	if stale, err := made.Stale(""); err != nil || !slices.Equal(stale, []string{"left.go"}) {
		t.Errorf("the stale files are %v, %v", stale, err)
	}
	if stale, err := generate("left\n").Stale(""); err != nil || len(stale) > 0 {
		t.Errorf("the stale files are still %v, %v", stale, err)
	}
	generate("right\n")
	if left := slices.Concat(shadows(t, dir, ".left.go"), shadows(t, dir, "half-written")); len(left) > 0 {
		t.Errorf("it left %s", left)
	}
	if len(shadows(t, dir, "notes.txt")) != 1 {
		t.Error("it removed a file that it did not make")
	}
}

func TestAForeignFolderIsRefused(t *testing.T) {
	t.Parallel()
	dir := twoFiles(t)
	write(t, dir, ".instrument/src/precious.go", "package precious\n")
	_, generateErr := plan(t, rewrite.Config{Dir: dir, Verb: rewrite.Generate}, selection(everything)).Generate(t.Context(), "")
	_, openErr := plan(t, rewrite.Config{Dir: dir, Verb: rewrite.Build}, selection(everything)).Open(t.Context(), "")
	if generateErr == nil || openErr == nil || len(shadows(t, dir, ".go")) != 1 {
		t.Errorf("the errors are %v and %v, and the files %s", generateErr, openErr, shadows(t, dir, ""))
	}
}

func TestAModuleThatCannotHoldTheTree(t *testing.T) {
	t.Setenv("GOCACHE", strings.TrimSpace(mustRun(t, "", "go", "env", "GOCACHE").stdout))
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	unwritable := twoFiles(t)
	// A file in the folder's place stops even the superuser.
	write(t, unwritable, ".instrument", "")
	embedsAll := module(t, "lib.go", "package m\n\nimport \"embed\"\n\n//go:embed .i*\nvar All embed.FS\n", ".ini", "",
		"cmd/main.go", "package main\n\nimport _ \"example.com/m\"\n\nfunc main() {}\n")
	for _, dir := range []string{unwritable, filepath.Join(embedsAll, "cmd")} {
		if _, calls := record(t, dir, "count", build(t, dir, selection(everything))); calls["main.main"] != 1 {
			t.Errorf("the calls are %v", calls)
		}
		_, err := plan(t, rewrite.Config{Dir: dir, Verb: rewrite.Generate}, selection(everything)).Generate(t.Context(), "")
		if err == nil || !strings.Contains(err.Error(), "-shadow") {
			t.Errorf("generate: %v", err)
		}
	}
	if _, err := os.Stat(filepath.Join(embedsAll, ".instrument")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a folder was made that the program would embed: %v", err)
	}
}
