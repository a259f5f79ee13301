package recorder

import (
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// The log keeps a few censuses of the heap: the latest, the largest, and others spread over the
// run. A new one never takes the place of the latest, so a kill leaves that or the one before.

// A censusSlot is a TagCensus record. Heap's lock guards it.
type censusSlot struct {
	record    *logformat.Census
	residents []logformat.Residents // all that it has room for
	at, bytes uint64                // at is 0 while it is unused
}

const (
	censusSize   = unsafe.Sizeof(logformat.Census{})
	residentSize = unsafe.Sizeof(logformat.Residents{})
)

func saveCensus(census logformat.Census, residents []logformat.Residents) {
	slots := heap.censuses[:min(max(settings.limit>>18, 4), int64(len(heap.censuses)))]
	slot := leastTelling(slots)
	// A slot that grows leaves its old record behind, so all take at most twice this.
	most := int(min(settings.limit/64/int64(len(slots))/int64(residentSize), maxWatched))
	if wanted := min(len(residents), most); slot.record == nil || wanted > len(slot.residents) {
		slot.grow(min(max(2*wanted, 32), most))
	}
	if slot.record == nil {
		return
	}
	residents = keepLargest(residents, len(slot.residents))
	census.Count, slot.record.Check = uint64(len(residents)), 0
	slot.at, slot.bytes = census.At, census.StackBytes
	for i, r := range residents {
		slot.residents[i], slot.bytes = r, slot.bytes+uint64(r.Bytes)
	}
	*slot.record = census
	slot.record.Check = census.Sum(residents)
}

// leastTelling returns an unused slot, or else the one whose neighbours in time are closest.
func leastTelling(slots []censusSlot) (least *censusSlot) {
	latest, largest := &slots[0], &slots[0]
	for i := range slots {
		slot := &slots[i]
		if slot.at == 0 {
			return slot
		}
		if slot.at > latest.at {
			latest = slot
		}
		if slot.bytes > largest.bytes {
			largest = slot
		}
	}
	leastGap := ^uint64(0)
	for i := range slots {
		slot, before, after := &slots[i], file.status.First.Ticks, latest.at
		for _, other := range slots {
			if other.at < slot.at {
				before = max(before, other.at)
			} else if other.at > slot.at {
				after = min(after, other.at)
			}
		}
		if slot != latest && slot != largest && after-before <= leastGap {
			least, leastGap = slot, after-before
		}
	}
	return least
}

// grow keeps the old record if the log has no room.
func (slot *censusSlot) grow(count int) {
	file.acquire()
	record := file.add(logformat.TagCensus, 0, censusSize+uintptr(count)*residentSize, nil, rankSamples)
	file.release()
	if record == nil {
		return
	}
	if slot.record != nil {
		slot.record.Check = 0
	}
	slot.record, slot.residents = (*logformat.Census)(record), unsafe.Slice((*logformat.Residents)(unsafe.Add(record, censusSize)), count)
}

// keepLargest adds the smallest to the unknown stack, until they number at most that many.
func keepLargest(residents []logformat.Residents, most int) []logformat.Residents {
	var rest logformat.Residents
	if len(residents) <= most {
		return residents
	}
	for least := float32(firstInterval); len(residents) >= most; least *= 1.5 {
		kept := 0
		for _, r := range residents {
			if r.Bytes > least {
				residents[kept] = r
				kept++
			} else {
				rest.Objects, rest.Bytes = rest.Objects+r.Objects, rest.Bytes+r.Bytes
			}
		}
		residents = residents[:kept]
	}
	residents = residents[:len(residents)+1]
	residents[len(residents)-1] = rest
	return residents
}
