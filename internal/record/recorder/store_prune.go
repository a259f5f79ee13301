package recorder

import (
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// An earlierLog is one that another process has written.
type earlierLog struct {
	path   string
	status logformat.Status
	home   logformat.Fields
	ended  bool // its process is known to have
}

// pruneLogs obeys INSTRUMENT_LOGS. It runs before the new log is made, since old ones may have filled the disk.
func pruneLogs(c *config) {
	if c.logs == 0 {
		return
	}
	folder, prefix := splitPath(c.prefix)
	var newest []earlierLog // newest first
	var failure string
	listed := eachName(folder+".", func(name string) {
		stem, _ := cutSuffix(prefix, ".nopid")
		if _, similar := cutPrefix(name, stem); !similar {
			return
		}
		log, ok := inspectLog(folder + name)
		if !ok || !log.competes(name, prefix, c.run) {
			return
		}
		newest = append(newest, log)
		for i := len(newest) - 1; i > 0 && newest[i].status.Wall > newest[i-1].status.Wall; i-- {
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

// competes reports whether the log counts against INSTRUMENT_LOGS. One that somebody has
// saved does not: a snapshot, or a log under another name than it was given. Nor does a part of this run.
func (l *earlierLog) competes(name, prefix, run string) bool {
	return l.home.Get(logformat.HomeName) == name && l.home.Get(logformat.HomePrefix) == prefix &&
		l.status.Flags&logformat.Snapshot == 0 && (run == "" || l.home.Get(logformat.HomeRun) != logformat.RunSum(run))
}

// readHead fills in the status and the home from a file's first page, and reports whether that has both.
func (l *earlierLog) readHead(read func([]byte) int) bool {
	page := private(pageSize)
	data, header := bytesAt(page, pageSize), (*logformat.Header)(page)
	record := (*logformat.Record)(unsafe.Add(page, firstRecord))
	if read(data) < pageSize || string(data[:len(logformat.Magic)]) != logformat.Magic {
		return false
	}
	payload := data[firstRecord+recordSize:]
	if record.Tag != logformat.TagHome || uint64(record.Size) > uint64(len(payload)) || record.Sum(payload[:record.Size]) != record.Check {
		return false
	}
	l.home = logformat.Fields(payload[:record.Size])
	for _, l.status = range header.Status {
		if l.status.Check == l.status.Sum() {
			return true
		}
	}
	return false
}
