package meaning

import (
	"cmp"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/instrument/instrument/internal/rewrite/scan"
)

// A Search asks what some functions can call.
type Search struct {
	Roots map[scan.Place]string // with their names
	Yours map[scan.Place]string // the functions that can be found, with their names
	// Depth is the most calls to follow, or negative for any number. A way through
	// other people's code counts as one call, as it does in a trace.
	Depth int
}

// A route is a way to a function, with the calls that lead there.
type route struct {
	way
	chain string // the calls so far, up to the latest root or function of the user's
	via   string // the first library function after that, if any
}

// Reachable returns the roots and the user's functions that they can call, each with a shortest chain of calls.
func (p *Program) Reachable(search Search) (map[scan.Place]string, error) {
	g, err := p.graph()
	if err != nil {
		return nil, err
	}
	chains := map[scan.Place]string{}
	for place := range search.Roots {
		chains[place] = "the root"
	}
	roots := g.functionsAt(search.Roots)
	above, givenFunction := g.callersOf(roots), slices.ContainsFunc(roots, mayBeGivenFunction)
	seen, taken := map[way]bool{}, map[passage]bool{}
	var level []route
	for _, fn := range roots {
		root := way{fn: fn, yours: g.isYours(fn)}
		seen[root], level = true, append(level, route{way: root, chain: search.Roots[g.places[fn]]})
	}
	for depth := 0; len(level) > 0 && depth != search.Depth; depth++ {
		var next []route
		for i := 0; i < len(level); i++ {
			from := level[i]
			for _, on := range g.waysOn(from.way, taken) {
				fn := on.fn
				// The body of a range-over-function loop runs only for the function that has the loop.
				// If the root is an iterator, that function may be one of the root's callers.
				yields := above[fn.Parent()] && (givenFunction || g.isYours(from.fn))
				foreign := fn.Parent() != from.fn && isLoopBody(fn) && !yields
				if seen[on] || foreign {
					continue
				}
				seen[on] = true
				to := from
				if to.way = on; to.via == "" {
					to.via = fullName(g.loans[fn][from.fn])
				}
				place := g.places[fn]
				name, yours := search.Yours[place]
				if !yours {
					if to.via == "" && !g.isYours(fn) {
						to.via = fullName(fn)
					}
					level = append(level, to)
					continue
				}
				if to.via != "" {
					to.chain += " → [" + to.via + "]"
				}
				to.chain, to.via, to.yours = to.chain+" → "+name, "", true
				if next = append(next, to); chains[place] == "" {
					chains[place] = to.chain
				}
			}
		}
		level = next
	}
	return chains, nil
}

// mayBeGivenFunction reports whether fn could have a loop's body to hand on to a library.
func mayBeGivenFunction(fn *ssa.Function) bool {
	return len(fn.FreeVars) > 0 || slices.ContainsFunc(fn.Params, func(param *ssa.Parameter) bool {
		_, ok := param.Type().Underlying().(*types.Signature)
		return ok
	})
}

// functionsAt returns a generic function's instances, or the function itself if it has none.
func (g *graph) functionsAt(places map[scan.Place]string) []*ssa.Function {
	var functions []*ssa.Function
	instantiated := map[scan.Place]bool{}
	for fn, place := range g.places {
		if _, wanted := places[place]; wanted {
			functions, instantiated[place] = append(functions, fn), instantiated[place] || !isTemplate(fn)
		}
	}
	functions = slices.DeleteFunc(functions, func(fn *ssa.Function) bool { return isTemplate(fn) && instantiated[g.places[fn]] })
	slices.SortFunc(functions, func(a, b *ssa.Function) int { return cmp.Compare(g.nameOf(a), g.nameOf(b)) })
	return functions
}

// callersOf returns all that can be on the stack above one of functions.
func (g *graph) callersOf(functions []*ssa.Function) map[*ssa.Function]bool {
	callers, seen := map[*ssa.Function]bool{}, map[*group]bool{}
	queue := slices.Clone(functions)
	add := func(above ...*ssa.Function) {
		for _, caller := range above {
			if !callers[caller] {
				callers[caller], queue = true, append(queue, caller)
			}
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		if isLoopBody(queue[0]) {
			add(queue[0].Parent())
			continue
		}
		for _, called := range g.groups[queue[0]] {
			if !seen[called] {
				seen[called] = true
				add(called.callers...)
			}
		}
	}
	return callers
}
