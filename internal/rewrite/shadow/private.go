package shadow

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/instrument/instrument/internal/rewrite/gotool"
)

// An access is the permissions of new files and folders, before the umask.
type access struct{ file, folder fs.FileMode }

var (
	public  = access{0o666, 0o777}
	private = access{0o600, 0o700}
)

// wouldExpose reports whether someone who cannot read one of the files might read a copy of it in dir.
// A file for a group counts as private, since its copy may belong to another group.
func wouldExpose(dir string, files []string) bool {
	dir = Resolve(dir)
	folders := map[string]bool{}
	for _, file := range files {
		info, err := os.Lstat(file)
		if err == nil && info.Mode()&fs.ModeSymlink != 0 {
			file = Resolve(file)
			info, err = os.Stat(file)
		}
		if err != nil {
			continue // so nothing of it is copied
		}
		if info.Mode()&0o044 != 0o044 {
			return true
		}
		folders[filepath.Dir(file)] = true
	}
	for folder := range folders {
		// A folder that is also above dir guards the copies as it does the files.
		for folder = Resolve(folder); !gotool.Within(folder, dir) && folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
			if info, err := os.Stat(folder); err != nil || info.Mode()&0o011 != 0o011 {
				return true
			}
		}
	}
	return false
}

// Resolve follows the symbolic links in as much of path as exists.
func Resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Resolve(parent), filepath.Base(path))
	}
	return path
}

// UserCache returns the folder, private to the user, for what does not belong to one module.
func UserCache() string {
	if dir, err := os.UserCacheDir(); err == nil && makePrivate(filepath.Join(dir, "instrument")) {
		return filepath.Join(dir, "instrument")
	}
	// Anyone can have made a folder of this name, so one that is not the user's own is passed over.
	const tries = 100
	dir := filepath.Join(os.TempDir(), fmt.Sprint("instrument-", os.Getuid()))
	for i, stem := 1, dir; i < tries && (!makePrivate(dir) || !isOwn(dir)); i++ {
		dir = fmt.Sprint(stem, "-", i)
	}
	return dir
}

// makePrivate makes a folder that only its owner can enter, or closes the one that is there.
func makePrivate(dir string) bool {
	if os.MkdirAll(dir, private.folder) != nil {
		return false
	}
	info, err := os.Stat(dir)
	return err == nil && (info.Mode().Perm() == private.folder || os.Chmod(dir, private.folder) == nil)
}
