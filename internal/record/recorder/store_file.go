package recorder

import (
	"syscall"
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

const (
	pageSize    = 4096
	firstRecord = (unsafe.Sizeof(logformat.Header{}) + cacheLine - 1) / cacheLine * cacheLine
)

// file is the process's log. Its lock guards all of it.
var file logFile

type logFile struct {
	lock
	handle
	path     string
	fullPath string // finds the file after the program has changed its folder
	limit    int64
	header   *logformat.Header
	status   logformat.Status

	arena    []byte // mapped space that no record has taken yet
	unsealed *unsealed
	regions  []region // with writeThrough: everything that stands in for mapped space
	ring     ring
	slots    int   // the chunks in the ring, and those that the keeper has pinned
	promised int64 // room kept for the buffers of lanes that have none yet
	stuck    bool  // it cannot grow
	gone     bool  // it cannot be written at all
}

type region struct {
	base         unsafe.Pointer
	offset, size int64
}

// A rank says how close to the limit a kind of data may grow the file. Events
// stop first, which leaves room to keep the counts exact and the stacks true.
type rank int64

const (
	rankCounts  rank = 0 // and the names that they need
	rankTimes   rank = 1
	rankStacks  rank = 2
	rankSamples rank = 4
	rankEvents  rank = 6
)

// room is how much data of that rank may yet grow the file.
func (f *logFile) room(r rank) int64 {
	reserve := min(f.limit/4, 96<<20) * int64(r) / int64(rankEvents)
	if r == rankEvents {
		reserve += f.promised
	}
	return f.limit - reserve - int64(f.status.Size)
}

func (f *logFile) fits(size int64, r rank) bool { return size <= f.room(r) }

// open creates the log under the first name that is free.
func (f *logFile) open(c *config) error {
	stem, extension := c.prefix+"_"+decimal(syscall.Getpid()), ".log"
	if bare, ok := cutSuffix(c.prefix, ".nopid"); ok {
		stem, extension = bare, ".nopid"
	}
	pruneLogs(c)
	f.path, f.limit = stem+extension, c.limit
	for n := 1; ; n++ {
		exists, err := f.create(f.path)
		if err == nil {
			break
		} else if !exists {
			return err
		}
		f.path = stem + "." + decimal(n) + extension
	}
	f.fullPath = absolute(f.path)
	rememberStderr()
	size := f.arenaSize()
	base, err := f.extend(size)
	if err != nil {
		f.close()
		remove(f.path)
		return err
	}
	f.header = (*logformat.Header)(base)
	f.arena = bytesAt(base, size)[firstRecord:]
	f.header.ByteOrder = logformat.ByteOrder
	f.stamp() // before the text, so that whatever looks like a log can be read as one
	writeText(f.header)
	changed(f.header)
	f.addFields(logformat.TagHome, 0, f.homeFields(c), rankCounts)
	return nil
}

func (f *logFile) homeFields(c *config) logformat.Fields {
	_, name := splitPath(f.path)
	_, prefix := splitPath(c.prefix)
	return logformat.Fields("").Add(logformat.HomeName, name).Add(logformat.HomePrefix, prefix).
		Add(logformat.HomeRun, logformat.RunSum(c.run)).Add(logformat.HomeLock, f.lockIdentity())
}

func splitPath(path string) (folder, name string) {
	at := len(path)
	for at > 0 && !isSeparator(path[at-1]) {
		at--
	}
	return path[:at], path[at:]
}

func writeText(header *logformat.Header) {
	move(header.Text[:], bytesOf(logformat.Magic+decimal(logformat.Version)+logformat.Greeting))
}

// arenaSize grows with the file, so that small logs stay small and large ones need few mappings.
func (f *logFile) arenaSize() uintptr {
	size := min(max(int64(f.status.Size)/8, 16<<10), f.limit/128, 1<<20)
	return roundUp(uintptr(size), pageSize)
}

var zeros [64 << 10]byte

// extend adds mapped space. Writing it first claims the disk's blocks, without
// which a full disk would be a SIGBUS.
func (f *logFile) extend(size uintptr) (unsafe.Pointer, error) {
	start, end := int64(f.status.Size), int64(f.status.Size)+int64(size)
	for at := start; at < end; at += int64(len(zeros)) {
		if err := f.writeAt(zeros[:min(end-at, int64(len(zeros)))], at); err != nil {
			return nil, err
		}
	}
	base, err := f.mapRegion(start, int64(size))
	if err != nil {
		f.status.Flags |= logformat.MapFailed
		return nil, err
	}
	f.status.Size = uint64(end)
	return base, nil
}

func (f *logFile) mapRegion(offset, size int64) (unsafe.Pointer, error) {
	base, err := f.mapPages(offset, size)
	if err == nil && writeThrough {
		f.regions = append(f.regions, region{base, offset, size})
	} else if err == nil {
		rememberMapping(base, uintptr(size))
	}
	return base, err
}

// canGrow reports whether size more bytes may be written, and notes why not.
func (f *logFile) canGrow(size uintptr, r rank) bool {
	if !f.isWritable() || f.stuck {
		return false
	}
	if !f.fits(int64(size), r) {
		f.status.Flags |= logformat.Limited
		return false
	}
	return true
}

// saveStatus puts f.status in the header.
func (f *logFile) saveStatus() {
	f.status.Check = f.status.Sum()
	for i := range f.header.Status {
		f.header.Status[i] = f.status
	}
	changed(f.header)
	f.noticeFault()
}

// stamp takes a new reading of the clocks.
func (f *logFile) stamp() {
	f.takeReading()
	f.status.User, f.status.System = cpuTime()
	renewSlowCost()
	f.saveStatus()
}

// flag sets a flag of the status. The caller holds the lock.
func (f *logFile) flag(flag logformat.Flags) {
	if f.status.Flags&flag == 0 {
		f.status.Flags |= flag
		f.saveStatus()
	}
}

// note sets flags and stamps the log.
func note(flags logformat.Flags) {
	file.acquire()
	file.status.Flags |= flags
	file.stamp()
	file.release()
}

// changed tells a log that is not mapped to write *p.
func changed[T any](p *T) { changedBytes(unsafe.Pointer(p), unsafe.Sizeof(*p)) }

func changedBytes(p unsafe.Pointer, size uintptr) {
	if !writeThrough {
		return
	}
	for _, r := range file.regions {
		if at := uintptr(p) - uintptr(r.base); at < uintptr(r.size) {
			_ = file.writeAt(bytesAt(p, size), r.offset+int64(at)) // the space is already claimed
		}
	}
}
