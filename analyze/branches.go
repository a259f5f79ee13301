package analyze

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/instrument/instrument/analyze/internal/trace"
)

// addBranches finds the work that each transaction caused. One pass finds the
// links between goroutines, which a log may hold in any order; a second lists the calls.
func (a *Analysis) addBranches(ctx context.Context, transactions []Transaction, brief bool) error {
	if len(transactions) == 0 {
		return nil
	}
	// What runs on other goroutines is outside the root, and is wanted all the same.
	whole := *a
	whole.options.Roots, whole.options.Goroutines, whole.options.From, whole.options.To, whole.options.Depth = nil, nil, 0, 0, 0
	var links []link
	err := whole.scan(ctx, func(s *source) []collector {
		return []collector{&linker{source: s, spans: spansOf(transactions), seen: idSet{}, waiting: map[uint64][]int{}, result: &links}}
	})
	if err != nil {
		return err
	}
	slices.SortFunc(links, func(a, b link) int {
		return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.kind, b.kind), cmp.Compare(a.who.id, b.who.id))
	})
	reaches := map[goroutineKey][]*reach{}
	found := make([][]*reach, len(transactions))
	for i, t := range transactions {
		found[i] = follow(t, links)
		for _, r := range found[i] {
			reaches[r.who] = append(reaches[r.who], r)
		}
	}
	err = whole.scan(ctx, func(s *source) []collector { return []collector{&brancher{a, s, reaches, brief}} })
	for i := range transactions {
		for _, r := range found[i] {
			if transactions[i].Omitted += r.omitted; len(r.Calls) > 0 || r.Link == "root" {
				transactions[i].Branches = append(transactions[i].Branches, r.Branch)
			}
		}
	}
	return err
}

// A link is a goroutine's first stamp, or an end of an arrow.
type link struct {
	kind   trace.Kind // Enter for a first stamp, Send or Receive
	who    goroutineKey
	time   int64
	parent uint64
	key    string
	// The work of a Receive lasts until the call around it ends, or the next Receive.
	depth int32
	until int64
}

// spans are disjoint stretches of time, in order.
type spans [][2]int64

func spansOf(transactions []Transaction) spans {
	var all spans
	for _, t := range slices.SortedFunc(slices.Values(transactions), func(a, b Transaction) int { return cmp.Compare(a.Start, b.Start) }) {
		if last := len(all) - 1; last >= 0 && t.Start <= all[last][1] {
			all[last][1] = max(all[last][1], t.End)
		} else {
			all = append(all, [2]int64{t.Start, t.End})
		}
	}
	return all
}

func (s spans) contain(time int64) bool {
	i, _ := slices.BinarySearchFunc(s, time, func(span [2]int64, time int64) int { return cmp.Compare(span[1], time) })
	return i < len(s) && s[i][0] <= time
}

// A linker is the collector of the links that fall within some spans.
type linker struct {
	source  *source
	spans   spans
	seen    idSet
	waiting map[uint64][]int // by goroutine: the Receives whose work goes on
	links   []link
	result  *[]link
}

func (c *linker) collect(in *stretch) error {
	who := goroutineKey{c.source.index, in.ID}
	if time := in.steps[0].time; c.seen.add(in.ID) && in.Parent != 0 && c.spans.contain(time) {
		c.links = append(c.links, link{kind: trace.Enter, who: who, time: time, parent: in.Parent, until: math.MaxInt64})
	}
	waiting := c.waiting[in.ID]
	for i := range in.steps {
		s := &in.steps[i]
		for len(waiting) > 0 {
			last := &c.links[waiting[len(waiting)-1]]
			if ends := s.isExit() && s.depth < last.depth || s.kind == trace.Receive && s.depth <= last.depth; !ends {
				break
			}
			last.until, waiting = s.time, waiting[:len(waiting)-1]
		}
		if (s.kind == trace.Send || s.kind == trace.Receive) && c.spans.contain(s.time) {
			if s.kind == trace.Receive {
				waiting = append(waiting, len(c.links))
			}
			c.links = append(c.links, link{kind: s.kind, who: who, time: s.time, key: in.notes[s.other].Text, depth: s.depth, until: math.MaxInt64})
		}
	}
	if c.waiting[in.ID] = waiting; len(waiting) == 0 {
		delete(c.waiting, in.ID)
	}
	return nil
}

func (c *linker) finish() { *c.result = append(*c.result, c.links...) }

// A reach is the part of a goroutine's time that belongs to a transaction.
type reach struct {
	Branch
	who      goroutineKey
	from, to int64
	depth    int32 // of its outermost calls
	open     []int // for each open kept call, its index in Calls, or -1
	level    int
	omitted  int64
}

// follow returns the transaction's own reach, and those that links tie to it, directly or not.
func follow(t Transaction, links []link) []*reach {
	root := &reach{Branch: Branch{Goroutine: t.Goroutine, Link: "root"}, who: goroutineKey{t.Process, t.Goroutine}, from: t.Start, to: t.End, depth: t.depth}
	reaches, byGoroutine := []*reach{root}, map[goroutineKey][]*reach{root.who: {root}}
	within := func(who goroutineKey, time int64) bool {
		return slices.ContainsFunc(byGoroutine[who], func(r *reach) bool { return r.from <= time && time <= r.to })
	}
	type arrow struct {
		process int
		key     string
	}
	senders := map[arrow][]uint64{} // of the arrows under way, oldest first; 0 for another's
	start, _ := slices.BinarySearchFunc(links, t.Start, func(l link, time int64) int { return cmp.Compare(l.time, time) })
	for _, l := range links[start:] {
		if l.time > t.End {
			break
		}
		r := &reach{Branch: Branch{Goroutine: l.who.id}, who: l.who, from: l.time, to: min(l.until, t.End), depth: max(0, l.depth-1)}
		key := arrow{l.who.process, l.key}
		switch {
		case l.kind == trace.Send && within(l.who, l.time):
			senders[key] = append(senders[key], l.who.id)
		case l.kind == trace.Send:
			senders[key] = append(senders[key], 0)
		case l.kind == trace.Receive && len(senders[key]) > 0:
			r.Link, r.From, r.Key, senders[key] = "arrow", senders[key][0], l.key, senders[key][1:]
		case l.kind == trace.Enter && len(byGoroutine[goroutineKey{l.who.process, l.parent}]) > 0:
			r.Link, r.From = "go", l.parent
		}
		if r.From != 0 && !within(l.who, l.time) {
			reaches, byGoroutine[l.who] = append(reaches, r), append(byGoroutine[l.who], r)
		}
	}
	return reaches
}

// A brancher is the collector that lists the calls within reaches.
type brancher struct {
	analysis *Analysis
	source   *source
	reaches  map[goroutineKey][]*reach
	brief    bool
}

// Once a brief branch has this many rows, it takes no more messages, and only
// calls that last at least one such part of it.
const briefRows = 2000

func (c *brancher) collect(in *stretch) error {
	for _, r := range c.reaches[goroutineKey{c.source.index, in.ID}] {
		for i := range in.kept {
			c.add(r, in, &in.kept[i])
		}
	}
	return nil
}

// add lists every call that starts in time, and takes it back if it ends too early.
func (c *brancher) add(r *reach, in *stretch, s *step) {
	if s.isExit() {
		at := r.open[len(r.open)-1]
		if r.open = r.open[:len(r.open)-1]; at < 0 {
			return
		}
		if r.level--; s.time < r.from || s.time == r.from && s.start < r.from {
			r.Calls = r.Calls[:at]
			return
		}
		if c.brief && at >= briefRows && s.total <= (r.to-r.from)/briefRows {
			r.omitted, r.Calls = r.omitted+int64(len(r.Calls)-at), r.Calls[:at]
			return
		}
		call := &r.Calls[at]
		call.Start, call.Duration = max(s.start, r.from), measured(s.total)
		if call.Clipped = s.start < r.from || s.time > r.to; call.Clipped {
			call.Duration = measured(min(s.total, min(s.time, r.to)-call.Start))
		}
		return
	}
	site, maxDepth := c.analysis.catalog.sites[s.site], c.analysis.options.Depth
	call := Call{Depth: r.level, Start: s.time, Project: site.Project, Author: site.Author, Name: site.Name}
	inside := s.depth >= r.depth && (s.time < r.to || s.time == r.from) && (maxDepth == 0 || int(s.depth-r.depth) < maxDepth)
	switch {
	case s.isEntry() && inside:
		r.open, r.Calls, r.level = append(r.open, len(r.Calls)), append(r.Calls, call), r.level+1
	case s.isEntry():
		r.open = append(r.open, -1)
	case !inside || s.time < r.from:
	case c.brief && len(r.Calls) >= briefRows:
		r.omitted++
	default:
		call.Message = noteText(s.kind, in.keptNotes[s.other].Text)
		r.Calls = append(r.Calls, call)
	}
}

func (c *brancher) finish() {}
