package calls

import "maps"

// An IDMap is a map for ids that come and go quickly, such as those of the goroutines inside a call.
// Most find their slot in an array free, which spares them hashing. The zero value is empty.
type IDMap[T any] struct {
	slots []idSlot[T]   // by the low bits of the id
	rest  map[uint64]*T // those whose slot was taken
	count int
}

type idSlot[T any] struct {
	id    uint64
	value *T
}

// The slots are twice as many as the ids have ever been, within these bounds.
const leastIDSlots, mostIDSlots = 1 << 8, 1 << 18

// Len returns the number of ids.
func (m *IDMap[T]) Len() int { return m.count }

func (m *IDMap[T]) slot(id uint64) *idSlot[T] { return &m.slots[id&uint64(len(m.slots)-1)] }

// Get returns nil if the id is absent.
func (m *IDMap[T]) Get(id uint64) *T {
	if m.count == 0 {
		return nil
	}
	if slot := m.slot(id); slot.id == id && slot.value != nil {
		return slot.value
	}
	return m.rest[id]
}

// Add takes an id that is absent, and a value that is not nil.
func (m *IDMap[T]) Add(id uint64, value *T) {
	if 2*m.count >= len(m.slots) && len(m.slots) < mostIDSlots {
		old := *m
		*m = IDMap[T]{slots: make([]idSlot[T], max(leastIDSlots, 2*len(old.slots))), rest: map[uint64]*T{}}
		for id, value := range old.All {
			m.Add(id, value)
		}
	}
	m.count++
	if slot := m.slot(id); slot.value == nil {
		slot.id, slot.value = id, value
	} else {
		m.rest[id] = value
	}
}

// Delete takes an id that is present.
func (m *IDMap[T]) Delete(id uint64) {
	m.count--
	if slot := m.slot(id); slot.id == id && slot.value != nil {
		slot.value = nil
	} else {
		delete(m.rest, id)
	}
}

// All yields the ids and their values, in no order. They may be deleted meanwhile.
func (m *IDMap[T]) All(yield func(uint64, *T) bool) {
	for _, slot := range m.slots {
		if slot.value != nil && !yield(slot.id, slot.value) {
			return
		}
	}
	maps.All(m.rest)(yield)
}

// Span returns about how many steps All takes.
func (m *IDMap[T]) Span() int { return len(m.slots) + len(m.rest) }
