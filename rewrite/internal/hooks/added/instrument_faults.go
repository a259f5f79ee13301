//go:build ignore && unix

package runtime

import "unsafe"

// instrumentSurvives puts blank memory in the place of pages of the log that the file
// no longer backs, as after a truncation or on a full disk. The store is then tried again.
func instrumentSurvives(sig uint32, info *siginfo, context unsafe.Pointer) bool {
	c := &sigctxt{info, context}
	if sig != _SIGBUS || instrumentShared.Faulted == nil || c.sigFromUser() {
		return false
	}
	start, length := instrumentShared.Faulted(c.fault())
	if length == 0 {
		return false
	}
	_, err := mmap(unsafe.Pointer(start), length, _PROT_READ|_PROT_WRITE, _MAP_ANON|_MAP_FIXED|_MAP_PRIVATE, -1, 0)
	return err == 0
}
