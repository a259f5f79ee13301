package totals

// A tallySet has a tally for each key in use.
type tallySet struct {
	tallies []*tally
	byKey   map[tallyKey]*tally // once there are too many to search
}

func (set *tallySet) merge(tallies []*tally) {
	for _, t := range tallies {
		set.tally(t.key).merge(t)
	}
}

func (set *tallySet) tally(key tallyKey) *tally {
	if t := set.byKey[key]; t != nil {
		return t
	}
	if set.byKey == nil {
		for _, t := range set.tallies {
			if t.key == key {
				return t
			}
		}
	}
	t := &tally{key: key}
	set.tallies = append(set.tallies, t)
	if set.byKey != nil {
		set.byKey[key] = t
	} else if len(set.tallies) > 16 {
		set.byKey = map[tallyKey]*tally{}
		for _, t := range set.tallies {
			set.byKey[t.key] = t
		}
	}
	return t
}
