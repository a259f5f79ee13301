package shadow

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"unicode/utf16"

	"golang.org/x/sys/windows"
)

// linkFolder makes link lead to the folder target. A symbolic link needs Developer
// Mode or an administrator; a junction needs neither, but works on local disks only.
func linkFolder(target, link string) error {
	err := os.Symlink(target, link)
	if err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	if _, err := os.Readlink(link); err == nil {
		return fs.ErrExist
	}
	// The junction starts as an empty folder, which another build must not take for the link.
	draft, failure := os.MkdirTemp(filepath.Dir(link), "draft")
	if failure != nil {
		return failure
	}
	defer os.Remove(draft)
	if failure = makeJunction(draft, target); failure == nil {
		failure = os.Rename(draft, link)
	}
	if _, missing := os.Readlink(link); missing != nil {
		return fmt.Errorf("%w, and a junction failed too (%w); turn on Developer Mode, or use an NTFS disk", err, errors.Join(failure, missing))
	}
	return nil
}

// makeJunction turns an empty folder into a mount point for target.
func makeJunction(folder, target string) error {
	name, err := windows.UTF16PtrFromString(folder)
	if err != nil {
		return err
	}
	handle, err := windows.CreateFile(name, windows.GENERIC_WRITE, 0, nil, windows.OPEN_EXISTING,
		windows.FILE_FLAG_OPEN_REPARSE_POINT|windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(handle)

	// A REPARSE_DATA_BUFFER gives the offset and length in bytes of the name that the
	// system follows and of the one that it shows, and then both, each ended by a NUL.
	followed, shown := utf16.Encode([]rune(`\??\`+target+"\x00")), utf16.Encode([]rune(target+"\x00"))
	first, second := uint16(2*len(followed)), uint16(2*len(shown))
	data := binary.LittleEndian.AppendUint32(nil, windows.IO_REPARSE_TAG_MOUNT_POINT)
	for _, words := range [][]uint16{{8 + first + second, 0, 0, first - 2, first, second - 2}, followed, shown} {
		data, _ = binary.Append(data, binary.LittleEndian, words) // numbers of a fixed size always encode
	}
	var returned uint32
	return windows.DeviceIoControl(handle, windows.FSCTL_SET_REPARSE_POINT, &data[0], uint32(len(data)), nil, 0, &returned, nil)
}
