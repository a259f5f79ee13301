package perfetto

import (
	"encoding/binary"

	"github.com/instrument/instrument/internal/analysis/model"
)

// The first byte of a held record says what follows.
const (
	heldEvent  = iota
	heldEnd    // a flowEnd, from which the event is made
	heldFlowID // the same, and an id
)

// The spool sorts by twice the time, and events have one more, so that flow ids come first.

func (w *writer) hold(time int64, event message) error {
	w.record = append(append(w.record[:0], heldEvent), event...)
	return w.held.Add(2*time+1, w.record)
}

func (w *writer) holdEnd(time int64, end flowEnd) error {
	return w.held.Add(2*time+1, w.endRecord(heldEnd, end, 0))
}

func (w *writer) holdFlowID(time int64, end flowEnd, id uint64) error {
	return w.held.Add(2*time, w.endRecord(heldFlowID, end, id))
}

func (w *writer) endRecord(what byte, end flowEnd, id uint64) []byte {
	w.record = binary.LittleEndian.AppendUint64(append(w.record[:0], what, byte(end.kind)), end.track)
	w.record = append(binary.LittleEndian.AppendUint64(w.record, id), end.key...)
	return w.record
}

func (w *writer) release(order int64, record []byte) error {
	time := order >> 1
	if time != w.now {
		w.now = time
		w.passTime()
	}
	if record[0] == heldEvent {
		return w.writeEvent(time, record[1:])
	}
	end := flowEnd{model.StampKind(record[1]), binary.LittleEndian.Uint64(record[2:]), string(record[18:])}
	if record[0] == heldEnd {
		return w.writeEnd(time, end)
	}
	w.waiting[end] = append(w.waiting[end], binary.LittleEndian.Uint64(record[10:]))
	return nil
}

func (w *writer) writeEvent(time int64, event message) error {
	w.packet = w.packet[:0].number(packetTimestamp, uint64(time)).nested(packetEvent, event).number(packetFlags, needsState)
	return w.write(w.packet)
}
