package recorder

import (
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// created is the hook for a new goroutine, which cannot run yet.
func created(g, creator unsafe.Pointer, birth logformat.Birth) {
	s := stateOf(g)
	s.takeOver(goidOf(g))
	s.creator, s.creatorSite, s.connection = followed(creator), innermostSite(creator), 0
	if s.routing.owner = nil; s.creator != nil && s.creator.routing.owner != nil {
		s.routing = s.creator.routing
	}
	if birth.Ticket != 0 {
		birth.Callers, s.creatorSite = armings.callers[birth.Ticket/logformat.MaxSites], birth.Ticket%logformat.MaxSites
	}
	wanted := goStatementOf(g)
	wanted.callers, wanted.given = birth.Callers, birth.Given
	s.introduce(parentOf(g), wanted.register())
	s.follow(g)
}

func innermostSite(g unsafe.Pointer) uint32 {
	if s := followed(g); s != nil && s.top > 0 {
		if s.top == s.request.frame {
			return s.at(s.top - frameSize).Site
		}
		return s.at(s.top).Site
	}
	return 0
}

// armings holds the places that have set a timer to start a goroutine. It is added to under file's lock.
var armings struct {
	// An open hash table. Slot 0 is unused, and slot 1 stays empty for the places that do not fit.
	callers [1 << 32 / logformat.MaxSites]logformat.Callers
	count   int
}

// armed is the hook for such a timer. The ticket holds the place and the innermost site.
func armed(g unsafe.Pointer, callers logformat.Callers) (ticket uint32) {
	slot := findArming(&callers)
	if armings.callers[slot] != callers {
		file.acquire()
		if slot = findArming(&callers); armings.callers[slot] != callers {
			if armings.count < len(armings.callers)/2 {
				armings.callers[slot] = callers
				armings.count++
			} else {
				slot = 1
			}
		}
		file.release()
	}
	return slot*logformat.MaxSites + innermostSite(g)
}

// findArming returns the slot that holds the callers, or else the free one where they belong.
func findArming(callers *logformat.Callers) uint32 {
	const first, size = 2, uint32(len(armings.callers))
	for step := hashCallers(0, callers); ; step++ {
		if slot := first + step%(size-first); armings.callers[slot] == *callers || armings.callers[slot][0] == 0 {
			return slot
		}
	}
}

func hashCallers(seed uintptr, callers *logformat.Callers) uint32 {
	sum := uint64(seed)
	for _, pc := range callers {
		sum = sum*31 + uint64(pc)
	}
	return uint32(sum * logformat.CountStep >> 32)
}
