package readback

import (
	"fmt"
	"strconv"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
)

// A Slice is a call or an instant in a Perfetto trace.
type Slice struct {
	Track
	Name, Source string
	Categories   []string
	Start, End   int64
	Depth        int
	Instant      bool
	Args         map[string]string
	From         *Slice // the tail of the arrow that ends here
}

// A Track is a process's own, or a goroutine's.
type Track struct {
	PID, TID  uint64
	TrackName string
}

// fields holds a message's values by field number: uint64 or []byte.
type fields map[protowire.Number][]any

func parse(t T, data []byte) fields {
	f := fields{}
	for len(data) > 0 {
		number, kind, n := protowire.ConsumeField(data)
		check(t, protowire.ParseError(n))
		_, _, tag := protowire.ConsumeTag(data)
		var value any
		switch kind {
		case protowire.VarintType:
			value, _ = protowire.ConsumeVarint(data[tag:])
		case protowire.Fixed64Type:
			value, _ = protowire.ConsumeFixed64(data[tag:])
		case protowire.BytesType:
			value, _ = protowire.ConsumeBytes(data[tag:])
		default: // the writer uses no other type
		}
		f[number], data = append(f[number], value), data[n:]
	}
	return f
}

func (f fields) number(n protowire.Number) (value uint64) {
	for _, v := range f[n] {
		value = v.(uint64)
	}
	return value
}

func (f fields) texts(t T, n protowire.Number) (values []string) {
	for _, v := range f[n] {
		if !utf8.Valid(v.([]byte)) {
			t.Fatalf("field %d is not UTF-8: %q", n, v)
		}
		values = append(values, string(v.([]byte)))
	}
	return values
}

func (f fields) text(t T, n protowire.Number) (value string) {
	for _, value = range f.texts(t, n) {
	}
	return value
}

func (f fields) messages(t T, n protowire.Number) (values []fields) {
	for _, v := range f[n] {
		values = append(values, parse(t, v.([]byte)))
	}
	return values
}

type perfetto struct {
	T
	tracks   map[uint64]Track
	interned map[[2]uint64]fields // by field of InternedData, and id
	open     map[uint64][]*Slice
	flows    map[uint64]*Slice
	slices   []*Slice
	now      int64
}

// Perfetto returns a trace's slices, in order of their start. It fails on what
// Perfetto would drop: ids that were not declared, slices that do not nest or
// nest too deep, and arrows with no tail.
func Perfetto(t T, data []byte) []*Slice {
	p := &perfetto{T: t, tracks: map[uint64]Track{}, interned: map[[2]uint64]fields{}, open: map[uint64][]*Slice{}, flows: map[uint64]*Slice{}}
	for i, packet := range parse(t, data).messages(t, 1) {
		if cleared := packet.number(13)&1 != 0; packet.number(10) == 0 || cleared != (i == 0) {
			t.Fatalf("packet %d has no sequence, or the wrong flags", i)
		}
		for _, data := range packet.messages(t, 12) {
			for field := range data {
				for _, entry := range data.messages(t, field) {
					p.interned[[2]uint64{uint64(field), entry.number(1)}] = entry
				}
			}
		}
		for _, track := range packet.messages(t, 60) {
			p.declare(track)
		}
		for _, event := range packet.messages(t, 11) {
			p.event(int64(packet.number(8)), event)
		}
	}
	for track, open := range p.open {
		if len(open) > 0 {
			t.Fatalf("a slice on track %d never ends", track)
		}
	}
	return p.slices
}

func (p *perfetto) declare(descriptor fields) {
	track := Track{PID: p.tracks[descriptor.number(5)].PID, TrackName: descriptor.text(p, 2)}
	for _, process := range descriptor.messages(p, 3) {
		track = Track{PID: process.number(1), TrackName: process.text(p, 6)}
	}
	for _, thread := range descriptor.messages(p, 4) {
		track = Track{thread.number(1), thread.number(2), thread.text(p, 5)}
	}
	if _, taken := p.tracks[descriptor.number(1)]; taken || descriptor.number(1) == 0 || track.PID == 0 {
		p.Fatalf("track %d is declared twice, or has no process", descriptor.number(1))
	}
	p.tracks[descriptor.number(1)] = track
}

func (p *perfetto) lookUp(field uint64, id any) fields {
	entry := p.interned[[2]uint64{field, id.(uint64)}]
	if entry == nil || id == uint64(0) {
		p.Fatalf("id %d of interned field %d is not declared", id, field)
	}
	return entry
}

func (p *perfetto) event(time int64, event fields) {
	id, kind := event.number(11), event.number(9)
	track, declared := p.tracks[id]
	open := p.open[id]
	if !declared || time < p.now || kind < 1 || kind > 3 || kind == 2 && len(open) == 0 || kind != 2 && len(open) == 512 {
		p.Fatalf("an event of type %d at %d, after one at %d, does not fit track %d, at depth %d", kind, time, p.now, id, len(open))
	}
	p.now = time
	s := &Slice{Track: track, Name: event.text(p, 23), Categories: event.texts(p, 22), Start: time, Depth: len(open), Instant: kind == 3, Args: map[string]string{}}
	if kind == 2 {
		s, p.open[id] = open[len(open)-1], open[:len(open)-1]
	} else if p.slices = append(p.slices, s); kind == 1 {
		p.open[id] = append(open, s)
	}
	s.End = time
	for _, id := range event[10] {
		s.Name = p.lookUp(2, id).text(p, 2)
	}
	for _, id := range event[3] {
		s.Categories = append(s.Categories, p.lookUp(1, id).text(p, 2))
	}
	for _, id := range event[34] {
		s.Source = fmt.Sprint(p.lookUp(4, id).text(p, 2), ":", p.lookUp(4, id).number(4))
	}
	for _, annotation := range event.messages(p, 4) {
		name := annotation.text(p, 10)
		for _, id := range annotation[1] {
			name = p.lookUp(3, id).text(p, 2)
		}
		if s.Args[name] = annotation.text(p, 6); annotation[4] != nil {
			s.Args[name] = strconv.FormatUint(annotation.number(4), 10)
		}
	}
	for _, flow := range event[47] {
		p.flows[flow.(uint64)] = s
	}
	for _, flow := range event[48] {
		if s.From = p.flows[flow.(uint64)]; s.From == nil {
			p.Fatalf("arrow %d has no tail", flow)
		}
		delete(p.flows, flow.(uint64))
	}
}
