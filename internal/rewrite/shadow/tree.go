package shadow

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"github.com/instrument/instrument/internal/rewrite/gotool"
)

// The parts of a tree. Nothing outside them is ever removed.
const (
	sourceDir = "src"
	linkDir   = "links"
	memoDir   = "memo"
	// privateDir holds the source and the memo of a tree that is made from private files.
	privateDir = "private"
)

const overlayName = "overlay.json"

const lockRetry = 20 * time.Millisecond

// A Tree is the content that one folder should have. Put and Link may be called concurrently.
type Tree struct {
	Dir     string
	Overlay gotool.Overlay

	content string // the folder that holds sourceDir and memoDir
	access  access

	mu    sync.Mutex
	files map[string][]byte // by path
	links map[string]string // by path, the target
}

// NewTree returns an empty tree for dir, over the user's own overlay. It is made from the
// files at sources. If any of those is private, only the user can read what is put in the tree.
func NewTree(dir string, base gotool.Overlay, sources []string) *Tree {
	t := &Tree{Dir: dir, Overlay: gotool.Overlay{}, content: dir, access: public, files: map[string][]byte{}, links: map[string]string{}}
	if wouldExpose(dir, sources) {
		t.content, t.access = filepath.Join(dir, privateDir), private
	}
	maps.Copy(t.Overlay, base)
	return t
}

// Put makes the go command see data as the file at path. It is stored under group.
func (t *Tree) Put(path, group string, data []byte) {
	// The dot keeps gofmt and package patterns away.
	stored := filepath.Join(t.content, sourceDir, filepath.FromSlash(group), "."+Hash(data)+"."+filepath.Base(path))
	t.mu.Lock()
	defer t.mu.Unlock()
	t.files[stored], t.Overlay[path] = data, stored
}

// Hide makes the go command see no file at path, until one is Put there.
func (t *Tree) Hide(path string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.Overlay[path] = ""
}

// Mirror makes a file of the overlay real, as a symbolic link to its content.
func (t *Tree) Mirror(path string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.links[path] = t.Overlay[path]
}

// Link adds a symbolic link to target, and returns its path.
func (t *Tree) Link(target string) string { return t.link(t.Dir, target) }

// LastingLink is Link for one that outlives the tree, because programs will name it in stack traces.
func (t *Tree) LastingLink(target string) string { return t.link(UserCache(), target) }

func (t *Tree) link(dir, target string) string {
	link := filepath.Join(dir, linkDir, filepath.Base(target)+"-"+Hash([]byte(target)))
	t.mu.Lock()
	defer t.mu.Unlock()
	t.links[link] = target
	return link
}

// Remember keeps data for Recall, for as long as later trees remember it too.
func (t *Tree) Remember(key string, data []byte) {
	t.files[filepath.Join(t.content, memoDir, key)] = data
}

// Recall returns what the tree in dir remembers under key, or nil.
func Recall(dir, key string) []byte {
	data, err := os.ReadFile(filepath.Join(dir, memoDir, key))
	if err != nil {
		data, _ = os.ReadFile(filepath.Join(dir, privateDir, memoDir, key))
	}
	return data
}

// OverlayPath returns the overlay file of a tree that Replace wrote.
func (t *Tree) OverlayPath() string { return filepath.Join(t.Dir, overlayName) }

// IsOverlay reports whether path is the OverlayPath of some tree, or will be in the usual folder.
func IsOverlay(path string) bool {
	dir := filepath.Dir(path)
	_, err := os.Stat(filepath.Join(dir, signature))
	return filepath.Base(path) == overlayName && (err == nil || filepath.Base(dir) == Name)
}

// Replace makes t the only content of its folder.
func (t *Tree) Replace(ctx context.Context) error {
	lock := t.lock()
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return err
	}
	defer lock.Close()
	if err := t.write(); err != nil {
		return err
	}
	if err := public.write(t.OverlayPath(), t.Overlay.Encode()); err != nil {
		return err
	}
	return t.sweep()
}

// Share adds t to a folder that other commands may be building from, and returns its
// overlay file. The last of them to call release removes what it did not need.
func (t *Tree) Share(ctx context.Context) (overlay string, release func() error, err error) {
	if err := os.MkdirAll(t.Dir, 0o777); err != nil {
		return "", nil, err
	}
	lock := t.lock()
	if _, err := lock.TryRLockContext(ctx, lockRetry); err != nil {
		return "", nil, err
	}
	encoded := t.Overlay.Encode()
	overlay = filepath.Join(t.content, sourceDir, "overlay-"+Hash(encoded)+".json")
	t.files[overlay] = encoded
	if err := t.write(); err != nil {
		lock.Close()
		return "", nil, err
	}
	return overlay, func() error {
		defer lock.Close()
		if err := lock.Unlock(); err != nil {
			return err
		}
		if alone, err := lock.TryLock(); !alone {
			return err
		}
		return t.sweep()
	}, nil
}

func (t *Tree) lock() *flock.Flock {
	return flock.New(filepath.Join(t.Dir, "lock"), flock.SetPermissions(0o666))
}

func (t *Tree) write() error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for path, data := range t.files {
		group.Go(func() error { return t.access.write(path, data) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for link, target := range t.links {
		if err := makeLink(link, target); err != nil {
			return err
		}
	}
	return nil
}

func makeLink(link, target string) error {
	if err := os.MkdirAll(filepath.Dir(link), 0o777); err != nil {
		return err
	}
	if old, err := os.Readlink(link); err == nil && old != target {
		os.Remove(link) // a mirror of content that has changed
	}
	if err := linkFolder(target, link); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func (t *Tree) sweep() error {
	return errors.Join(
		t.sweepFolder(filepath.Join(t.Dir, sourceDir)),
		t.sweepFolder(filepath.Join(t.Dir, privateDir)),
		t.sweepFolder(filepath.Join(t.Dir, linkDir)),
		t.sweepFolder(filepath.Join(t.Dir, memoDir)))
}

// sweepFolder follows no links.
func (t *Tree) sweepFolder(dir string) error {
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return nil
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if _, wanted := t.files[path]; wanted || t.links[path] != "" {
			continue
		}
		if entry.IsDir() {
			err = errors.Join(err, t.sweepFolder(path))
		} else {
			err = errors.Join(err, os.Remove(path))
		}
	}
	os.Remove(dir) // succeeds only if it is empty
	return err
}

// Differences returns the files, as the go command sees them, for which
// the folder does not hold what Replace would write. It writes nothing.
func (t *Tree) Differences() ([]string, error) {
	written, err := gotool.Tool{Dir: t.Dir}.ReadOverlay(t.OverlayPath())
	if err != nil {
		return nil, err
	}
	differ := map[string]bool{}
	for path, stored := range t.Overlay {
		data, ours := t.files[stored]
		if have, ok := written[path]; !ok || have != stored || ours && !holds(stored, data) {
			differ[path] = true
		}
	}
	for path := range written {
		if _, ok := t.Overlay[path]; !ok {
			differ[path] = true
		}
	}
	for link, target := range t.links {
		if have, _ := os.Readlink(link); have != target {
			differ[link] = true
		}
	}
	return slices.Sorted(maps.Keys(differ)), nil
}
