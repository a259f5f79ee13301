package totals

// A subtotalSet has a subtotal for each key in use.
type subtotalSet struct {
	subtotals []*subtotal
	byKey     map[subtotalKey]*subtotal // once there are too many to search
}

func (set *subtotalSet) merge(subtotals []*subtotal) {
	for _, t := range subtotals {
		set.subtotal(t.key).merge(t)
	}
}

func (set *subtotalSet) subtotal(key subtotalKey) *subtotal {
	if t := set.byKey[key]; t != nil {
		return t
	}
	if set.byKey == nil {
		for _, t := range set.subtotals {
			if t.key == key {
				return t
			}
		}
	}
	t := &subtotal{key: key}
	set.subtotals = append(set.subtotals, t)
	if set.byKey != nil {
		set.byKey[key] = t
	} else if len(set.subtotals) > 16 {
		set.byKey = map[subtotalKey]*subtotal{}
		for _, t := range set.subtotals {
			set.byKey[t.key] = t
		}
	}
	return t
}
