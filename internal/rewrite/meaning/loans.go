package meaning

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// By the flow of values, each caller of sort.Slice or Once.Do calls the functions that all the others
// pass, and through those most of a program. But a function that is only lent to a
// library, which does not keep it, runs for none but those that lend it.

// A loan maps the functions that lend one function to the library functions that they lend it to.
type loan map[*ssa.Function]*ssa.Function

type lending struct {
	*graph
	kept map[*ssa.Function]bool // those that escape
	// By variable, the functions that load it, and whether any does more than call what it holds.
	readers map[variable][]*ssa.Function
	shared  map[variable]bool
}

// A variable stands for all the globals and fields of a package that have one name.
type variable struct {
	pkg  *types.Package
	name string
}

func (g *graph) findLoans(functions map[*ssa.Function]bool) {
	l := &lending{g, map[*ssa.Function]bool{}, map[variable][]*ssa.Function{}, map[variable]bool{}}
	var operands []*ssa.Value
	each := func(visit func(ssa.Instruction, ssa.Value)) {
		for fn := range functions {
			for instruction := range instructions(fn) {
				operands = instruction.Operands(operands[:0])
				for _, operand := range operands {
					visit(instruction, *operand)
				}
			}
		}
	}
	each(l.noteRead)
	each(func(use ssa.Instruction, v ssa.Value) {
		if closure, ok := use.(*ssa.MakeClosure); ok && closure.Fn == v {
			return
		}
		if fn := functionIn(v); fn != nil && !l.kept[fn] && !l.lends(use, v, fn) {
			l.kept[fn] = true
		}
	})
	for fn, lenders := range g.loans {
		if l.kept[fn] || isLoopBody(fn) || len(g.groups[fn]) == 0 {
			delete(g.loans, fn)
			continue
		}
		for lender := range lenders {
			g.addCall(lender, nil, g.only(fn))
		}
	}
}

// lends reports whether an instruction that uses v, which is fn, lets no one keep it.
func (l *lending) lends(use ssa.Instruction, v ssa.Value, fn *ssa.Function) bool {
	if _, ok := use.(*ssa.ChangeType); ok {
		return true // the converted value is still fn, and its uses are checked in turn
	}
	site, ok := use.(ssa.CallInstruction)
	if !ok {
		return false
	}
	call := site.Common()
	if !slices.Contains(call.Args, v) {
		// A method may be called through an interface or by reflection too.
		return fn.Signature.Recv() == nil && call.StaticCallee() == fn
	}
	callee, lenders := call.StaticCallee(), []*ssa.Function{use.Parent()}
	if name := fullName(callee); name == "sync.OnceFunc" || name == "sync.OnceValue" || name == "sync.OnceValues" {
		if lenders, ok = l.callersOfResult(site); !ok {
			return false
		}
	} else if !l.onlyBorrows(call, v, map[ssa.Value]bool{}) {
		return false
	}
	if l.loans[fn] == nil {
		l.loans[fn] = loan{}
	}
	for _, lender := range lenders {
		if other := l.loans[fn][lender]; other == nil || fullName(callee) < fullName(other) {
			l.loans[fn][lender] = callee
		}
	}
	return true
}

// onlyBorrows reports whether a call is of a library that keeps no hold on the argument v.
func (l *lending) onlyBorrows(call *ssa.CallCommon, v ssa.Value, seen map[ssa.Value]bool) bool {
	callee := call.StaticCallee()
	if callee == nil || l.isYours(callee) {
		return false
	}
	if l.keepsNothing(callee) {
		return true
	}
	for i, argument := range call.Args {
		if argument == v && (callee.Blocks == nil || !l.isOnlyCalled(callee.Params[i], seen)) {
			return false
		}
	}
	return true
}

// isOnlyCalled follows a function value, or a local variable that holds one, through a library.
func (l *lending) isOnlyCalled(v ssa.Value, seen map[ssa.Value]bool) bool {
	if seen[v] {
		return true
	}
	seen[v] = true
	return !slices.ContainsFunc(*v.Referrers(), func(use ssa.Instruction) bool { return !l.onlyCalls(use, v, seen) })
}

func (l *lending) onlyCalls(use ssa.Instruction, v ssa.Value, seen map[ssa.Value]bool) bool {
	switch use := use.(type) {
	case *ssa.BinOp:
		return true
	case *ssa.ChangeType, *ssa.Phi, *ssa.UnOp:
		return l.isOnlyCalled(use.(ssa.Value), seen)
	case *ssa.Store:
		local, ok := use.Addr.(*ssa.Alloc)
		return use.Val != v || ok && l.isOnlyCalled(local, seen)
	case *ssa.MakeClosure:
		for i, bound := range use.Bindings {
			if bound == v && !l.isOnlyCalled(use.Fn.(*ssa.Function).FreeVars[i], seen) {
				return false
			}
		}
		return l.isOnlyCalled(use, seen)
	case ssa.CallInstruction:
		return !slices.Contains(use.Common().Args, v) || l.onlyBorrows(use.Common(), v, seen)
	}
	return false
}

// keepsNothing knows of functions that put what they are given in a struct or an interface, for as long as they run.
func (l *lending) keepsNothing(fn *ssa.Function) bool {
	for result := range fn.Signature.Results().Variables() {
		if _, iterator := result.Type().Underlying().(*types.Signature); iterator {
			return false
		}
	}
	if u := l.unitOf(fn); u != nil && fn.Signature.Recv() == nil {
		return slices.Contains([]string{"sort", "slices", "maps", "strings", "bytes", "path/filepath", "io/fs", "go/ast"}, u.PkgPath)
	}
	return slices.Contains([]string{"(*sync.Map).Range", "(*testing.T).Run", "(*testing.B).Run"}, fullName(fn))
}

// callersOfResult finds who calls the function that a call returns, if that goes nowhere but into unexported variables.
func (l *lending) callersOfResult(site ssa.CallInstruction) (callers []*ssa.Function, known bool) {
	result := site.Value()
	if result == nil {
		return nil, false
	}
	for _, use := range *result.Referrers() {
		if store, ok := use.(*ssa.Store); ok {
			held := variableIn(store.Addr)
			if held.pkg == nil || token.IsExported(held.name) || l.shared[held] {
				return nil, false
			}
			callers = append(callers, l.readers[held]...)
		} else if isCallOf(use, result) {
			callers = append(callers, use.Parent())
		} else {
			return nil, false
		}
	}
	return callers, true
}

// noteRead notes a use of a variable that holds a function.
func (l *lending) noteRead(use ssa.Instruction, v ssa.Value) {
	held := variableIn(v)
	if held.pkg == nil {
		return
	}
	store, _ := use.(*ssa.Store)
	load, _ := use.(*ssa.UnOp)
	switch {
	case store != nil && store.Addr == v:
	case isCallOf(use, v), load != nil && !slices.ContainsFunc(*load.Referrers(), func(next ssa.Instruction) bool { return !isCallOf(next, load) }):
		l.readers[held] = append(l.readers[held], use.Parent())
	default:
		l.shared[held] = true
	}
}

func isCallOf(use ssa.Instruction, v ssa.Value) bool {
	site, ok := use.(ssa.CallInstruction)
	return ok && site.Common().Value == v && !slices.Contains(site.Common().Args, v)
}

// variableIn returns the global or field of a function's type that v is, or is the address of. For any other value, the variable has no package.
func variableIn(v ssa.Value) variable {
	fieldOf := func(t types.Type, i int) types.Object {
		if fields, ok := t.Underlying().(*types.Struct); ok {
			return fields.Field(i)
		}
		return nil // of a type parameter
	}
	var object types.Object
	switch v := v.(type) {
	case *ssa.Global:
		object = v.Object()
	case *ssa.Field:
		object = fieldOf(v.X.Type(), v.Field)
	case *ssa.FieldAddr:
		if owner := targetOf(v.X.Type()); owner != nil {
			object = fieldOf(owner, v.Field)
		}
	}
	if object != nil {
		if _, ok := object.Type().Underlying().(*types.Signature); ok {
			return variable{object.Pkg(), object.Name()}
		}
	}
	return variable{}
}
