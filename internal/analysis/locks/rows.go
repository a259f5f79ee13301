package locks

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/spill/spool"
)

// A kind of lock. Where the locks of a row differ, it has the highest.
type kind uint8

const (
	mutex kind = iota
	rwmutex
	descriptor
	semaphore
	pool
)

func (k kind) String() string {
	return [...]string{"mutex", "rwmutex", "descriptor", "semaphore", "pool"}[k]
}

// sums are those of one lock. Few lines use a lock, so they are in slices.
type sums struct {
	kind    kind
	open    int64
	waits   []waitSums
	holders []holdSums
}

type waitSums struct {
	at          trace.BacktraceID
	count, time int64
}

type holdSums struct {
	at                        trace.BacktraceID
	holds, kept, held, caused int64
	keptCaused                int64
	deeds                     map[doing]int64
}

type doing struct {
	at    trace.BacktraceID
	state trace.State
}

func (s *sums) addWait(m *mark, length int64) {
	if length == 0 {
		return
	}
	switch m.operation {
	case trace.OnWriter, trace.OnReaders:
		s.kind = rwmutex
	case trace.OnDescriptor:
		s.kind = descriptor
	default:
	}
	i := slices.IndexFunc(s.waits, func(w waitSums) bool { return w.at == m.at })
	if i < 0 {
		i, s.waits = len(s.waits), append(s.waits, waitSums{at: m.at})
	}
	s.waits[i].count++
	s.waits[i].time += length
	s.open += spool.Bit(m.unfinished)
}

func (s *sums) holderAt(at trace.BacktraceID) *holdSums {
	i := slices.IndexFunc(s.holders, func(h holdSums) bool { return h.at == at })
	if i < 0 {
		i, s.holders = len(s.holders), append(s.holders, holdSums{at: at})
	}
	return &s.holders[i]
}

func (h *holdSums) addDeed(d doing, length int64) {
	if h.deeds == nil {
		h.deeds = map[doing]int64{}
	}
	h.deeds[d] += length
}

// A line has the sums of all locks that were taken or waited for at one place.
type line struct {
	leader      *line // on the way to the line that stands for its row; nil if this one does
	kind        kind
	locks, open int64
	holder      model.LockHolder
	waiter      model.LockWaiter
	deeds       map[model.Meanwhile]int64 // the key has no Time
}

func (l *line) row() *line {
	if l.leader == nil {
		return l
	}
	l.leader = l.leader.row()
	return l.leader
}

// rows joins lines that share a lock.
type rows map[model.Place]*line

func (r rows) lineAt(at model.Place) *line {
	if r[at] == nil {
		r[at] = &line{holder: model.LockHolder{At: at}, waiter: model.LockWaiter{At: at}, deeds: map[model.Meanwhile]int64{}}
	}
	return r[at]
}

func (r rows) add(s *calls.Source, from *sums) {
	if len(from.waits) == 0 {
		return
	}
	first := r.lineAt(s.LockPlaceOf(from.waits[0].at))
	join := func(at trace.BacktraceID) *line {
		l := r.lineAt(s.LockPlaceOf(at))
		if l.row() != first.row() {
			l.row().leader = first.row()
		}
		return l
	}
	first.kind, first.open = max(first.kind, from.kind), first.open+from.open
	first.locks += spool.Bit(s.Mode == model.ModeTrace)
	for _, w := range from.waits {
		waiter := &join(w.at).waiter
		waiter.Waits, waiter.Time = waiter.Waits+w.count, waiter.Time+w.time
	}
	for _, h := range from.holders {
		if h.at == 0 { // an unknown line would join all rows
			continue
		}
		l := join(h.at)
		to := &l.holder
		to.Holds, to.Kept, to.Held, to.Caused = to.Holds+h.holds, to.Kept+h.kept, to.Held+h.held, to.Caused+h.caused
		to.KeptCaused += h.keptCaused
		for d, length := range h.deeds {
			l.deeds[model.Meanwhile{At: s.LockPlaceOf(d.at), State: d.state.String()}] += length
		}
	}
}

// addSums is for time mode, which knows where goroutines waited, but neither for which lock nor for whom.
func (r rows) addSums(s *calls.Source) {
	add := func(at trace.BacktraceID, waits, time, open int64) {
		one := sums{open: open, waits: []waitSums{{at, waits, time}}}
		for _, frame := range s.Backtrace(at).Frames {
			if strings.HasPrefix(frame.Function, "sync.(*RWMutex)") {
				one.kind = rwmutex
			} else if frame.Package == "internal/poll" {
				one.kind = descriptor
			}
		}
		r.add(s, &one)
	}
	for _, sum := range s.BacktraceSums {
		if sum.Waited[trace.Lock] > 0 {
			add(sum.Backtrace, sum.Waits, sum.Waited[trace.Lock], 0)
		}
	}
	for i := range s.Activities {
		if a := &s.Activities[i]; a.Operation.IsLock() {
			add(a.Backtrace, 1, s.Elapsed-a.Since, 1)
		}
	}
}

func comparePlaces(a, b model.Place) int {
	return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, strings.Compare(a.Function, b.Function))
}

// list returns the rows with the most waiting first.
func (r rows) list() []model.ContendedLock {
	lines := slices.SortedFunc(maps.Values(r), func(a, b *line) int { return comparePlaces(a.holder.At, b.holder.At) })
	list := lists.Map(lists.Groups(lines, (*line).row), rowOf)
	slices.SortStableFunc(list, func(a, b model.ContendedLock) int { return cmp.Compare(b.Waited, a.Waited) })
	return list
}

func rowOf(lines []*line) model.ContendedLock {
	row, highest := model.ContendedLock{Holders: []model.LockHolder{}}, mutex
	for _, l := range lines {
		highest, row.Locks, row.Open = max(highest, l.kind), row.Locks+l.locks, row.Open+l.open
		if l.waiter.Waits > 0 {
			row.Waits, row.Waited, row.Waiters = row.Waits+l.waiter.Waits, row.Waited+l.waiter.Time, append(row.Waiters, l.waiter)
		}
		if l.holder.Holds > 0 {
			l.holder.Meanwhile = l.meanwhile()
			row.Holders = append(row.Holders, l.holder)
		}
	}
	row.Kind = highest.String()
	slices.SortStableFunc(row.Holders, func(a, b model.LockHolder) int { return cmp.Compare(b.Caused, a.Caused) })
	slices.SortStableFunc(row.Waiters, func(a, b model.LockWaiter) int { return cmp.Compare(b.Time, a.Time) })
	return row
}

// maxMeanwhile is how many places are kept of what a holder did.
const maxMeanwhile = 5

func (l *line) meanwhile() (list []model.Meanwhile) {
	for deed, length := range l.deeds {
		deed.Time = length
		list = append(list, deed)
	}
	slices.SortFunc(list, func(a, b model.Meanwhile) int {
		return cmp.Or(cmp.Compare(b.Time, a.Time), comparePlaces(a.At, b.At), strings.Compare(a.State, b.State))
	})
	return model.First(maxMeanwhile, list)
}
