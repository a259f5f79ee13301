package locks

import (
	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/read/trace"
)

// books has the ledgers of one process.
type books struct {
	*calls.Source
	window    trace.Interval
	contended map[trace.Object]bool
	ledgers   map[trace.Object]*ledger
	rows      rows
	deeds     []mark // of the holder whose release comes next
}

// A ledger follows one lock. A buffered channel has two: as a semaphore, where
// a slot is taken by sending, and as a pool, where one is taken by receiving.
type ledger struct {
	sums
	waiters int
	now     int64
	// Of a lock: the waiting since the last release, and when that began.
	accrued, since int64
	releasedAt     int64

	// Of a channel.
	asSemaphore *ledger
	holds       map[uint64][]hold // by goroutine; nil once it is known to be a queue
	count       int               // of holds
	share       float64           // the waiting so far, each moment's divided among that moment's holds
	matched     int               // releases by the goroutine that took the slot
	unmatched   int               // by others, once a slot has been taken
}

type hold struct {
	at    trace.BacktraceID
	since int64
	share float64
}

// maxHolds bounds the memory for a queue that is never given back to.
const maxHolds = 1 << 16

func (b *books) clip(time int64) int64 { return max(b.window.From, min(time, b.window.To)) }

func (b *books) enter(time int64, m mark) {
	if !b.contended[m.object] {
		return
	}
	l := b.ledgers[m.object]
	if l == nil {
		l = new(ledger)
		if m.object.IsBuffered() {
			l.holds, l.asSemaphore = map[uint64][]hold{}, &ledger{holds: map[uint64][]hold{}}
			l.kind, l.asSemaphore.kind = pool, semaphore
		}
		b.ledgers[m.object] = l
	}
	time = b.clip(time)
	taker, giver := l, l.asSemaphore
	if m.sending && l.asSemaphore != nil {
		taker, giver = giver, taker
	}
	taker.advance(time)
	switch m.kind {
	case waitBegins:
		if taker.waiters++; taker.accrued == 0 {
			taker.since = time
		}
	case waitEnds:
		taker.waiters--
		taker.addWait(&m, time-b.clip(m.since))
	case did:
		b.deeds = append(b.deeds, m)
	case released:
		b.release(l, &m, time)
		b.deeds = b.deeds[:0]
	case moved:
		giver.advance(time)
		b.giveBack(giver, &m, time)
		taker.take(&m, time)
		b.deeds = b.deeds[:0]
	}
}

func (l *ledger) advance(time int64) {
	waited := int64(l.waiters) * (time - l.now)
	if l.now, l.accrued = time, l.accrued+waited; l.count > 0 {
		l.share += float64(waited) / float64(l.count)
	}
}

// release bills a lock's holder for the waiting since the last release. Of several readers,
// the one that stays longest so gets the most. Unrecorded brief holds count with the next recorded one.
func (b *books) release(l *ledger, m *mark, time int64) {
	since := l.since
	if m.since != 0 {
		since = b.clip(m.since)
	}
	if !m.shared { // a writer is listed from when it began to wait for the readers
		since = max(since, l.releasedAt)
	}
	if l.accrued > 0 {
		b.bill(l, m, hold{at: m.at, since: since}, time, l.accrued)
	}
	l.accrued, l.since, l.releasedAt = 0, time, time
}

func (b *books) bill(l *ledger, m *mark, h hold, time, caused int64) {
	t := l.holderAt(h.at)
	if t.holds, t.held, t.caused = t.holds+1, t.held+time-h.since, t.caused+caused; m.unfinished {
		t.kept, t.keptCaused = t.kept+1, t.keptCaused+caused
	}
	for _, d := range b.deeds {
		length := min(d.since+d.length, time) - max(d.since, h.since)
		if d.state == trace.Running && h.since <= d.since && d.since <= time { // a sample is a moment that stands for more
			length = d.length
		} else if d.state == trace.Running {
			continue
		}
		if length > 0 && d.goroutine == m.goroutine && d.object == m.object {
			t.addDeed(doing{d.at, d.state}, length)
		}
	}
}

func (l *ledger) take(m *mark, time int64) {
	if l.holds == nil {
		return
	}
	l.holds[m.goroutine] = append(l.holds[m.goroutine], hold{m.at, time, l.share})
	if l.count++; l.count > maxHolds {
		l.holds, l.count = nil, 0
	}
}

func (b *books) giveBack(l *ledger, m *mark, time int64) {
	own := l.holds[m.goroutine]
	if len(own) == 0 {
		if l.count > 0 || l.matched > 0 {
			l.unmatched++
		}
		return
	}
	if caused := int64(l.share - own[0].share); caused > 0 {
		b.bill(l, m, own[0], time, caused)
	}
	if l.holds[m.goroutine] = own[1:]; len(own) == 1 {
		delete(l.holds, m.goroutine)
	}
	l.count, l.matched = l.count-1, l.matched+1
}

// hasHolders reports whether a channel's slots are nearly always given back by those who took them.
func (l *ledger) hasHolders() bool { return l.holds != nil && l.matched > 10*l.unmatched }

func (b *books) close() {
	b.deeds = nil
	for _, l := range b.ledgers {
		if l.asSemaphore == nil {
			b.rows.add(b.Source, &l.sums)
			continue
		}
		for _, way := range [...]*ledger{l, l.asSemaphore} {
			if !way.hasHolders() {
				continue
			}
			for _, own := range way.holds {
				for _, h := range own {
					if caused := int64(way.share - h.share); caused > 0 {
						b.bill(way, &mark{unfinished: true}, h, b.window.To, caused)
					}
				}
			}
			b.rows.add(b.Source, &way.sums)
		}
	}
}
