package meaning

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"
)

// This is variable type analysis (Sundaresan et al., 2000): it follows each function value,
// and each type that is put in an interface, to the calls that may use it. x/tools has one too,
// but that joins every call to every possible callee, which is quadratic in a registry of
// handlers, and it loses what passes through an unsafe.Pointer, as in an atomic.Pointer.

// A flow is the graph of assignments between the holders of a program's functions and interfaces.
type flow struct {
	*graph
	dispatcher
	canon   typeutil.Map // one types.Type for all that are identical
	holders map[any]*holder
	linked  map[[2]types.Type]bool
}

// These are the keys of holders. An ssa.Value is one too, and a pointer shares what it holds with its target.
type (
	// A part is a result of a function, or a member of a tuple.
	part struct {
		of    ssa.Value
		index int
	}
	// A field is that field in all structs of one type.
	field struct {
		of    types.Type
		index int
	}
	// A contents is the elements of one type in all containers of one kind.
	contents struct {
		kind container
		of   types.Type
		in   *unit // if only one package's containers are meant
	}
)

type container int

const (
	inSlice container = iota
	inMapKey
	inMapValue
	inChannel
	inPanic
	inDisguise // behind a pointer that has become an unsafe.Pointer or an interface
)

func newFlow(g *graph, functions map[*ssa.Function]bool) *flow {
	f := &flow{graph: g, holders: map[any]*holder{}, linked: map[[2]types.Type]bool{}}
	f.index(functions)
	for fn := range functions {
		for instruction := range instructions(fn) {
			f.follow(instruction)
		}
	}
	return f
}

func (f *flow) canonical(t types.Type) types.Type {
	if known, ok := f.canon.At(t).(types.Type); ok {
		return known
	}
	f.canon.Set(t, t)
	return t
}

// carries reports whether a value of type t is a function or an interface, or leads to one by pointers alone.
func carries(t types.Type) bool {
	const deepest = 8 // ends the walk round "type P *P"
	for range deepest {
		switch u := t.Underlying().(type) {
		case *types.Signature, *types.Interface:
			return true
		case *types.Pointer:
			t = u.Elem()
		default:
			return false
		}
	}
	return false
}

// targetOf returns the type that t points to, or nil if t is no pointer.
func targetOf(t types.Type) types.Type {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		return pointer.Elem()
	}
	return nil
}

func isAny(t types.Type) bool {
	methods, ok := t.Underlying().(*types.Interface)
	return ok && methods.Empty()
}

// holder returns the holder with this key. A function holds itself.
func (f *flow) holder(key any) *holder {
	switch k := key.(type) {
	case *holder:
		return k
	case field:
		key = field{f.canonical(k.of), k.index}
	case contents:
		key = contents{k.kind, f.canonical(k.of), k.in}
	}
	h := f.holders[key]
	if h == nil {
		h = &holder{}
		f.holders[key] = h
		if _, isFunction := key.(*ssa.Function); isFunction {
			h.sources = append(h.sources, f.origin(key))
		}
	}
	return h
}

// assign notes that a value of type t goes from one holder to another.
// What is stored through the copy of a pointer is seen through the original too.
func (f *flow) assign(t types.Type, to, from any) {
	if _, isNil := from.(*ssa.Const); isNil || !carries(t) {
		return
	}
	a, b := f.holder(to), f.holder(from)
	if a.sources = append(a.sources, b); targetOf(t) != nil {
		b.sources = append(b.sources, a)
	}
}

// take assigns to v, or to the first member of v if that is a tuple of a value and "ok".
func (f *flow) take(v ssa.Value, from func(types.Type) any) {
	if tuple, ok := v.Type().(*types.Tuple); ok {
		f.assign(tuple.At(0).Type(), part{v, 0}, from(tuple.At(0).Type()))
	} else {
		f.assign(v.Type(), v, from(v.Type()))
	}
}

func (kind container) of(t types.Type) any { return contents{kind: kind, of: t} }

func (f *flow) put(kind container, v ssa.Value) { f.assign(v.Type(), kind.of(v.Type()), v) }

func (f *flow) follow(instruction ssa.Instruction) {
	switch i := instruction.(type) {
	case *ssa.Store:
		f.assign(i.Val.Type(), i.Addr, i.Val)
	case *ssa.UnOp:
		if i.Op == token.ARROW {
			f.take(i, inChannel.of)
		} else {
			f.assign(i.Type(), i, i.X)
		}
	case *ssa.Phi:
		for _, edge := range i.Edges {
			f.assign(i.Type(), i, edge)
		}
	case *ssa.Extract:
		f.assign(i.Type(), i, part{i.Tuple, i.Index})
	case *ssa.Return:
		for n, result := range i.Results {
			f.assign(result.Type(), part{i.Parent(), n}, result)
		}
	case *ssa.MakeClosure:
		f.assign(i.Type(), i, i.Fn)
		for n, free := range i.Fn.(*ssa.Function).FreeVars {
			f.assign(free.Type(), free, i.Bindings[n])
		}
	case *ssa.Panic:
		f.put(inPanic, i.X)
	case ssa.CallInstruction:
		f.followCall(i)
	default:
		f.followConversion(instruction)
		f.followContainer(instruction)
	}
}

func (f *flow) followContainer(instruction ssa.Instruction) {
	switch i := instruction.(type) {
	case *ssa.Field:
		f.assign(i.Type(), i, field{i.X.Type(), i.Field})
	case *ssa.FieldAddr:
		if owner := targetOf(i.X.Type()); owner != nil { // else it is a type parameter, and the instances have the flow
			f.assign(i.Type(), i, field{owner, i.Field})
		}
	case *ssa.Index:
		f.take(i, inSlice.of)
	case *ssa.IndexAddr:
		f.assign(i.Type(), i, inSlice.of(targetOf(i.Type())))
	case *ssa.Lookup:
		f.take(i, inMapValue.of)
	case *ssa.MapUpdate:
		f.put(inMapKey, i.Key)
		f.put(inMapValue, i.Value)
	case *ssa.Next:
		if m, ok := i.Iter.(*ssa.Range).X.Type().Underlying().(*types.Map); ok {
			f.assign(m.Key(), part{i, 1}, inMapKey.of(m.Key()))
			f.assign(m.Elem(), part{i, 2}, inMapValue.of(m.Elem()))
		}
	case *ssa.Send:
		f.put(inChannel, i.X)
	case *ssa.Select:
		for _, state := range i.States {
			if state.Send != nil {
				f.put(inChannel, state.Send)
			}
		}
		for n, v := range slices.Collect(i.Type().(*types.Tuple).Variables()) {
			f.assign(v.Type(), part{i, n}, inChannel.of(v.Type()))
		}
	}
}

func (f *flow) followConversion(instruction ssa.Instruction) {
	switch i := instruction.(type) {
	case *ssa.ChangeInterface:
		f.assign(i.Type(), i, i.X)
	case *ssa.MultiConvert:
		f.assign(i.Type(), i, i.X)
	case *ssa.ChangeType:
		f.assign(i.Type(), i, i.X)
		f.linkFields(i.Type(), i.X.Type())
	case *ssa.MakeInterface:
		f.assign(i.Type(), i, f.origin(f.canonical(i.X.Type())))
		target := targetOf(i.X.Type())
		if target == nil {
			f.assign(i.X.Type(), i, i.X)
			break
		}
		f.disguise(i.X, nil)
		if !isAny(target) && f.isYours(i.Parent()) { // reflection may set it, as errors.As does
			f.assign(target, i.X, f.origin(unknown{}))
		}
	case *ssa.TypeAssert:
		f.take(i, func(t types.Type) any {
			if target := targetOf(t); target != nil {
				return inDisguise.of(target.Underlying())
			}
			return i.X
		})
	case *ssa.Convert:
		f.disguise(i, f.unitOf(i.Parent()))
		f.disguise(i.X, f.unitOf(i.Parent()))
		if first, ok := i.X.(*ssa.Convert); ok {
			f.linkFields(i.Type(), first.X.Type())
		}
	}
}

// disguise has a pointer, whose type is being hidden or restored, share its target with all others of that type.
func (f *flow) disguise(pointer ssa.Value, converter *unit) {
	target := targetOf(pointer.Type())
	if target == nil {
		return
	}
	shared := contents{kind: inDisguise, of: target.Underlying()}
	// A library that takes an "any" apart, as atomic.Value does, gives it back itself.
	if isAny(target) && converter != nil && !converter.yours {
		if shared.in = converter; slices.Contains(reflectors, converter.PkgPath) {
			return
		}
	}
	f.assign(pointer.Type(), shared, pointer)
}

// reflectors are given most values of a program, so calls through them are guessed instead.
var reflectors = []string{"reflect", "internal/reflectlite", "internal/abi"}

// linkFields has two struct types, of which one is converted to the other, share their fields.
func (f *flow) linkFields(a, b types.Type) {
	if targetOf(a) != nil && targetOf(b) != nil {
		a, b = targetOf(a), targetOf(b)
	}
	first, _ := a.Underlying().(*types.Struct)
	second, _ := b.Underlying().(*types.Struct)
	if first == nil || second == nil || f.linked[[2]types.Type{a, b}] {
		return
	}
	f.linked[[2]types.Type{a, b}] = true
	for n := range min(first.NumFields(), second.NumFields()) {
		t, other := first.Field(n).Type(), second.Field(n).Type()
		if f.linkFields(t, other); types.Identical(t.Underlying(), other.Underlying()) {
			f.assign(t, field{a, n}, field{b, n})
			f.assign(t, field{b, n}, field{a, n})
		}
	}
}

func (f *flow) followCall(site ssa.CallInstruction) {
	call := site.Common()
	if builtIn, ok := call.Value.(*ssa.Builtin); ok {
		f.followBuiltIn(builtIn.Name(), call.Args, site.Value())
		return
	}
	var param, result func(n int) any
	if callee := call.StaticCallee(); callee == nil {
		d := f.dispatchOf(call)
		param, result = func(n int) any { return &d.params[n] }, func(n int) any { return &d.results[n] }
		if call.IsInvoke() {
			f.assign(call.Value.Type(), &d.receiver, call.Value)
		}
	} else if name := fullName(callee); f.isYours(site.Parent()) && (name == "(reflect.Value).Interface" || name == "reflect.TypeAssert") {
		result = func(int) any { return f.origin(unknown{}) }
	} else if callee.Blocks != nil {
		param, result = func(n int) any { return callee.Params[n] }, func(n int) any { return part{callee, n} }
	}
	for n, argument := range call.Args {
		if param != nil {
			f.assign(argument.Type(), param(n), argument)
		}
	}
	if v, results := site.Value(), call.Signature().Results(); v != nil && result != nil {
		for n := range results.Len() {
			if results.Len() == 1 {
				f.assign(v.Type(), v, result(n))
			} else {
				f.assign(results.At(n).Type(), part{v, n}, result(n))
			}
		}
	}
}

func (f *flow) followBuiltIn(name string, arguments []ssa.Value, result *ssa.Call) {
	if result == nil {
		return
	}
	element := func(pointer ssa.Value) {
		if target := targetOf(pointer.Type()); target != nil {
			f.assign(pointer.Type(), inSlice.of(target), pointer)
		}
	}
	switch name {
	case "recover":
		f.take(result, inPanic.of)
	case "Slice":
		element(arguments[0])
	case "SliceData":
		element(result)
	case "ssa:wrapnilchk":
		f.assign(result.Type(), result, arguments[0])
	}
}
