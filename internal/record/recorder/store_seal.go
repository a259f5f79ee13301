package recorder

import (
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// Time mode's totals change too fast to carry a checksum, so they get one at the end.

// An unsealed is a record that changes in place.
type unsealed struct {
	tag     logformat.Tag
	payload []uint64
	next    *unsealed
}

func (f *logFile) rememberForSeal(tag logformat.Tag, payload unsafe.Pointer, size uintptr) {
	if f.status.Mode == logformat.Time && !tag.Sealed() && tag != logformat.TagStackSums && tag != logformat.TagCensus {
		f.unsealed = &unsealed{tag, unsafe.Slice((*uint64)(payload), size/8), f.unsealed}
	}
}

func (f *logFile) sumUp() (seal logformat.Seal) {
	for r := f.unsealed; r != nil; r = r.next {
		seal.Add(r.tag, r.payload)
	}
	return seal
}

// sealTotals adds a seal unless other goroutines are busy making calls. It does
// not try without a descriptor, since failing would mark a whole log as stopped.
func sealTotals() {
	file.acquire()
	if seal := file.sumUp(); file.unsealed != nil && file.whyGone() == 0 && seal == file.sumUp() {
		file.add(logformat.TagSeal, uint32(file.status.Records), unsafe.Sizeof(seal), bytesAt(unsafe.Pointer(&seal), unsafe.Sizeof(seal)), rankSamples)
	}
	file.release()
}
