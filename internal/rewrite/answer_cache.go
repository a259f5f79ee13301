package rewrite

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/instrument/instrument/internal/rewrite/gotool"
	"github.com/instrument/instrument/internal/rewrite/shadow"
)

// answersLast is how long a file of answers stays after it was written.
const answersLast = 30 * 24 * time.Hour

// An answerCache holds the last answers to one question. It is in the user's
// cache and not in the memo, which only a build writes and the next one replaces.
type answerCache struct {
	path string
	key  string // changes with all that the answers depend on
}

type cachedAnswers struct {
	Key   string
	Found analysis
}

func newAnswerCache(question, key string) answerCache {
	return answerCache{filepath.Join(shadow.UserCache(), "answers", shadow.Hash([]byte(question))), key}
}

func (c answerCache) read() (analysis, bool) {
	var cached cachedAnswers
	data, err := os.ReadFile(c.path)
	ok := err == nil && gob.NewDecoder(bytes.NewReader(data)).Decode(&cached) == nil && cached.Key == c.key
	return cached.Found, ok
}

// write stores the answers. If that fails, the next command works them out again.
func (c answerCache) write(found analysis) {
	var data bytes.Buffer
	if gob.NewEncoder(&data).Encode(cachedAnswers{c.key, found}) != nil || shadow.WriteFile(c.path, data.Bytes()) != nil {
		return
	}
	entries, _ := os.ReadDir(filepath.Dir(c.path))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > answersLast {
			_ = os.Remove(filepath.Join(filepath.Dir(c.path), entry.Name()))
		}
	}
}

// sourceStamp returns a text that changes when a Go file is edited, added or removed, in the build or in the packages of more.
func (p *Program) sourceStamp(more gotool.Graph) string {
	return p.stampOf(slices.Concat(p.wanted.Sorted(), more.Sorted()))
}

func (p *Program) stampOf(packages []*gotool.Package) string {
	var stamp strings.Builder
	fmt.Fprintln(&stamp, p.env)
	for _, pkg := range packages {
		yours := p.yours[pkg.ImportPath]
		fmt.Fprintln(&stamp, pkg.ImportPath, pkg.Imports, pkg.ImportMap, pkg.DepOnly, yours)
		for _, path := range p.goFiles(pkg) {
			fmt.Fprintln(&stamp, path)
			switch {
			case yours || p.overlay[path] != "" || !pkg.Standard && !gotool.Within(p.env.GOMODCACHE, pkg.Dir):
				text, err := p.overlay.ReadFile(path)
				fmt.Fprintln(&stamp, shadow.Hash(text), err)
			case pkg.Standard: // seldom edited, and too much to read
				if info, err := os.Stat(path); err == nil {
					fmt.Fprintln(&stamp, info.Size(), info.ModTime().UnixNano())
				}
			}
		}
	}
	return stamp.String()
}
