package meaning

import (
	"go/types"

	"golang.org/x/tools/container/intsets"
	"golang.org/x/tools/go/ssa"
)

// A dispatch stands between all the calls of one signature, or of one method of an interface,
// and all the functions that fit. So the flow has an edge for each call and each function, not for each pair.
type dispatch struct {
	receiver        holder
	params, results []holder

	origins intsets.Sparse        // the function values, or the receivers' types
	callees map[int]*ssa.Function // by origin
	bySet   map[*originSet]*group
	byText  map[string]*group // so that equal sets share a group
}

// unknown is the origin of the values that come from reflection.
type unknown struct{}

// A dispatcher is the part of a flow that resolves calls.
type dispatcher struct {
	bySignature functionSet // the functions with no receiver
	byMethod    map[string][]*ssa.Function
	dispatches  map[dispatchKey]*dispatch
	origins     map[any]*holder
	solver      solver
}

type dispatchKey struct {
	called types.Type // a signature or an interface
	method string
}

func (d *dispatcher) index(functions map[*ssa.Function]bool) {
	d.byMethod, d.dispatches, d.origins = map[string][]*ssa.Function{}, map[dispatchKey]*dispatch{}, map[any]*holder{}
	for fn := range functions {
		if fn.Signature.Recv() == nil {
			d.bySignature.add(fn)
		} else if method := fn.Object(); method != nil {
			d.byMethod[method.Id()] = append(d.byMethod[method.Id()], fn)
		}
	}
}

// origin returns the holder of just one thing: a function, a canonical type, or unknown.
func (d *dispatcher) origin(thing any) *holder {
	if d.origins[thing] == nil {
		only := &originSet{size: 1}
		only.Insert(len(d.origins))
		d.origins[thing] = &holder{set: only}
	}
	return d.origins[thing]
}

// dispatchOf takes a call that has no static callee.
func (f *flow) dispatchOf(call *ssa.CallCommon) *dispatch {
	signature := call.Signature()
	key := dispatchKey{called: f.canonical(signature)}
	if call.IsInvoke() {
		key = dispatchKey{f.canonical(call.Value.Type().Underlying()), call.Method.Id()}
	}
	if d := f.dispatches[key]; d != nil {
		return d
	}
	d := &dispatch{
		params: make([]holder, signature.Params().Len()), results: make([]holder, signature.Results().Len()),
		callees: map[int]*ssa.Function{}, bySet: map[*originSet]*group{}, byText: map[string]*group{},
	}
	f.dispatches[key] = d
	if !call.IsInvoke() {
		for _, fn := range f.bySignature.with(signature).functions {
			f.join(d, fn, fn)
		}
		return d
	}
	for _, fn := range f.byMethod[key.method] {
		if receiver := fn.Signature.Recv().Type(); types.Implements(receiver, key.called.(*types.Interface)) {
			f.join(d, fn, f.canonical(receiver))
		}
	}
	return d
}

// join makes fn the callee of the calls whose value has this origin.
func (f *flow) join(d *dispatch, fn *ssa.Function, origin any) {
	number := f.origin(origin).set.Min()
	d.origins.Insert(number)
	d.callees[number] = fn
	params := fn.Params
	if fn.Signature.Recv() != nil && len(params) > 0 {
		if receiver := params[0]; targetOf(receiver.Type()) != nil {
			f.disguise(receiver, nil)
		} else {
			f.assign(receiver.Type(), receiver, &d.receiver)
		}
		params = params[1:]
	}
	for n, param := range params {
		f.assign(param.Type(), param, &d.params[n])
	}
	for n := range d.results {
		f.assign(fn.Signature.Results().At(n).Type(), &d.results[n], part{fn, n})
	}
}

// resolve returns what a call with no static callee can call, and whether its value may have come out of sight.
func (f *flow) resolve(call *ssa.CallCommon) (callees *group, hidden bool) {
	d, set := f.dispatchOf(call), f.solver.solve(f.holder(call.Value))
	if d.bySet[set] == nil {
		var fit intsets.Sparse
		fit.Intersection(&set.Sparse, &d.origins)
		text := fit.String()
		if d.byText[text] == nil {
			d.byText[text] = &group{}
			for _, number := range fit.AppendTo(nil) {
				d.byText[text].functions = append(d.byText[text].functions, d.callees[number])
			}
		}
		d.bySet[set] = d.byText[text]
	}
	callees = d.bySet[set]
	return callees, len(callees.functions) == 0 || set.Has(f.origin(unknown{}).set.Min())
}

// A holder is a variable, or a class of them, that holds functions or interfaces.
type holder struct {
	sources []*holder  // those that are assigned to it
	set     *originSet // what it may hold, once that is solved
	low     int        // while it is being solved, the lowest place on the stack that it draws from
}

// An originSet is numbers of origins. Holders share it, so it never changes.
type originSet struct {
	intsets.Sparse
	size int
}

// A solver gives holders their sets. Those that are assigned to each other in a circle
// have the same, so it finds the circles as Tarjan's algorithm does.
type solver struct {
	stack []*holder
	empty originSet
}

// solve returns nil only within itself, for a holder whose circle is not yet complete.
func (s *solver) solve(h *holder) *originSet {
	if h.set != nil || h.low > 0 {
		return h.set
	}
	s.stack = append(s.stack, h)
	place := len(s.stack)
	h.low = place
	for _, source := range h.sources {
		if s.solve(source) == nil {
			h.low = min(h.low, source.low)
		}
	}
	if h.low == place {
		circle := s.stack[place-1:]
		set := s.union(circle)
		for _, member := range circle {
			member.set, member.sources = set, nil
		}
		s.stack = s.stack[:place-1]
	}
	return h.set
}

// union returns all that flows into a circle. That is usually the set of its largest source, which it then shares.
func (s *solver) union(circle []*holder) *originSet {
	largest := &s.empty
	var sets []*originSet
	for _, member := range circle {
		for _, source := range member.sources {
			if source.set == nil {
				continue
			}
			if sets = append(sets, source.set); source.set.size > largest.size {
				largest = source.set
			}
		}
	}
	all := largest
	for _, set := range sets {
		if set == largest || set.SubsetOf(&all.Sparse) {
			continue
		}
		if all == largest {
			all = &originSet{}
			all.Copy(&largest.Sparse)
		}
		all.UnionWith(&set.Sparse)
	}
	if all != largest {
		all.size = all.Len()
	}
	return all
}
