package recorder

import "github.com/instrument/instrument/internal/logformat"

// MaxMessage is the longest message in bytes. A longer one is clipped, and says so.
const MaxMessage = 8000

// BeginMessage reports whether a message is wanted. If so, the goroutine is muted
// until EndMessage, so that building the text records no calls.
func BeginMessage() bool {
	if off != nil || !isRecording() || settings.mode != logformat.Trace || file.status.Stopped != 0 || isPaused() {
		return false
	}
	began := now()
	s := self()
	if s.muted {
		return false
	}
	if hold(); countsPlainly {
		countsPlainly = false
	}
	s.muted, s.messageStart = true, s.startDetour(began)
	s.detach()
	if s.describe(); s.activity != nil {
		s.beforeMessage = [...]uint64{s.activity.Allocs, s.activity.Bytes}
	}
	unhold()
	return true
}

// Write records a Message, Send or Receive between BeginMessage and EndMessage.
// Its owner is a site, or 0 for the innermost call.
func Write(kind logformat.Kind, owner uint32, text []byte) {
	if room := min(MaxMessage, int(chunkSize/2)); len(text) > room {
		for room > 0 && text[room]&0xc0 == 0x80 { // inside a character
			room--
		}
		text = append(text[:room:room], "…["+decimal(len(text)-room)+" more bytes]"...)
	}
	hold()
	s := self()
	l, t := s.prepare(0, textWords(text), s.messageStart)
	l.putText(kind, owner, t, text)
	s.messageStart = t
	l.letGo(nil)
	unhold()
}

// InnermostSite returns the site of the innermost open call, between BeginMessage and EndMessage.
func InnermostSite() (site uint32) {
	hold()
	if s := self(); s.top > 0 {
		site = s.at(s.top).Site
	}
	unhold()
	return site
}

// EndMessage follows a BeginMessage that returned true.
func EndMessage() {
	hold()
	s := self()
	if s.muted = false; s.top > 0 {
		s.owed += s.spentSince(s.messageStart, now())
	}
	if s.activity != nil { // the plain program would not have built the text
		s.activity.Allocs, s.activity.Bytes = s.beforeMessage[0], s.beforeMessage[1]
	}
	s.done()
	unhold()
}
