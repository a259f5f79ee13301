package shadow

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gofrs/flock"
)

var scratchName = regexp.MustCompile(`^[a-z2-7]{6}$`)

// Scratch makes a folder in parent that is the caller's until release, or until
// the process ends. It first removes the earlier ones that are no longer held.
func Scratch(parent string) (dir string, release func(), err error) {
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return "", nil, err
	}
	earlier, _ := os.ReadDir(parent)
	for _, entry := range earlier {
		name, isLock := strings.CutSuffix(entry.Name(), ".lock")
		if isLock && scratchName.MatchString(name) {
			removeIfFree(filepath.Join(parent, name))
		}
	}
	dir = filepath.Join(parent, strings.ToLower(rand.Text()[:6]))
	lock := flock.New(dir + ".lock")
	if err := lock.Lock(); err != nil {
		return "", nil, err
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		lock.Close()
		return "", nil, err
	}
	return dir, func() { lock.Close() }, nil
}

func removeIfFree(dir string) {
	if _, err := os.Stat(dir); err != nil {
		return // its maker may be just about to take the lock
	}
	lock := flock.New(dir+".lock", flock.SetFlag(os.O_RDONLY))
	free, _ := lock.TryLock()
	lock.Close()
	if free && os.RemoveAll(dir) == nil {
		os.Remove(lock.Path())
	}
}
