package causal

import (
	"cmp"
	"context"
	"hash/maphash"
	"slices"
	"sync"

	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/spill/spool"
)

// spoolMemory is small, since a timeline holds most of its own memory while links are matched.
const spoolMemory = 2 << 20

// A Matcher takes the ends of links in any order, and pairs them. It sorts
// through temporary files, so its memory follows only the longest backlog of one key.
// The zero Matcher is ready for use. Shards may feed it at once.
type Matcher struct {
	mu     sync.Mutex
	byTime spool.Spool
	record []byte

	statements []trace.Location
	places     map[trace.Location]int64
}

// A role is what a clue says. Tails come before heads, which is their order at equal times.
type role uint8

const (
	callBegins      role = iota
	goroutineBegins      // only a follower has it
	sends
	starts
	receives
	// Only a follower has these.
	workEnds
	requestEnds
)

// compareSimultaneous orders what happens at one time.
func compareSimultaneous(a role, aAt End, b role, bAt End) int {
	return cmp.Or(cmp.Compare(a, b), cmp.Compare(aAt.Goroutine, bAt.Goroutine))
}

// A backlog holds, by key, the Sends that no Receive has taken. It must be told of both in time order.
type backlog[T any] map[string][]T

func (b backlog[T]) send(key string, sent T) { b[key] = append(b[key], sent) }

func (b backlog[T]) receive(key string) (sent T, ok bool) {
	waiting := b[key]
	switch len(waiting) {
	case 0:
		return sent, false
	case 1:
		delete(b, key)
	default:
		b[key] = waiting[1:]
	}
	sent, waiting[0] = waiting[0], sent
	return sent, true
}

// A clue is one thing that a Matcher was told.
type clue struct {
	role role
	End
	topic
	// The detail of a callBegins is when the call ends, and that of a starts its place in Matcher.statements.
	detail int64
}

// Only clues with the same topic can be linked.
type topic struct {
	kind    Kind
	process int
	parent  uint64 // of a Start
	key     string // of a Start, the function that holds the go statement
}

// Send notes a timelog.Send.
func (m *Matcher) Send(process int, at End, key string) error {
	return m.add(&clue{role: sends, End: at, topic: topic{Handoff, process, 0, key}})
}

// Receive notes a timelog.Receive.
func (m *Matcher) Receive(process int, at End, key string) error {
	return m.add(&clue{role: receives, End: at, topic: topic{Handoff, process, 0, key}})
}

// Start notes the first time stamp of a goroutine that parent started at a go statement.
func (m *Matcher) Start(process int, at End, parent uint64, statement trace.Location) error {
	return m.add(&clue{starts, at, topic{Start, process, parent, statement.Function}, m.placeOf(statement)})
}

func (m *Matcher) placeOf(statement trace.Location) int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	place, known := m.places[statement]
	if !known {
		if m.places == nil {
			m.places = map[trace.Location]int64{}
		}
		place = int64(len(m.statements))
		m.statements, m.places[statement] = append(m.statements, statement), place
	}
	return place
}

// Call notes a call of a function that holds a go statement.
func (m *Matcher) Call(process int, entry End, returns int64, function string) error {
	return m.add(&clue{callBegins, entry, topic{Start, process, entry.Goroutine, function}, returns})
}

func (m *Matcher) add(c *clue) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.record, m.byTime.Memory = c.append(m.record[:0]), spoolMemory
	return m.byTime.Add(c.Time, m.record)
}

// Close drops what has not been matched, with its temporary file.
func (m *Matcher) Close() {
	m.byTime.Close()
	m.byTime = spool.Spool{} // and its buffers
}

// Match yields every link, in no particular order, and leaves m empty.
func (m *Matcher) Match(ctx context.Context, yield func(Link) error) error {
	byTopic := spool.Spool{Memory: spoolMemory}
	defer byTopic.Close()
	if err := m.sortByTopic(ctx, &byTopic); err != nil {
		return err
	}
	// Topics whose hashes collide arrive mixed, so each has its own state.
	var current int64
	tails := map[topic]*openTails{}
	return byTopic.Drain(ctx, func(hash int64, record []byte) error {
		if hash != current {
			current = hash
			clear(tails)
		}
		c := readClue(record)
		if tails[c.topic] == nil {
			tails[c.topic] = &openTails{sends: backlog[End]{}}
		}
		from, linked := tails[c.topic].next(&c)
		switch {
		case !linked:
			return nil
		case c.kind == Start:
			return yield(Link{Kind: Start, Process: c.process, From: from, To: c.End, Statement: m.statements[c.detail]})
		}
		return yield(Link{Kind: Handoff, Process: c.process, From: from, To: c.End, Key: c.key})
	})
}

// sortByTopic moves the clues to a spool that yields those of a topic together, in time order.
func (m *Matcher) sortByTopic(ctx context.Context, byTopic *spool.Spool) error {
	defer m.Close()
	seed := maphash.MakeSeed()
	var simultaneous []clue
	flush := func() error {
		slices.SortFunc(simultaneous, func(a, b clue) int { return compareSimultaneous(a.role, a.End, b.role, b.End) })
		for i := range simultaneous {
			c := &simultaneous[i]
			m.record = c.append(m.record[:0])
			if err := byTopic.Add(int64(maphash.Comparable(seed, c.topic)>>1), m.record); err != nil {
				return err
			}
		}
		simultaneous = simultaneous[:0]
		return nil
	}
	err := m.byTime.Drain(ctx, func(time int64, record []byte) (err error) {
		if len(simultaneous) > 0 && simultaneous[0].Time != time {
			err = flush()
		}
		simultaneous = append(simultaneous, readClue(record))
		return err
	})
	if err != nil {
		return err
	}
	return flush()
}

// openTails is where the next link of one topic can come from.
type openTails struct {
	sends    backlog[End]
	called   bool
	lastBusy int64 // the last nanosecond of any call so far
}

// next takes a topic's clues in time order. For a head, it returns the tail.
func (t *openTails) next(c *clue) (from End, linked bool) {
	switch c.role {
	case sends:
		t.sends.send(c.key, c.End)
	case receives:
		from, linked = t.sends.receive(c.key)
	case callBegins:
		t.called, t.lastBusy = true, max(t.lastBusy, c.Time, c.detail-1)
	case starts:
		from, linked = End{c.parent, c.Time}, true
		if t.called {
			from.Time = min(from.Time, t.lastBusy)
		}
	case goroutineBegins, workEnds, requestEnds:
	}
	return from, linked
}

func (c *clue) append(record []byte) []byte {
	return appendNumbers(record, numbers{uint64(c.role), c.Goroutine, uint64(c.Time), uint64(c.kind), uint64(c.process), c.parent, uint64(c.detail)}, c.key)
}

func readClue(record []byte) clue {
	n, key := cutNumbers(record)
	return clue{role(n[0]), End{n[1], int64(n[2])}, topic{Kind(n[3]), int(n[4]), n[5], key}, int64(n[6])}
}
