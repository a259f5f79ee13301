package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/need"
)

// recipePage needs a repository with a branch, which TestManual does not make.
const recipePage = "ci.md"

// TestManualRecipe runs the check for pull requests, as it stands, on a branch of the chart example.
func TestManualRecipe(t *testing.T) {
	need.Program(t, "bash")
	need.Program(t, "git")
	t.Parallel()
	page, err := os.ReadFile(filepath.Join("..", "..", "docs", recipePage))
	if err != nil {
		t.Fatal(err)
	}
	repo := t.TempDir()
	dir := filepath.Join(repo, "a module") // which is not at the top
	if err := os.CopyFS(dir, os.DirFS(filepath.Join("..", "..", "testdata", "chart"))); err != nil {
		t.Fatal(err)
	}
	if err := os.RemoveAll(filepath.Join(dir, ".instrument")); err != nil {
		t.Fatal(err)
	}
	git := func(args ...string) {
		succeed(t, repo, append([]string{"git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"}, args...)...)
	}
	commit := func(file, old, changed string) {
		path := filepath.Join(dir, "chart", file)
		text, err := os.ReadFile(path)
		if err != nil || !strings.Contains(string(text), old) {
			t.Fatalf("%s lacks %q: %v", file, old, err)
		}
		if err := os.WriteFile(path, []byte(strings.Replace(string(text), old, changed, 1)), 0o666); err != nil {
			t.Fatal(err)
		}
		git("commit", "-qam", "Change "+file)
	}
	check := func(status int, want string) string {
		t.Helper()
		shell := exec.Command("bash", "-euc", string(shellBlock.FindSubmatch(page)[1]))
		shell.Dir = dir
		out, _ := shell.CombinedOutput()
		comment, _ := os.ReadFile(filepath.Join(dir, "comment.md"))
		if got := shell.ProcessState.ExitCode(); got != status || !strings.Contains(string(comment), want) {
			t.Fatalf("got status %d, want %d and %q in:\n%s\n%s", got, status, want, comment, out)
		}
		return string(comment)
	}
	git("init", "-q")
	git("add", ".")
	git("commit", "-qm", "Start")
	git("update-ref", "refs/remotes/origin/main", "HEAD")

	commit("chart.go", "func smooth(", "// A comment is no change.\nfunc smooth(")
	check(0, "changes no function")

	// The new test calls it too, which is no regression.
	commit("chart.go", "	points := make([]point, len(values))\n", "	points := newPoints(len(values))\n")
	commit("chart.go", "func smooth(", "func newPoints(n int) []point { return make([]point, n) }\n\nfunc smooth(")
	commit("chart_test.go", "\nfunc Test", "\nfunc TestAdded(*testing.T) { smooth(make([]int, 1e5), 1) }\n\nfunc Test")
	check(0, "PASS -max-allocs")

	commit("chart.go", "		sum := 0\n", "		sum, window := 0, append(make([]int, 0, 1000+i), window...)\n")
	if comment := check(3, "chart.smooth: allocations"); strings.Contains(comment, "simplify") {
		t.Errorf("a function that did not change is in:\n%s", comment)
	}
}
