package calls

// An IDMap is a map for ids that come and go quickly, such as those of the goroutines inside a call.
// Most find their slot in an array free, which spares them hashing. The zero value is empty.
type IDMap[T any] struct {
	slots [256]idSlot[T] // by the low byte of the id
	rest  map[uint64]*T  // those whose slot was taken
	count int
}

type idSlot[T any] struct {
	id    uint64
	value *T
}

// Len returns the number of ids.
func (m *IDMap[T]) Len() int { return m.count }

// Get returns nil if the id is absent.
func (m *IDMap[T]) Get(id uint64) *T {
	if slot := &m.slots[uint8(id)]; slot.id == id && slot.value != nil {
		return slot.value
	}
	return m.rest[id]
}

// Add takes an id that is absent, and a value that is not nil.
func (m *IDMap[T]) Add(id uint64, value *T) {
	m.count++
	if slot := &m.slots[uint8(id)]; slot.value == nil {
		slot.id, slot.value = id, value
	} else if m.rest == nil {
		m.rest = map[uint64]*T{id: value}
	} else {
		m.rest[id] = value
	}
}

// Delete takes an id that is present.
func (m *IDMap[T]) Delete(id uint64) {
	m.count--
	if slot := &m.slots[uint8(id)]; slot.id == id && slot.value != nil {
		slot.value = nil
	} else {
		delete(m.rest, id)
	}
}

// Each visits the values, in no order.
func (m *IDMap[T]) Each(visit func(*T)) {
	for i := range m.slots {
		if value := m.slots[i].value; value != nil {
			visit(value)
		}
	}
	for _, value := range m.rest {
		visit(value)
	}
}
