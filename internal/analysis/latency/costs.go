package latency

import "iter"

// costs are sums by a key that a ledger's user chooses. They are a hash table of their
// own, since with a map, adding to them took a fifth of the time that paths do.
type costs struct {
	slots []costSlot // a power of two of them, and at most half in use
	used  int
}

type costKey struct{ kind, what int32 }

type cost struct{ time, count int64 }

type costSlot struct {
	costKey
	cost
	inUse bool
}

func (c *costs) find(key costKey) *costSlot {
	const goldenRatio = 0x9e3779b97f4a7c15
	for at := (uint64(key.kind)<<32 ^ uint64(key.what)) * goldenRatio >> 32; ; at++ {
		if slot := &c.slots[at&uint64(len(c.slots)-1)]; slot.costKey == key || !slot.inUse {
			return slot
		}
	}
}

func (c *costs) add(key costKey, more cost) {
	if 2*c.used >= len(c.slots) {
		old := *c
		*c = costs{slots: make([]costSlot, max(8, 2*len(old.slots)))}
		c.addAll(&old)
	}
	slot := c.find(key)
	if !slot.inUse {
		slot.costKey, slot.inUse = key, true
		c.used++
	}
	slot.time, slot.count = slot.time+more.time, slot.count+more.count
}

func (c *costs) addAll(from *costs) {
	for key, cost := range from.all() {
		c.add(key, cost)
	}
}

func (c *costs) get(key costKey) cost {
	if c.used == 0 {
		return cost{}
	}
	return c.find(key).cost
}

func (c *costs) all() iter.Seq2[costKey, cost] {
	return func(yield func(costKey, cost) bool) {
		for i := range c.slots {
			if slot := &c.slots[i]; slot.inUse && !yield(slot.costKey, slot.cost) {
				return
			}
		}
	}
}

// clear keeps the memory, unless going through it again would cost much more than its contents did.
func (c *costs) clear() {
	if len(c.slots) > 16*max(c.used, 4) {
		c.slots = nil
	}
	clear(c.slots)
	c.used = 0
}
