package meaning

import (
	"go/types"
	"iter"
	"slices"
)

// implements reports whether t implements an interface. If either is generic, it
// is enough that it does for some type arguments, which go/types cannot tell.
func implements(t, declared types.Type) bool {
	wanted := declared.Underlying().(*types.Interface)
	if !isGeneric(t) && !isGeneric(declared) {
		return types.Implements(t, wanted)
	}
	bound := bindings{}
	for m := range wanted.Methods() {
		object, _, _ := types.LookupFieldOrMethod(t, false, m.Pkg(), m.Name())
		method, ok := object.(*types.Func)
		if !ok {
			return false
		}
		// Each method names its receiver's type parameters afresh.
		if own := typeParams(t); own.Len() == method.Signature().RecvTypeParams().Len() && types.Identical(origin(method.Signature().Recv().Type()), origin(t)) {
			for i := range own.Len() {
				bound.unify(method.Signature().RecvTypeParams().At(i), own.At(i))
			}
		}
		if !bound.unify(method.Type(), m.Type()) {
			return false
		}
	}
	return true
}

// origin returns the declared type behind pointers, aliases and type arguments.
func origin(t types.Type) types.Type {
	switch t := types.Unalias(t).(type) {
	case *types.Pointer:
		return origin(t.Elem())
	case *types.Named:
		return t.Origin()
	}
	return t
}

func typeParams(t types.Type) *types.TypeParamList {
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if named, ok := t.(*types.Named); ok && named.TypeArgs().Len() == 0 {
		return named.TypeParams()
	}
	return nil
}

func isGeneric(t types.Type) bool { return typeParams(t).Len() > 0 }

// bindings is the type arguments that have been inferred so far.
type bindings map[*types.TypeParam]types.Type

func (b bindings) resolve(t types.Type) types.Type {
	t = types.Unalias(t)
	if param, ok := t.(*types.TypeParam); ok && b[param] != nil {
		return b.resolve(b[param])
	}
	return t
}

// unify reports whether some more bindings make two types identical, and adds them.
func (b bindings) unify(x, y types.Type) bool {
	if x, y = b.resolve(x), b.resolve(y); types.Identical(x, y) {
		return true
	}
	if _, ok := x.(*types.TypeParam); !ok {
		x, y = y, x
	}
	if param, ok := x.(*types.TypeParam); ok {
		if b.holds(y, param) {
			return false
		}
		b[param] = y
		return true
	}
	xShape, xParts := takeApart(x)
	yShape, yParts := takeApart(y)
	return xShape == yShape && slices.EqualFunc(xParts, yParts, b.unify)
}

func (b bindings) holds(t types.Type, param *types.TypeParam) bool {
	t = b.resolve(t)
	_, parts := takeApart(t)
	return t == param || slices.ContainsFunc(parts, func(part types.Type) bool { return b.holds(part, param) })
}

// takeApart returns the types that t is made of, and a comparable value for all else about it.
func takeApart(t types.Type) (shape any, parts []types.Type) {
	switch t := t.(type) {
	case *types.Named:
		return t.Origin(), slices.Collect(t.TypeArgs().Types())
	case *types.Pointer:
		return "pointer", []types.Type{t.Elem()}
	case *types.Slice:
		return "slice", []types.Type{t.Elem()}
	case *types.Array:
		return t.Len(), []types.Type{t.Elem()}
	case *types.Chan:
		return t.Dir(), []types.Type{t.Elem()}
	case *types.Map:
		return "map", []types.Type{t.Key(), t.Elem()}
	case *types.Struct:
		return "struct", typesOf(t.Fields())
	case *types.Signature:
		return [2]any{t.Params().Len(), t.Variadic()}, append(typesOf(t.Params().Variables()), typesOf(t.Results().Variables())...)
	}
	return t, nil
}

func typesOf(variables iter.Seq[*types.Var]) (list []types.Type) {
	for v := range variables {
		list = append(list, v.Type())
	}
	return list
}
