package recorder

import (
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// Another process pauses this one, or narrows its selection, by writing to gates in the
// log. Each probe reads its own gate, so nothing here has to notice. A gate stops only
// entries: a call that has begun always ends, which keeps calls paired.

// The rewriter defines these in a main package. Each line of slotsByPackage has an
// import path and the slot before that package's first, and the last has their number.
var (
	//go:linkname catalog instrument_probe.catalog
	catalog string
	//go:linkname slotsByPackage instrument_probe.slots
	slotsByPackage string
)

// These are set by start-up.
var (
	control *logformat.Control
	gates   []logformat.Gate
)

// shut is the gate of the sites that the budget has switched off.
var shut = logformat.Shut

func gateAt(gate *logformat.Gate) *word { return (*word)(unsafe.Pointer(gate)) }

// openControl adds the gates to the log. Without room for a catalog, all sites share one.
func openControl() {
	initial := logformat.Control{Slots: 1}
	_, last := cutLast(slotsByPackage, '\n')
	if count, _ := logformat.LeadingNumber(last); count > 0 && int64(len(catalog))+9*int64(count) <= min(settings.limit/16, 8<<20) {
		initial.Slots += count
		file.addFields(logformat.TagCatalog, 0, logformat.Fields(catalog), rankCounts)
	}
	if settings.startPaused {
		initial.PauseCount, initial.Pauses[0].From = 1, file.status.Wall
	}
	initial.Check = initial.Sum()

	size := uintptr(initial.Size())
	content := private(size)
	*(*logformat.Control)(content) = initial
	if settings.startPaused {
		closed := gatesOf((*logformat.Control)(content), initial.Slots)
		for i := range closed {
			closed[i] = logformat.Shut
		}
	}
	control = (*logformat.Control)(allocate(logformat.TagControl, 0, size, bytesAt(content, size), rankCounts))
	gates = gatesOf(control, initial.Slots)
}

func gatesOf(c *logformat.Control, slots uint64) []logformat.Gate {
	return unsafe.Slice((*logformat.Gate)(unsafe.Add(unsafe.Pointer(c), unsafe.Sizeof(*c))), slots)
}

//go:nosplit
func isPaused() bool { return len(gates) > 0 && gates[0] != 0 }

// isOpen reports whether the site's gate lets a call in. The first call finds that gate.
func (s *Site) isOpen() bool {
	if s.gate == nil || s.gate == &off {
		s.gate = gateAt(&gates[slotOf(logformat.Fields(*s.descriptor))])
	}
	return *s.gate == nil
}

func slotOf(descriptor logformat.Fields) uint64 {
	inPackage := uint64(descriptor.Int(logformat.Slot))
	if inPackage == 0 {
		return 0
	}
	path, _ := cutLast(descriptor.Get("file"), '/')
	_, rest, found := cut(slotsByPackage, "\n"+path+" ")
	if before, _ := logformat.LeadingNumber(rest); found && before+inPackage < uint64(len(gates)) {
		return before + inPackage
	}
	return 0
}

// unwatchedWords is the size of a logformat.Unwatched.
const unwatchedWords = 2 + 4

// sitsOut ends a wait at t with no event, in a paused trace. A goroutine that has
// events still writes its first wait in each pause, which may have begun long before.
func (s *goroutine) sitsOut(t uint64) bool {
	if s.previous != nil {
		if s.pauseSeen != control.PauseCount {
			s.pauseSeen = control.PauseCount
			return false
		}
		if s.unwatchedTo == 0 {
			s.unwatchedFrom = s.activity.Since
		}
		s.unwatchedTo = t
	}
	s.activity.Since, s.resumedAt = 0, t
	s.detach()
	return true
}

// putUnwatched comes before any other event of a goroutine that has sat out some waits.
func (l *lane) putUnwatched(s *goroutine, t uint64) {
	if s.unwatchedTo == 0 {
		return
	}
	ago, ticks := t-min(s.unwatchedTo, t), s.unwatchedTo-min(s.unwatchedFrom, s.unwatchedTo)
	s.unwatchedTo = 0
	l.putLong(logformat.Unwatched, l.advance(t), uint32(ago), uint32(ago>>32), uint32(ticks), uint32(ticks>>32))
}
