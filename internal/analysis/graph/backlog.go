package graph

import "slices"

// A backlog holds the Sends of one process that no Receive has taken.
type backlog struct {
	process int
	nextGap int64                   // when the log's next gap begins
	byKey   map[string][]queuedSend // oldest first
	count   int
	// dropped counts, for a key that is sent often, the Sends that were given up. As
	// many Receives go unpaired, so that the later ones still find their own Sends.
	dropped map[string]int
}

type queuedSend struct {
	goroutine uint64
	time      int64
	sender    TaskID
}

func newBacklog(process int, nextGap int64) *backlog {
	return &backlog{process: process, nextGap: nextGap, byKey: map[string][]queuedSend{}, dropped: map[string]int{}}
}

func (b *backlog) push(key string, sent queuedSend) {
	b.byKey[key] = append(b.byKey[key], sent)
	b.count++
}

// pop takes the oldest Send with a key.
func (b *backlog) pop(key string) (sent queuedSend, ok bool) {
	if ahead := b.dropped[key]; ahead > 0 {
		if b.dropped[key]--; ahead == 1 {
			delete(b.dropped, key)
		}
		return sent, false
	}
	waiting := b.byKey[key]
	switch len(waiting) {
	case 0:
		return sent, false
	case 1:
		delete(b.byKey, key)
	default:
		b.byKey[key] = waiting[1:]
	}
	b.count--
	return waiting[0], true
}

func (b *backlog) medianTime() int64 {
	times := make([]int64, 0, b.count)
	for _, waiting := range b.byKey {
		for _, sent := range waiting {
			times = append(times, sent.time)
		}
	}
	slices.Sort(times)
	return times[len(times)/2]
}

// dropUntil gives up the Sends that are no later than a time.
func (b *backlog) dropUntil(time int64, giveUp func(queuedSend)) {
	for key, waiting := range b.byKey {
		n := 0
		for ; n < len(waiting) && waiting[n].time <= time; n++ {
			giveUp(waiting[n])
		}
		if n == 0 {
			continue
		}
		if b.count -= n; len(waiting) > 1 || b.dropped[key] > 0 {
			b.dropped[key] += n
		}
		if b.byKey[key] = slices.Clone(waiting[n:]); n == len(waiting) {
			delete(b.byKey, key)
		}
	}
}
