package recorder

import (
	"syscall"

	"github.com/instrument/instrument/internal/logformat"
)

func isSeparator(c byte) bool { return c == '/' || c == '\\' || c == ':' }

// eachName visits the files in a folder, once it has read them all. A missing folder is empty.
func eachName(folder string, visit func(string)) error {
	pattern, err := syscall.UTF16PtrFromString(folder + `\*`)
	if err != nil {
		return err
	}
	var found syscall.Win32finddata
	search, err := syscall.FindFirstFile(pattern, &found)
	if err != nil {
		return unlessMissing(err)
	}
	var names []string
	for ; err == nil; err = syscall.FindNextFile(search, &found) {
		if found.FileAttributes&(syscall.FILE_ATTRIBUTE_DIRECTORY|syscall.FILE_ATTRIBUTE_REPARSE_POINT) == 0 {
			names = append(names, syscall.UTF16ToString(found.FileName[:]))
		}
	}
	_ = syscall.FindClose(search)
	for _, name := range names {
		visit(name)
	}
	return nil
}

func unlessMissing(err error) error {
	if err == syscall.ERROR_FILE_NOT_FOUND || err == syscall.ERROR_PATH_NOT_FOUND {
		return nil
	}
	return err
}

func removeLog(path string) error { return unlessMissing(syscall.Unlink(path)) }

// inspectLog passes over files that are no logs.
func inspectLog(path string) (earlierLog, bool) {
	fd, err := openToRead(path)
	if err != nil {
		return earlierLog{}, false
	}
	log := earlierLog{path: path}
	ok := log.readHead(func(data []byte) int {
		n, _ := syscall.Read(fd, data)
		return n
	})
	_ = syscall.Close(fd)
	inUse, err := logformat.InUse(path)
	log.ended = !inUse && err == nil
	return log, ok
}
