package recorder

import (
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// An earlierLog is one that another process has written with this prefix.
type earlierLog struct {
	path  string
	began int64
	ended bool // its process has
}

// pruneLogs obeys INSTRUMENT_LOGS. It runs before the new log is made, since old ones may have filled the disk.
func pruneLogs(c *config) {
	if c.logs == 0 {
		return
	}
	at := len(c.prefix)
	for at > 0 && !isSeparator(c.prefix[at-1]) {
		at--
	}
	folder, prefix := c.prefix[:at], c.prefix[at:]
	var newest []earlierLog // newest first
	var failure string
	listed := eachName(folder+".", func(name string) {
		if !isLogName(name, prefix) {
			return
		}
		log, ok := inspectLog(folder + name)
		if !ok {
			return
		}
		newest = append(newest, log)
		for i := len(newest) - 1; i > 0 && newest[i].began > newest[i-1].began; i-- {
			newest[i], newest[i-1] = newest[i-1], newest[i]
		}
		if len(newest) < c.logs {
			return
		}
		if log, newest = newest[len(newest)-1], newest[:len(newest)-1]; log.ended {
			if err := removeLog(log.path); err != nil {
				failure = "cannot delete " + log.path + ": " + err.Error()
			}
		}
	})
	if listed != nil {
		failure = "cannot list " + folder + ".: " + listed.Error()
	}
	if failure != "" {
		complain("INSTRUMENT_LOGS: " + failure)
	}
}

// isLogName reports whether logFile.open could give this name to a log of the prefix, which has no folder.
func isLogName(name, prefix string) bool {
	stem, isBare := cutSuffix(prefix, ".nopid")
	rest, ok := cutPrefix(name, stem)
	extension := ".nopid"
	if !isBare && ok {
		extension = ".log"
		rest, ok = cutNumber(rest, "_")
	}
	rest, _ = cutNumber(rest, ".")
	return ok && rest == extension
}

// cutNumber removes the separator and the digits after it from the start of s.
func cutNumber(s, separator string) (string, bool) {
	digits, ok := cutPrefix(s, separator)
	if _, rest := logformat.LeadingNumber(digits); ok && rest != digits {
		return rest, true
	}
	return s, false
}

// statusIn returns the status in the first bytes of a file, if they are a log's.
func statusIn(read func([]byte) int) (status logformat.Status, ok bool) {
	var header logformat.Header
	data := bytesAt(unsafe.Pointer(&header), unsafe.Sizeof(header))
	if read(data) < len(data) || string(data[:len(logformat.Magic)]) != logformat.Magic {
		return status, false
	}
	for _, status := range header.Status {
		if status.Check == status.Sum() {
			return status, true
		}
	}
	return status, false
}
