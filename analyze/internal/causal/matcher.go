package causal

import (
	"cmp"
	"context"
	"encoding/binary"
	"hash/maphash"
	"slices"

	"github.com/instrument/instrument/analyze/internal/spool"
)

// A Matcher takes the ends of links in any order, and pairs them. It sorts
// through temporary files, so its memory follows only the longest backlog of one key.
// The zero Matcher is ready for use. It is not safe for concurrent use.
type Matcher struct {
	byTime spool.Spool
	record []byte
}

// A role is what a clue says. Tails come before heads, which is their order at equal times.
type role uint8

const (
	callBegins role = iota
	sends
	starts
	receives
)

// A clue is one thing that a Matcher was told.
type clue struct {
	role role
	End
	topic
	returns int64 // when the call of a callBegins ends
}

// Only clues with the same topic can be linked.
type topic struct {
	kind    Kind
	process int
	parent  uint64 // of a Start
	key     string
}

// Send notes a timelog.Send.
func (m *Matcher) Send(process int, at End, key string) error {
	return m.add(&clue{role: sends, End: at, topic: topic{Handoff, process, 0, key}})
}

// Receive notes a timelog.Receive.
func (m *Matcher) Receive(process int, at End, key string) error {
	return m.add(&clue{role: receives, End: at, topic: topic{Handoff, process, 0, key}})
}

// Start notes the first time stamp of a goroutine that parent started in the named function.
func (m *Matcher) Start(process int, at End, parent uint64, function string) error {
	return m.add(&clue{role: starts, End: at, topic: topic{Start, process, parent, function}})
}

// Call notes a call of a function that holds a go statement.
func (m *Matcher) Call(process int, entry End, returns int64, function string) error {
	return m.add(&clue{callBegins, entry, topic{Start, process, entry.Goroutine, function}, returns})
}

func (m *Matcher) add(c *clue) error {
	m.record = c.append(m.record[:0])
	return m.byTime.Add(c.Time, m.record)
}

// Close drops what has not been matched, with its temporary file.
func (m *Matcher) Close() {
	m.byTime.Close()
	*m = Matcher{}
}

// Match yields every link, in no particular order, and leaves m empty.
func (m *Matcher) Match(ctx context.Context, yield func(Link) error) error {
	var byTopic spool.Spool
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
			tails[c.topic] = new(openTails)
		}
		if from, linked := tails[c.topic].next(&c); linked {
			return yield(Link{c.kind, c.process, from, c.End, c.key})
		}
		return nil
	})
}

// sortByTopic moves the clues to a spool that yields those of a topic together, in time order.
func (m *Matcher) sortByTopic(ctx context.Context, byTopic *spool.Spool) error {
	defer m.Close()
	seed := maphash.MakeSeed()
	var simultaneous []clue
	flush := func() error {
		slices.SortFunc(simultaneous, func(a, b clue) int {
			return cmp.Or(cmp.Compare(a.role, b.role), cmp.Compare(a.Goroutine, b.Goroutine))
		})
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
	sends    []End // not yet received, oldest first
	called   bool
	lastBusy int64 // the last nanosecond of any call so far
}

// next takes a topic's clues in time order. For a head, it returns the tail.
func (t *openTails) next(c *clue) (from End, linked bool) {
	switch c.role {
	case sends:
		t.sends = append(t.sends, c.End)
	case receives:
		if linked = len(t.sends) > 0; linked {
			from, t.sends = t.sends[0], t.sends[1:]
		}
	case callBegins:
		t.called, t.lastBusy = true, max(t.lastBusy, c.Time, c.returns-1)
	case starts:
		from, linked = End{c.parent, c.Time}, true
		if t.called {
			from.Time = min(from.Time, t.lastBusy)
		}
	}
	return from, linked
}

func (c *clue) append(record []byte) []byte {
	record = append(record, byte(c.role), byte(c.kind))
	for _, n := range [...]uint64{c.Goroutine, uint64(c.Time), uint64(c.process), c.parent, uint64(c.returns)} {
		record = binary.AppendUvarint(record, n)
	}
	return append(record, c.key...)
}

func readClue(record []byte) clue {
	c, rest := clue{role: role(record[0]), topic: topic{kind: Kind(record[1])}}, record[2:]
	number := func() uint64 {
		n, size := binary.Uvarint(rest)
		rest = rest[size:]
		return n
	}
	c.Goroutine, c.Time, c.process, c.parent, c.returns = number(), int64(number()), int(number()), number(), int64(number())
	c.key = string(rest)
	return c
}
