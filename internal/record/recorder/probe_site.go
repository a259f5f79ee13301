package recorder

import (
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// A Site is a place with probes. The rewriter declares the same struct.
type Site struct {
	// state points into siteIDs once the site is in the log. It is a pointer
	// because rewritten packages can be trusted to spell no other type.
	state      *byte
	descriptor *string
	// gate is read by the probe, which calls in only if it finds nil. It is off's address until the first call.
	gate *word
	// counter points into siteIDs if calls are only counted: in count mode, or to keep to the budget.
	counter *byte
	// enter is what the probe calls: the function enter, until the site gets a quicker way.
	enter func(*Site) word
}

// countAs has the site's calls only counted from now on, under the id of that place in siteIDs.
func (s *Site) countAs(place *byte) {
	s.counter = place
	if code := &assembly[pathCount].enter; *code != 0 {
		s.enter = functionAt[func(*Site) word](code)
	}
}

var (
	siteIDs   [watchedSites + logformat.MaxSites]byte // only its addresses are used
	siteCount uint32                                  // guarded by file's lock
)

// id is far beyond MaxSites until the site is in the log.
//
//go:nosplit
func (s *Site) id() uintptr { return idOf(s.state) }

//go:nosplit
func idOf(place *byte) uintptr {
	return uintptr(unsafe.Pointer(place)) - uintptr(unsafe.Pointer(&siteIDs))
}

// register puts the site in the log, if it is not there yet. Ids are given in
// order of first call, which keeps them small enough for one-word events.
func (s *Site) register() uint32 {
	if s.state == nil {
		file.acquire()
		if s.state == nil {
			id := addSite(logformat.Fields(*s.descriptor))
			state := stateFor(id, logformat.Fields(*s.descriptor))
			s.enter = enterFor(pathFor(settings.mode), s, idOf(state))
			meterSite(s, id)
			publish(&s.state, state)
		}
		file.release()
	}
	return uint32(s.number())
}

func addSite(descriptor logformat.Fields) uint32 {
	const last = logformat.MaxSites - 1
	if siteCount == last {
		return last
	}
	if siteCount++; siteCount == last {
		rest := logformat.Descriptor{Name: "(all further sites)", Class: logformat.Scope}
		descriptor = logformat.Fields(rest.Encode())
	}
	file.addFields(logformat.TagSite, siteCount, descriptor, rankCounts)
	return siteCount
}
