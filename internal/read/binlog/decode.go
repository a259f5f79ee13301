package binlog

import (
	"slices"
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/trace"
)

// decode appends one stretch's events to b, and returns the words after them.
func (r *reader) decode(b *trace.Batch, g *goroutine, words []uint32) []uint32 {
	for {
		if words = r.decodeShort(b, g, words); len(words) == 0 {
			return nil
		}
		word := words[0]
		if site := word >> logformat.DeltaBits & siteMask; site != 0 {
			g.last += uint64(word & logformat.MaxDelta)
			if word&logformat.ExitBit == 0 {
				r.enter(b, g, trace.Enter, site)
			} else {
				r.exit(b, g, trace.Return, site)
			}
			words = words[1:]
			continue
		}
		if word&logformat.ExitBit != 0 {
			g.last += uint64(word&logformat.MaxDelta) << logformat.DeltaBits
			words = words[1:]
			continue
		}
		kind, body := splitLong(words)
		if kind == 0 || kind == logformat.Switch {
			return words
		}
		g.last += uint64(body[0])
		r.decodeLong(b, g, kind, body[1:])
		words = words[1+len(body):]
	}
}

// decodeShort is the hot loop: it takes ordinary one-word events until it meets anything else.
func (r *reader) decodeShort(b *trace.Batch, g *goroutine, words []uint32) []uint32 {
	const most = 4096
	some := words[:min(len(words), most)]
	b.Events = slices.Grow(b.Events, len(some))
	out := b.Events[len(b.Events):cap(b.Events)][:len(some)]
	stack, depth := g.stack[:cap(g.stack)], len(g.stack)
	sites, piece := uint32(len(r.sites)), r.clock.piece(g.last)
	ticks := g.last
	if int64(ticks-r.clock.first) < 0 || r.clock.time(g.last) > maxNanos/2 {
		return words // only a forged log is here, and clock.time keeps it in range
	}
	n := 0
	for ; n < len(some); n++ {
		word := some[n]
		site, kind := word>>logformat.DeltaBits&siteMask, trace.Enter
		next := ticks + uint64(word&logformat.MaxDelta)
		if site-1 >= sites-1 || next >= piece.until {
			break
		}
		if word&logformat.ExitBit == 0 {
			if uint(depth) >= uint(len(stack)) {
				break
			}
			stack[depth] = site
			depth++
		} else {
			if uint(depth-1) >= uint(len(stack)) {
				break
			}
			depth--
			site, kind = stack[depth], trace.Return
		}
		ticks = next
		out[n] = trace.Event{Time: piece.time(ticks), Index: site, Kind: kind}
	}
	b.Events, g.stack, g.last = b.Events[:len(b.Events)+n], stack[:depth], ticks
	return words[n:]
}

func (r *reader) decodeLong(b *trace.Batch, g *goroutine, kind logformat.Kind, body []uint32) {
	switch kind {
	case logformat.Enter:
		r.enter(b, g, trace.Enter, body[0])
	case logformat.Return, logformat.Panic, logformat.Goexit, logformat.Cut:
		exit, _ := callKind(kind)
		r.exit(b, g, exit, body[0])
	case logformat.Message:
		r.note(b, g, trace.Message, r.textNote(body))
	case logformat.Send:
		r.note(b, g, trace.Send, r.textNote(body))
	case logformat.Receive:
		r.note(b, g, trace.Receive, r.textNote(body))
	case logformat.Overhead:
		if len(g.stack) > 0 {
			r.note(b, g, trace.Overhead, trace.Note{Duration: min(r.clock.duration(float64(join(body))), maxNanos)})
		}
	case logformat.Wait, logformat.Start, logformat.End, logformat.Allocated, logformat.Pause:
		r.decodeHooked(b, g, kind, body)
		r.because = nil
	case logformat.Unwatched:
		to := g.last - min(join(body), g.last)
		r.unwatched(b, g, r.clock.time(to-min(join(body[2:]), to)), r.clock.time(to))
	case logformat.Began:
		if len(g.stack) == 0 {
			g.began = join(body)
		}
	case logformat.Because:
		r.because = body
	default:
		if r.wantsFacts && kind >= firstFact {
			r.decodeFact(b, g, logformat.FactKind(kind-firstFact), body)
		}
	}
}

func (r *reader) textNote(body []uint32) trace.Note {
	text := unsafe.Slice((*byte)(unsafe.Pointer(&body[0])), 4*len(body))[8:]
	return trace.Note{Site: r.sites.index(body[0]), Text: string(text[:min(uint64(body[1]), uint64(len(text)))])}
}

func (r *reader) note(b *trace.Batch, g *goroutine, kind trace.Kind, note trace.Note) {
	r.emit(b, g, kind, uint32(len(b.Notes)))
	b.Notes = append(b.Notes, note)
}

func (r *reader) emit(b *trace.Batch, g *goroutine, kind trace.Kind, index uint32) {
	b.Events = append(b.Events, trace.Event{Time: r.clock.time(g.last), Index: index, Kind: kind})
}

func (r *reader) enter(b *trace.Batch, g *goroutine, kind trace.Kind, site uint32) {
	g.stack = append(g.stack, r.sites.index(site))
	r.emit(b, g, kind, r.sites.index(site))
}

func (r *reader) exit(b *trace.Batch, g *goroutine, kind trace.Kind, site uint32) {
	if top := len(g.stack) - 1; top >= 0 {
		if site = r.sites.index(site); r.sites.isRequest(site) && r.sites.isRequest(g.stack[top]) {
			g.stack[top] = site
		}
		r.emit(b, g, kind, g.stack[top])
		g.stack = g.stack[:top]
	} else if g.hidden > 0 {
		if g.hidden--; r.learned != nil {
			g.resume.sites, g.resume.starts, g.began = append(g.resume.sites, site), append(g.resume.starts, g.began), 0
		}
	}
}

func (r *reader) exitAll(b *trace.Batch, g *goroutine, kind trace.Kind) {
	for len(g.stack) > 0 {
		r.exit(b, g, kind, 0)
	}
}
