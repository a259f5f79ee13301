package advise

import (
	"go.starlark.net/starlark"

	"github.com/instrument/instrument/internal/analysis/model"
)

func (d *dataset) hangRecord(h model.Hang) starlark.Value {
	return record("hang", starlark.StringDict{
		"kind": starlark.String(h.Kind), "proven": starlark.Bool(h.Proven), "cause": d.placeRecord(h.Cause),
		"headline": starlark.String(h.Headline), "evidence": listOf(h.Evidence, known),
		"members": listOf(h.Members, func(m model.HangMember) starlark.Value { return d.placeRecord(m.At) }),
		"cases":   integer(h.Cases), "goroutines": integer(h.Goroutines), "behind": integer(h.Affected() - h.Goroutines),
		"time": seconds(h.For), "growth": listOf(h.Growth[:], integer), "stack_bytes": integer(h.StackBytes),
	})
}

func (d *dataset) lockRecord(l model.ContendedLock) starlark.Value {
	return record("lock", starlark.StringDict{
		"kind": starlark.String(l.Kind), "waits": integer(l.Waits), "waited": seconds(l.Waited), "unfinished": integer(l.Open),
		"holders": listOf(l.Holders, d.holderRecord),
		"waiters": listOf(l.Waiters, func(w model.LockWaiter) starlark.Value {
			return record("waiter", starlark.StringDict{"at": d.placeRecord(w.At), "waits": integer(w.Waits), "time": seconds(w.Time)})
		}),
	})
}

func (d *dataset) holderRecord(h model.LockHolder) starlark.Value {
	return record("holder", starlark.StringDict{
		"at": d.placeRecord(h.At), "holds": integer(h.Holds), "unreleased": integer(h.Kept), "held": seconds(h.Held), "caused": seconds(h.Caused),
		"unreleased_caused": seconds(h.KeptCaused),
		"meanwhile": listOf(h.Meanwhile, func(m model.Meanwhile) starlark.Value {
			return record("meanwhile", starlark.StringDict{"at": d.placeRecord(m.At), "state": starlark.String(m.State), "time": seconds(m.Time)})
		}),
	})
}
