package recorder

import (
	"syscall"
	"syscall/js"
)

// pwrite does not wait for a callback as syscall.Pwrite does: that would never
// come while another goroutine yields in a loop for the lock that this one holds.
func pwrite(fd int, data []byte, offset int64) (n int, err error) {
	defer func() {
		if recover() != nil {
			err = syscall.EIO
		}
	}()
	buffer := js.Global().Get("Uint8Array").New(len(data))
	js.CopyBytesToJS(buffer, data)
	return js.Global().Get("fs").Call("writeSync", fd, buffer, 0, len(data), offset).Int(), nil
}
