// Package logdir decides where a run's logs go, and finds them afterwards.
package logdir

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gofrs/flock"
)

// A Place is a log prefix, and the logs that had it before a run.
type Place struct {
	Prefix string
	Older  []string
}

// Logs is the Place of a run in progress.
type Logs struct {
	Place
	lock *flock.Flock
}

// Prepare makes the folder for prefix. With no prefix it makes a new one
// below toolFolder, and removes those of earlier runs that have ended.
func Prepare(prefix, toolFolder string) (*Logs, error) {
	if prefix == "" {
		return prepareOwn(filepath.Join(toolFolder, "logs"))
	}
	if os.IsPathSeparator(prefix[len(prefix)-1]) {
		prefix += "run"
	}
	prefix, err := filepath.Abs(prefix)
	if err != nil {
		return nil, err
	}
	_ = os.MkdirAll(filepath.Dir(prefix), 0o777) // the program runs even if it can write no log, and says so
	logs := &Logs{Place: Place{Prefix: prefix}}
	logs.Older = logs.Written()
	return logs, nil
}

var ownName = regexp.MustCompile(`^[a-z2-7]{6}$`)

func prepareOwn(parent string) (*Logs, error) {
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return nil, err
	}
	earlier, _ := os.ReadDir(parent)
	for _, entry := range earlier {
		if !entry.IsDir() || !ownName.MatchString(entry.Name()) {
			continue
		}
		dir := filepath.Join(parent, entry.Name())
		lock := flock.New(dir+".lock", flock.SetFlag(os.O_RDONLY))
		ended, _ := lock.TryLock()
		lock.Close()
		if ended && os.RemoveAll(dir) == nil {
			os.Remove(lock.Path())
		}
	}
	dir := filepath.Join(parent, strings.ToLower(rand.Text()[:6]))
	logs := &Logs{Place{Prefix: filepath.Join(dir, "run")}, flock.New(dir + ".lock")}
	if err := logs.lock.Lock(); err != nil {
		return nil, err
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		logs.Close()
		return nil, err
	}
	return logs, nil
}

// Close says that the run has ended.
func (l *Logs) Close() {
	if l.lock != nil {
		l.lock.Close()
	}
}

// What the recorder puts after a prefix.
var (
	logEnding   = regexp.MustCompile(`^_\d+(\.\d+)?\.log$`)
	noPIDEnding = regexp.MustCompile(`^(\.\d+)?\.nopid$`)
)

// Written returns the logs with the prefix, less the older ones.
func (p Place) Written() []string {
	dir, base := filepath.Split(p.Prefix)
	ending := logEnding
	if stem, ok := strings.CutSuffix(base, ".nopid"); ok {
		base, ending = stem, noPIDEnding
	}
	entries, _ := os.ReadDir(dir)
	var paths []string
	for _, entry := range entries {
		rest, ok := strings.CutPrefix(entry.Name(), base)
		if path := filepath.Join(dir, entry.Name()); ok && ending.MatchString(rest) && !slices.Contains(p.Older, path) {
			paths = append(paths, path)
		}
	}
	return paths
}
