package recorder

import (
	_ "unsafe" // for link names

	"github.com/instrument/instrument/internal/logformat"
)

// A request is a frame on its goroutine's stack, so the index, the keeper and the
// tallies serve it as they serve a call. Readers leave it out unless they are asked for it.
// probe_route.go says how a request of net/http gets its name.

// These fill in variables that the rewriter adds to the packages that serve requests.
// The variables stay nil in a program with no recorder.
var (
	//go:linkname beginRequestHook instrument_probe.beginRequest
	beginRequestHook = beginRequest
	//go:linkname endRequestHook instrument_probe.endRequest
	endRequestHook = endRequest
	//go:linkname dropRequestHook instrument_probe.dropRequest
	dropRequestHook = dropRequest
)

// A request is the one that a goroutine is serving.
type request struct {
	frame  uintptr // its place on the stack, or 0 if there is none
	serial uint64
	// site is its name so far. A goroutine that it has started may set that too.
	site *Site
}

// beginRequest reports whether endRequest must follow. With no name, routing will give one.
func beginRequest(name string) bool {
	if off != nil || !isRecording() || !hooked || isPaused() {
		return false
	}
	began := now()
	hold()
	s := self()
	admitted := !s.muted && s.request.frame == 0
	if admitted {
		began = s.startDetour(began)
		unnamed := requestSite(requestKey{})
		site, flags := unnamed, uint32(scopeFrame)
		if s.request.serial++; name == "" {
			s.routing = routing{owner: s, serial: s.request.serial}
		} else {
			site, s.routing = requestSite(requestKey{text: name}), routing{}
		}
		if !s.admitsSystem() {
			flags |= systemFrame
		}
		s.begin(unnamed, flags, began)
		if frame := s.at(s.top); frame.Flags&logformat.Outermost != 0 { // that table is by site, which will change
			*s.outermosts.of(frame.Site) = uint32(s.timedAt(s.top).Below)
			frame.Flags &^= logformat.Outermost
		}
		s.request.frame = s.top
		s.rename(site)
	}
	unhold()
	return admitted
}

// rename shows the name in the frame too, where it outlives a kill.
func (s *goroutine) rename(site *Site) {
	frame := s.at(s.request.frame)
	s.request.site, frame.Site = site, uint32(site.number())
	changed(frame)
}

// endRequest is deferred.
func endRequest() {
	began, kind := now(), Unwinding(1)
	hold()
	s := self()
	began = s.startDetour(began)
	for s.request.frame != 0 && s.top > s.request.frame { // scopes that were left open
		s.leave(logformat.Cut, began)
		began = now()
	}
	if s.request.frame != 0 {
		s.rename(s.request.site)
		s.leave(kind, began)
	}
	s.request.serial++
	s.routing.owner = nil
	s.endClosedScopes()
	unhold()
}

// dropRequest says that the request has become a connection, which will carry requests of its own.
func dropRequest() {
	hold()
	if s := followed(getg()); s != nil && s.request.frame != 0 {
		s.routing.owner = nil
		s.rename(requestSite(requestKey{dropped: true}))
		if w := s.watch; w != nil && w.frame == s.request.frame {
			w.start, s.watch = 0, w.outer
		}
	}
	unhold()
}

// addUpRequest is time mode's end of a request. The call around it keeps the request's own time.
func (l *lane) addUpRequest(s *goroutine, t uint64) {
	frame, below := s.timedAt(s.top), s.timedAt(s.top-timedSize)
	before := *below
	frame.Flags |= logformat.Outermost
	l.addUpSlowly(&s.stack, t)
	frame.Flags &^= logformat.Outermost
	below.Children, below.NetChildren = before.Children+frame.Children, before.NetChildren+frame.NetChildren
	below.Charged += frame.Charged
}

// A requestKey stands for a name: the method if there is one, and then the text or the function at code.
type requestKey struct {
	method, text string
	code         uintptr
	dropped      bool
}

type requestName struct {
	Site
	key  requestKey
	next *requestName
}

// maxRequestNames is a last resort: every name comes from the program, and none from a client.
const maxRequestNames = 8192

// requestNames is added to under the lock of namedSites.
var requestNames struct {
	buckets [1024]*requestName
	count   int
}

const furtherRequests = "(all further requests)"

// requestSite returns the site with that name, which it puts in the log if need be.
func requestSite(key requestKey) *Site {
	sum := uint32(key.code>>4) + uint32(len(key.method))
	for i := 0; i < len(key.text); i++ {
		sum = sum*31 + uint32(key.text[i])
	}
	head := &requestNames.buckets[sum%uint32(len(requestNames.buckets))]
	if known := key.findIn(*head); known != nil {
		return &known.Site
	}
	if requestNames.count >= maxRequestNames && key.text != furtherRequests && (key.text != "" || key.code != 0) {
		return requestSite(requestKey{text: furtherRequests})
	}
	hold()
	descriptor := key.descriptor()
	namedSites.acquire()
	known := key.findIn(*head)
	if known == nil {
		key.text = string(bytesOf(key.text)) // it may be part of a client's larger buffer
		known = &requestName{Site{descriptor: &descriptor}, key, *head}
		known.register()
		publish(head, known)
		requestNames.count++
	}
	namedSites.release()
	unhold()
	return &known.Site
}

func (k *requestKey) findIn(list *requestName) *requestName {
	for list != nil && (list.key.code != k.code || list.key.text != k.text || list.key.method != k.method || list.key.dropped != k.dropped) {
		list = list.next
	}
	return list
}

func (k *requestKey) descriptor() string {
	name := k.text[:min(len(k.text), MaxMessage)]
	if k.code != 0 {
		name, _ = cutSuffix(nameOfCode(k.code), "-fm") // the compiler's name for a method value
	}
	if k.method != "" {
		name = k.method + " " + name
	}
	fields := logformat.Fields("").Add("name", name).Add("class", string(logformat.Request))
	switch {
	case k.dropped:
	case settings.slow != 0:
		fields = fields.AddInt(logformat.Slow, settings.slow)
	case logformat.Fields(buildFields).Int(logformat.Slow) == 0:
		fields = fields.AddInt(logformat.Slow, logformat.DefaultSlow)
	}
	return string(fields)
}
