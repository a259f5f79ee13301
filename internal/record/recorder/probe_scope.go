package recorder

import (
	"runtime"

	"github.com/instrument/instrument/internal/logformat"
)

// A namedSite is a site that the program has made up as it ran.
type namedSite struct {
	Site
	class                 logformat.Class
	project, author, name string
	place                 uintptr // of the call, for class Owner
	next                  *namedSite
}

var namedSites struct {
	lock
	buckets [1 << 14]*namedSite
}

// SiteFor returns the site with that class, owner and name, or nil if nothing is
// being recorded. The first use decides the colour and labels. The source
// position is that of the caller skip frames up. An Owner has no name, so each
// place that uses one has a site of its own.
func SiteFor(d *logformat.Descriptor, skip int) *Site {
	if off != nil || !isRecording() {
		return nil
	}
	var place [1]uintptr
	if d.Class == logformat.Owner {
		runtime.Callers(skip+2, place[:])
	}
	sum := uint32(place[0])
	for _, part := range [...]string{d.Project, d.Author, d.Name} {
		for i := 0; i < len(part); i++ {
			sum = sum*31 + uint32(part[i])
		}
	}
	head := &namedSites.buckets[sum%uint32(len(namedSites.buckets))]
	site := findNamed(*head, d, place[0])
	if site == nil {
		hold()
		d.File, d.Line = callerPosition(skip + 1)
		descriptor := d.Encode()
		namedSites.acquire()
		if site = findNamed(*head, d, place[0]); site == nil {
			site = &namedSite{Site{descriptor: &descriptor}, d.Class, d.Project, d.Author, d.Name, place[0], *head}
			if site.register() < logformat.MaxSites-1 { // past that, remembering would only leak
				publish(head, site)
			}
		}
		namedSites.release()
		unhold()
	}
	return &site.Site
}

func findNamed(list *namedSite, d *logformat.Descriptor, place uintptr) *namedSite {
	for list != nil && (list.place != place || list.name != d.Name || list.project != d.Project || list.author != d.Author || list.class != d.Class) {
		list = list.next
	}
	return list
}

// ID returns the site's number in the log.
func (s *Site) ID() uint32 { return s.register() }

// A Scope is an open hand-written call. The zero Scope was not recorded.
type Scope struct {
	Site          uint32
	Serial        uint32
	Owner, Offset uint64 // the goroutine, and the frame's place on its stack
}

// serialShift puts a scope's serial in its frame's flags, where it tells a second
// Exit from the first Exit of a later scope in the same place.
const serialShift = 8

// EnterScope opens a scope.
func EnterScope(site *Site) Scope {
	if off != nil || enterSlowly(site, scopeFrame, detourStart()) == nil {
		return Scope{}
	}
	s := self()
	s.scopeCount++
	serial := s.scopeCount << serialShift
	s.at(s.top).Flags |= serial
	return Scope{site.ID(), serial, s.id, uint64(s.top)}
}

// Exit closes the scope, as soon as the calls inside it have ended. It does nothing
// on another goroutine, or a second time. The deferred function is skip frames up.
func (scope Scope) Exit(skip int) {
	if scope.Site == 0 {
		return
	}
	began := detourStart()
	hold()
	s := self()
	if offset := uintptr(scope.Offset); s.id == scope.Owner && offset <= s.top && !s.muted {
		switch frame := s.at(offset); {
		case frame.Site != scope.Site || frame.Flags>>serialShift<<serialShift != scope.Serial:
		case offset == s.top:
			s.leave(Unwinding(skip+1), s.startDetour(began))
			s.endClosedScopes()
		case frame.Flags&closedFrame == 0:
			frame.Flags |= closedFrame
			s.closedScopes++
			s.detach()
		}
	}
	s.done()
	unhold()
}

func (s *goroutine) endClosedScopes() {
	for s.closedScopes > 0 && s.at(s.top).Flags&closedFrame != 0 {
		s.leave(logformat.Return, detourStart())
	}
}
