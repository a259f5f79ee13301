package logformat

import "syscall"

// InUse reports whether the process that writes the log at path is alive, be it
// hung or stopped: its open handle keeps others from denying writes.
func InUse(path string) (bool, error) {
	const sharingViolation = syscall.Errno(32)
	name, err := syscall.UTF16PtrFromString(path)
	if err != nil {
		return false, err
	}
	file, err := syscall.CreateFile(name, syscall.GENERIC_READ, syscall.FILE_SHARE_READ|syscall.FILE_SHARE_DELETE, nil, syscall.OPEN_EXISTING, 0, 0)
	if err == sharingViolation {
		return true, nil
	} else if err != nil {
		return false, err
	}
	return false, syscall.CloseHandle(file)
}
