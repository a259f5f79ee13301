package perfetto

import (
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// The field numbers of perfetto.protos, by message.
const (
	tracePacket = 1

	packetTimestamp = 8
	packetSequence  = 10
	packetEvent     = 11
	packetInterned  = 12
	packetFlags     = 13
	packetTrack     = 60

	eventCategoryIDs = 3
	eventAnnotation  = 4
	eventType        = 9
	eventNameID      = 10
	eventTrack       = 11
	eventCategory    = 22
	eventName        = 23
	eventLocationID  = 34
	eventFlow        = 47
	eventFlowEnd     = 48

	annotationNameID = 1
	annotationInt    = 4
	annotationString = 6
	annotationName   = 10

	trackID      = 1
	trackName    = 2
	trackProcess = 3
	trackThread  = 4
	trackParent  = 5

	processPID     = 1
	processCommand = 2
	processName    = 6

	threadPID  = 1
	threadID   = 2
	threadName = 5

	internedCategory   = 1
	internedName       = 2
	internedAnnotation = 3
	internedLocation   = 4

	// Of all that is interned.
	entryID   = 1
	entryName = 2

	locationFile = 2
	locationLine = 4
)

// The values of eventType.
const (
	sliceBegin = 1
	sliceEnd   = 2
	instant    = 3
)

// The values of packetFlags.
const (
	stateCleared = 1
	needsState   = 2
)

// A message is an encoded protocol buffer.
type message []byte

func (m message) number(field protowire.Number, value uint64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), value)
}

func (m message) fixed(field protowire.Number, value uint64) message {
	return protowire.AppendFixed64(protowire.AppendTag(m, field, protowire.Fixed64Type), value)
}

func (m message) text(field protowire.Number, value string) message {
	return protowire.AppendString(protowire.AppendTag(m, field, protowire.BytesType), strings.ToValidUTF8(value, "\ufffd"))
}

func (m message) nested(field protowire.Number, value message) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

// annotated adds a text argument to an event.
func (m message) annotated(name, value string) message {
	return m.nested(eventAnnotation, message{}.text(annotationName, name).text(annotationString, value))
}

// point returns an event that has no duration.
func (m message) point(track uint64, category, name string) message {
	return m.number(eventType, instant).number(eventTrack, track).text(eventCategory, category).text(eventName, name)
}
