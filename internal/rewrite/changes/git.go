package changes

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
)

// A repository is the top folder of a git working tree.
type repository string

func (r repository) git(ctx context.Context, input string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Stdin = string(r), strings.NewReader(input)
	out, err := cmd.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return nil, errNoGit
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		complaint, _, _ := strings.Cut(strings.TrimSpace(string(exit.Stderr)), "\n")
		return nil, fmt.Errorf("git, in %s: %s", r, strings.TrimPrefix(complaint, "fatal: "))
	}
	return out, err
}

var errNoGit = errors.New("changed needs the git command, which is not on PATH")

// mergeBase returns the newest commit that HEAD shares with revision.
func (r repository) mergeBase(ctx context.Context, revision string) (string, error) {
	if strings.HasPrefix(revision, "-") {
		return "", fmt.Errorf("%q is not a commit", revision)
	}
	out, err := r.git(ctx, "", "merge-base", revision, "HEAD")
	if err != nil {
		return "", r.explain(ctx, revision)
	}
	return strings.TrimSpace(string(out)), nil
}

// explain finds out why there is no merge base.
func (r repository) explain(ctx context.Context, revision string) error {
	out, err := r.git(ctx, "", "rev-parse", "--is-shallow-repository")
	if err != nil {
		return err
	}
	advice := ""
	if strings.TrimSpace(string(out)) == "true" {
		advice = "; this is a shallow clone, so fetch the history of both branches, as with git fetch --unshallow"
	}
	exists := func(name string) bool {
		_, err := r.git(ctx, "", "rev-parse", "--quiet", "--verify", name+"^{commit}")
		return err == nil
	}
	switch {
	case !exists("HEAD"):
		return errors.New("the repository has no commit yet")
	case strings.Contains(revision, ".."):
		return fmt.Errorf("%q is a range; name only the commit to compare with", revision)
	case exists(revision):
		return fmt.Errorf("%s and HEAD have no commit in common%s", revision, advice)
	case exists("origin/" + revision):
		advice = "; did you mean origin/" + revision + "?"
	}
	return fmt.Errorf("the repository has no commit %q%s", revision, advice)
}

// goFiles returns the object name of each Go file of a commit, by its path from the top.
func (r repository) goFiles(ctx context.Context, commit string) (map[string]string, error) {
	out, err := r.git(ctx, "", "ls-tree", "-r", "-z", "--full-tree", commit)
	files := map[string]string{}
	for entry := range strings.SplitSeq(string(out), "\x00") {
		if about, path, _ := strings.Cut(entry, "\t"); strings.HasSuffix(path, ".go") && strings.Contains(about, " blob ") {
			files[path] = about[strings.LastIndexByte(about, ' ')+1:]
		}
	}
	return files, err
}

// read returns the contents of objects.
func (r repository) read(ctx context.Context, objects []string) ([][]byte, error) {
	if len(objects) == 0 {
		return nil, nil
	}
	out, err := r.git(ctx, strings.Join(objects, "\n")+"\n", "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return nil, err
	}
	answers := bufio.NewReader(bytes.NewReader(out))
	texts := make([][]byte, len(objects))
	for i, object := range objects {
		var size int
		if _, err := fmt.Fscanln(answers, &size); err != nil {
			return nil, fmt.Errorf("the repository lacks the object %s", object)
		}
		texts[i] = make([]byte, size+1) // a newline follows each
		if _, err := io.ReadFull(answers, texts[i]); err != nil {
			return nil, fmt.Errorf("git cat-file: %w", err)
		}
	}
	return texts, nil
}
