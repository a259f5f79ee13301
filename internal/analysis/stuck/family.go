package stuck

import "github.com/instrument/instrument/internal/lists"

// Goroutines that have never used a channel may still have it. Most often they are relatives of its waiter.

// A family is the goroutines that one parent started from one function or, with the function 0, from any.
type family struct {
	parent   uint64
	function int32
}

// relatives are the living members of a family. A few blocked ones, each at another backtrace, are linked in a list.
type relatives struct {
	first int32 // an index from 1, or 0
	// In the graph of hope, node stands for any member, and node+1 for any that is not in a routine. It is 0 until needed.
	node int32
}

func (d *diagnosis) familyOf(parent uint64, function string) family {
	number, known := d.functions[function]
	if !known {
		number = int32(len(d.functions) + 1)
		d.functions[function] = number
	}
	return family{parent, number}
}

func (d *diagnosis) siblingsOf(g *goroutine) family {
	return d.familyOf(g.parent, starter(g.Goroutine))
}

func childrenOf(g *goroutine) family { return family{parent: g.Goroutine.ID} }

func (d *diagnosis) findFamilies() {
	d.families, d.functions = map[family]relatives{}, map[string]int32{}
	for i := range d.goroutines {
		g := &d.goroutines[i]
		if l := d.lineAt(g.Backtrace); g.isBlocked() {
			l.service = l.service || d.isService(g)
			if len(l.parents) < pileSize && d.hasEnded(g.parent) {
				l.parents = lists.AddOnce(l.parents, g.parent, pileSize)
			}
		}
		if g.parent == 0 {
			continue
		}
		d.join(d.siblingsOf(g), g)
		if d.find(g.parent) != nil {
			d.join(family{parent: g.parent}, g)
		}
	}
}

func (d *diagnosis) join(f family, g *goroutine) {
	count, r := 0, d.families[f]
	for member := range d.members(f) {
		if count++; count == remembered || member.Backtrace == g.Backtrace {
			return
		}
	}
	if g.isBlocked() {
		*g.next(f), r.first = r.first, g.index+1
	}
	d.families[f] = r
}

func (g *goroutine) next(f family) *int32 {
	if f.function == 0 {
		return &g.nextChild
	}
	return &g.nextSibling
}

// members yields the blocked ones that are remembered.
func (d *diagnosis) members(f family) func(func(*goroutine) bool) {
	return func(yield func(*goroutine) bool) {
		for i := d.families[f].first; i != 0 && yield(&d.goroutines[i-1]); {
			i = *d.goroutines[i-1].next(f)
		}
	}
}

// kin yields some of g's blocked children, then siblings, then its parent.
func (d *diagnosis) kin(g *goroutine) func(func(*goroutine) bool) {
	return func(yield func(*goroutine) bool) {
		for _, f := range [...]family{childrenOf(g), d.siblingsOf(g)} {
			for member := range d.members(f) {
				if member != g && (f.function == 0 || !g.isTest()) && !yield(member) {
					return
				}
			}
		}
		if parent := d.find(g.parent); parent != nil && !g.isTest() {
			yield(parent)
		}
	}
}

func (d *diagnosis) areKin(a, b *goroutine) bool {
	return a.parent == b.Goroutine.ID || b.parent == a.Goroutine.ID || a.parent != 0 && a.parent == b.parent
}
