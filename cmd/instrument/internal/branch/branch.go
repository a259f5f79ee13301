// Package branch lets the go command build a branch's base in the branch's own checkout, through an
// overlay, and says which tests do other work there. It only reads the checkout and its repository.
//
// A second checkout would lack what git does not hold, such as submodules, generated files and
// modules beside the repository. Here both versions have those, and the same testdata too.
package branch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A Base is the newest commit that the checkout shares with another branch.
type Base struct {
	Commit  string
	Overlay string // the file for the go command's -overlay flag

	scratch string
	replace map[string]string // from a file of the checkout to its text in the base, or to "" if the base lacks it
}

// Open finds the base of the checkout that holds dir, and keeps its files in the folder scratch.
func Open(ctx context.Context, dir, revision, scratch string) (*Base, error) {
	top, err := git(ctx, dir, "", "", "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, err
	}
	commit, err := git(ctx, dir, "", "", "merge-base", "--end-of-options", revision, "HEAD")
	if err != nil {
		return nil, fmt.Errorf("%s and HEAD have no commit in common here; a shallow clone needs the history of both, as from git fetch --unshallow (%w)", revision, err)
	}
	b := &Base{Commit: strings.TrimSpace(commit), Overlay: filepath.Join(scratch, "overlay.json"), scratch: scratch, replace: map[string]string{}}
	if err := b.add(ctx, filepath.Clean(strings.TrimSuffix(top, "\n")), b.Commit); err != nil {
		return nil, err
	}
	data, _ := json.Marshal(map[string]any{"Replace": b.replace}) // a map of strings always encodes
	return b, os.WriteFile(b.Overlay, data, 0o600)
}

// add puts in the overlay how a repository's working tree differs from a commit.
func (b *Base) add(ctx context.Context, top, commit string) error {
	// Unlike "git diff", this never rewrites the index. It may list files that were only touched.
	changes, err := git(ctx, top, "", "", "diff-index", "-z", "--no-renames", "--ignore-submodules=none", commit, "--")
	if err != nil {
		return err
	}
	const absent, submodule, link = ":000000", ":160000", ":120000"
	var restored []string
	for fields := strings.Split(changes, "\x00"); len(fields) > 1; fields = fields[2:] {
		about, name := strings.Fields(fields[0]), fields[1] // the old mode, the new mode, the old object, and more
		path := filepath.Join(top, name)
		switch mode := about[0]; {
		case mode == submodule && exists(filepath.Join(path, ".git")):
			if err := b.add(ctx, path, about[2]); err != nil {
				return fmt.Errorf("the base needs commit %s of the submodule %s: %w", about[2], name, err)
			}
		case mode == submodule, mode == link, isFolder(path), slices.Contains(strings.Split(name, "/"), "testdata"):
		case mode == absent:
			b.replace[path] = ""
		case strings.HasSuffix(name, "_test.go") && !exists(filepath.Dir(path)): // tests cannot run without their folder
		default:
			restored = append(restored, name)
		}
	}
	untracked, err := git(ctx, top, "", "", "ls-files", "-z", "--others", "--exclude-standard", "--", "*.go")
	if err != nil {
		return err
	}
	for name := range strings.SplitSeq(untracked, "\x00") {
		if path := filepath.Join(top, name); strings.HasSuffix(name, ".go") && !isGenerated(path) {
			b.replace[path] = ""
		}
	}
	return b.restore(ctx, top, commit, restored)
}

// restore writes files of a commit as a checkout would, with its filters, through an index of its own.
func (b *Base) restore(ctx context.Context, top, commit string, names []string) error {
	if len(names) == 0 {
		return nil
	}
	folder, err := os.MkdirTemp(b.scratch, "base")
	if err != nil {
		return err
	}
	index := folder + ".index"
	if _, err := git(ctx, top, index, "", "-c", "core.splitIndex=false", "read-tree", "--no-recurse-submodules", commit); err != nil {
		return err
	}
	if _, err := git(ctx, top, index, strings.Join(names, "\x00"), "checkout-index", "-z", "--stdin", "--prefix="+filepath.ToSlash(folder)+"/"); err != nil {
		return err
	}
	for _, name := range names {
		path, copied := filepath.Join(top, name), filepath.Join(folder, name)
		old, err := os.ReadFile(copied)
		if err != nil {
			return err
		}
		if now, err := os.ReadFile(path); err != nil || !bytes.Equal(old, now) {
			b.replace[path] = copied
		}
	}
	return nil
}

func git(ctx context.Context, dir, index, input string, args ...string) (string, error) {
	var complaint strings.Builder
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, strings.NewReader(input), &complaint
	cmd.Env = append(cmd.Environ(), "GIT_OPTIONAL_LOCKS=0")
	if index != "" {
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+index)
	}
	out, err := cmd.Output()
	if err != nil {
		first, _, _ := strings.Cut(strings.TrimPrefix(complaint.String(), "fatal: "), "\n")
		return "", fmt.Errorf("git: %s", cmp.Or(first, err.Error()))
	}
	return string(out), nil
}

func isGenerated(path string) bool {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.PackageClauseOnly|parser.ParseComments)
	return err == nil && ast.IsGenerated(file)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
