package logs

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/instrument/instrument/internal/read/binlog"
	"github.com/instrument/instrument/internal/read/trace"
)

// Logs that talk to each other need one clock. Those of one boot share the monotonic
// clock. Between hosts, each write came before its read, and that bounds the difference from both sides.

// A host is logs of one boot that overlap in time.
type host struct {
	logs []trace.Log
	end  int64 // on the monotonic clock
	// The times at which bytes were written and read, on its wall clock.
	written, read byteTimes
	alignment     trace.Alignment
}

// alignedStart is when a process began, on the clock of the logs that it is read with.
func alignedStart(p *trace.Process) time.Time { return p.Start.Add(time.Duration(p.Alignment.Shift)) }

// align sets each log's Alignment. It replaces those whose clocks turn out to have drifted.
func (o *opener) align(logs []trace.Log) error {
	notes, drifts := alignHosts(logs)
	for i, log := range logs {
		if drift := drifts[log]; drift != 0 {
			stretched, err := binlog.Stretch(log, drift)
			if err != nil {
				return err
			}
			logs[i], stretched.Process().Alignment.Drift = stretched, drift
		}
	}
	if len(drifts) > 0 {
		notes, _ = alignHosts(logs)
	}
	o.notes = append(o.notes, notes...)
	return nil
}

// alignHosts shifts the logs. It returns a sentence for each host that was aligned by traffic, and the drifts that are left.
func alignHosts(logs []trace.Log) (notes []string, drifts map[trace.Log]float64) {
	hosts := hostsOf(logs)
	hosts = slices.DeleteFunc(hosts, func(h *host) bool { return !slices.ContainsFunc(h.logs, usesTCP) })
	if !slices.ContainsFunc(hosts, func(h *host) bool { return h.first().Boot != hosts[0].first().Boot }) {
		return nil, nil
	}
	slices.SortStableFunc(hosts, func(a, b *host) int { return a.first().Start.Compare(b.first().Start) })
	for _, h := range hosts {
		h.sampleTraffic()
	}
	// Each turn adds the host that can be aligned best with one that is aligned already, or else begins anew.
	best, base, drifts := map[*host]trace.Alignment{}, hosts[0], map[trace.Log]float64{}
	for len(hosts) > 0 {
		next := slices.MinFunc(hosts, func(a, b *host) int { return cmp.Compare(rankOf(best[a]), rankOf(best[b])) })
		hosts = slices.DeleteFunc(hosts, func(h *host) bool { return h == next })
		if next.alignment = best[next]; next.alignment.ByTraffic {
			notes = append(notes, next.apply(base))
		} else {
			base = next
		}
		for _, log := range next.logs {
			if next.alignment.Drift != 0 {
				drifts[log] = next.alignment.Drift
			}
		}
		for _, h := range hosts {
			if found := h.alignWith(next); rankOf(found) < rankOf(best[h]) {
				best[h] = found
			}
		}
	}
	return notes, drifts
}

// rankOf is least for the best alignment.
func rankOf(a trace.Alignment) uint64 {
	if !a.ByTraffic {
		return math.MaxUint64
	}
	return min(uint64(a.Doubt), math.MaxUint64-1)
}

func usesTCP(log trace.Log) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(log.Process().Peers)), func(peer trace.Peer) bool { return peer.Kind == "tcp" })
}

func (h *host) first() *trace.Process { return h.logs[0].Process() }

// hostsOf also undoes any step of a host's wall clock between the starts of its processes.
func hostsOf(logs []trace.Log) (hosts []*host) {
	logs = slices.DeleteFunc(slices.Clone(logs), func(log trace.Log) bool { return log.Process().Boot == "" || len(log.Process().Peers) == 0 })
	slices.SortStableFunc(logs, func(a, b trace.Log) int {
		return cmp.Or(cmp.Compare(a.Process().Boot, b.Process().Boot), cmp.Compare(a.Process().Uptime, b.Process().Uptime))
	})
	var h *host
	for _, log := range logs {
		p := log.Process()
		if h == nil || p.Boot != h.first().Boot || p.Uptime > h.end {
			h = &host{}
			hosts = append(hosts, h)
		}
		h.logs, h.end = append(h.logs, log), max(h.end, p.Uptime+p.Elapsed)
		const jitter = 2e3 // between the readings of the two clocks
		later := p.Uptime - h.first().Uptime
		shift := later + int64(float64(later)*p.Alignment.Drift) - int64(p.Start.Sub(h.first().Start))
		if p.Alignment = (trace.Alignment{Drift: p.Alignment.Drift}); max(shift, -shift) > jitter {
			p.Alignment.Shift = shift
		}
	}
	return hosts
}

// sampleTraffic reads the host's logs. An error only leaves less to go by, since the report meets it too.
func (h *host) sampleTraffic() {
	var batch trace.Batch
	for _, log := range h.logs {
		events, err := log.Events(trace.Window{Everyone: true, Facts: true})
		if err != nil {
			continue
		}
		for start := alignedStart(log.Process()).UnixNano(); events.Read(&batch) == nil; {
			for _, e := range batch.Events {
				if e.Kind != trace.Noted {
					continue
				}
				if fact := &batch.Facts[e.Index]; fact.Kind == trace.Wrote && fact.Other > 0 {
					h.written.add(fact, start+e.Time-fact.Ago)
				} else if fact.Kind == trace.Read && fact.Other > 0 {
					h.read.add(fact, start+e.Time)
				}
			}
		}
		events.Close()
	}
}

// alignWith returns the zero Alignment if no bytes went between the two.
func (h *host) alignWith(other *host) trace.Alignment {
	if h.first().Boot == other.first().Boot {
		return trace.Alignment{}
	}
	all := boundsOf(h, other)
	found, least, most := trace.Alignment{ByTraffic: true, Doubt: -1}, all.least(0), all.most(0)
	switch {
	case len(all.lower)+len(all.upper) == 0:
		return trace.Alignment{}
	case len(all.upper) == 0:
		found.Shift = max(0, least)
	case len(all.lower) == 0:
		found.Shift = min(0, most)
	default:
		if least > most { // the clocks drifted, or each log has another connection between the same ports
			all = all.withoutStrays()
			least, most, found.Drift = all.least(0), all.most(0), all.drift()
		}
		if found.Shift = (least + most) / 2; other.alignment.Doubt >= 0 {
			found.Doubt = other.alignment.Doubt + all.doubt(found.Shift)
		}
	}
	found.Shift, found.Drift = found.Shift+other.alignment.Shift, found.Drift+other.alignment.Drift
	return found
}

// apply gives the host's alignment to its logs, and says what it is.
func (h *host) apply(base *host) string {
	a := h.alignment
	for _, log := range h.logs {
		own := &log.Process().Alignment
		*own = trace.Alignment{Shift: own.Shift + a.Shift, ByTraffic: true, Doubt: a.Doubt, Drift: own.Drift}
	}
	spell := func(nanos int64) time.Duration { return time.Duration(nanos).Round(time.Microsecond) }
	nameOf := func(p *trace.Process) string { return fmt.Sprintf("%s (process %d)", cmp.Or(p.Host, "a host"), p.PID) }
	moved := spell(a.Shift).String()
	if drift := h.first().Alignment.Drift; drift != 0 {
		moved += fmt.Sprintf(", and by %v each second,", time.Duration(drift*1e9).Round(100*time.Nanosecond))
	}
	text := fmt.Sprintf("Times on %s are moved by %s to the clock of %s, going by the traffic between hosts", nameOf(h.first()), moved, nameOf(base.first()))
	if a.Doubt < 0 {
		return text + ". That went only one way, so they may still be off by any amount."
	}
	return fmt.Sprintf("%s; they may be off by %v.", text, spell(a.Doubt+500))
}

// byteTimes are the times of some bytes. They are chosen by a hash of their places, so both ends keep the same ones.
type byteTimes struct {
	times map[uint64]int64 // by that hash; 0 if several connections had that place
	bits  int              // the top bits of a hash that must be 0
}

const mostSampled = 1 << 15

func (s *byteTimes) add(fact *trace.Fact, time int64) {
	const goldenRatio = 0x9e3779b97f4a7c15
	hash := (uint64(fact.Object) ^ uint64(fact.Value)*goldenRatio) * goldenRatio
	if hash = (hash ^ hash>>32) * goldenRatio; hash>>(64-s.bits) != 0 {
		return
	}
	if s.times == nil {
		s.times = map[uint64]int64{}
	} else if _, isRepeated := s.times[hash]; isRepeated {
		time = 0
	}
	if s.times[hash] = time; len(s.times) > mostSampled {
		s.bits++
		maps.DeleteFunc(s.times, func(hash uint64, _ int64) bool { return hash>>(64-s.bits) != 0 })
	}
}
