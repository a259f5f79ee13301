package meaning

import (
	"go/token"
	"go/types"
	"iter"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"
)

// The flow follows a value from where it is made to where it is called. It loses one that passes
// through reflection, C or the runtime, as with a field's MarshalJSON or a timer. Such calls are guessed here from types.

// hooksOfHTTP is a package that uses reflect.MakeFunc to join hooks. Only net/http calls the results, so no guess includes them.
const hooksOfHTTP = "net/http/httptrace"

// The cgo tool makes a Go function with such a name for each function that C may call.
const exportedToC = "_cgoexp_"

// resolvers call only the system's C library, which never calls back.
var resolvers = []string{"net", "os/user"}

// copiers are the functions of package C that cgo supplies itself.
var copiers = []string{"CString", "CBytes", "GoString", "GoStringN", "GoBytes", "_CMalloc"}

// callsC reports whether fn is what the cgo tool makes of a C function.
func callsC(fn *ssa.Function) bool {
	name, ok := strings.CutPrefix(fn.Name(), "_Cfunc_")
	return ok && !slices.Contains(copiers, name) || strings.HasPrefix(name, "_C2func_")
}

// guesses is the user's functions that a hidden call may reach.
type guesses struct {
	*graph
	methods   map[string][]*ssa.Function // by name
	values    functionSet                // functions that are used as values
	boxed     functionSet                // those of them that are put in an interface
	made      group                      // those that reflect.MakeFunc wraps
	exported  group                      // those that C may call, in any package
	reflected typeutil.Map               // the types that reflection can get at

	byReflection func() *group
	implementing typeutil.Map // by interface, a map[implementation]*group

	// By package: whether it gets values from reflection, and the interfaces that it tries values for.
	reflects map[*unit]bool
	asserts  map[*unit][]types.Type
}

// A functionSet has its functions in groups by signature.
type functionSet struct {
	has    map[*ssa.Function]bool
	groups typeutil.Map
}

func (set *functionSet) add(fn *ssa.Function) {
	if set.has == nil {
		set.has = map[*ssa.Function]bool{}
	}
	if !set.has[fn] {
		same := set.with(fn.Signature)
		set.has[fn], same.functions = true, append(same.functions, fn)
	}
}

func (set *functionSet) with(signature *types.Signature) *group {
	if set.groups.At(signature) == nil {
		set.groups.Set(signature, &group{})
	}
	return set.groups.At(signature).(*group)
}

func newGuesses(g *graph, code *ssa.Program, functions map[*ssa.Function]bool) *guesses {
	s := &guesses{
		graph: g, methods: map[string][]*ssa.Function{},
		reflects: map[*unit]bool{}, asserts: map[*unit][]types.Type{},
	}
	for _, t := range code.RuntimeTypes() {
		s.reflected.Set(t, true)
		if signature, ok := t.Underlying().(*types.Signature); ok {
			s.reflected.Set(signature, true)
		}
	}
	for fn := range functions {
		s.survey(fn)
	}
	s.byReflection = sync.OnceValue(s.calledByReflection)
	return s
}

func instructions(fn *ssa.Function) iter.Seq[ssa.Instruction] {
	return func(yield func(ssa.Instruction) bool) {
		for _, block := range fn.Blocks {
			for _, instruction := range block.Instrs {
				if !yield(instruction) {
					return
				}
			}
		}
	}
}

func (s *guesses) survey(fn *ssa.Function) {
	u := s.unitOf(fn)
	if u == nil {
		return
	}
	if strings.HasPrefix(fn.Name(), exportedToC) {
		s.exported.functions = append(s.exported.functions, fn)
	}
	if u.yours && fn.Signature.Recv() != nil && !isTemplate(fn) {
		s.methods[fn.Name()] = append(s.methods[fn.Name()], fn)
	}
	for instruction := range instructions(fn) {
		var called *ssa.Value
		switch instruction := instruction.(type) {
		case *ssa.TypeAssert:
			if from, _ := instruction.X.Type().Underlying().(*types.Interface); from != nil && from.Empty() && types.IsInterface(instruction.AssertedType) {
				s.asserts[u] = append(s.asserts[u], instruction.AssertedType)
			}
		case *ssa.MakeInterface:
			if boxed := functionIn(instruction); boxed != nil && u.yours {
				s.boxed.add(boxed)
			}
		case ssa.CallInstruction:
			called = &instruction.Common().Value
			switch callee := instruction.Common().StaticCallee(); fullName(callee) {
			case "reflect.TypeAssert":
				s.asserts[u] = append(s.asserts[u], callee.TypeArgs()...)
				s.reflects[u] = true
			case "reflect.MakeFunc":
				if wrapped := functionIn(instruction.Common().Args[1]); wrapped != nil && u.PkgPath != hooksOfHTTP {
					s.made.functions = append(s.made.functions, wrapped)
				}
			case "(reflect.Value).Interface":
				s.reflects[u] = true
			}
		}
		if _, making := instruction.(*ssa.MakeClosure); u.yours && !making {
			for _, operand := range instruction.Operands(nil) {
				if used := functionIn(*operand); used != nil && operand != called {
					s.values.add(used)
				}
			}
		}
	}
}

// fullName is empty unless fn is a declared function, or stands for one.
func fullName(fn *ssa.Function) string {
	if fn != nil {
		if object, ok := fn.Object().(*types.Func); ok {
			return object.Origin().FullName()
		}
	}
	return ""
}

// functionIn returns the function that v plainly is, or nil.
func functionIn(v ssa.Value) *ssa.Function {
	switch v := v.(type) {
	case *ssa.Function:
		return v
	case *ssa.MakeClosure:
		return functionIn(v.Fn)
	case *ssa.ChangeType:
		return functionIn(v.X)
	case *ssa.MakeInterface:
		return functionIn(v.X)
	}
	return nil
}

// hiddenCallees guesses what else a call can call. It is hidden if the flow does not show all that its value may be.
func (s *guesses) hiddenCallees(caller *ssa.Function, call *ssa.CallCommon, hidden bool) []*group {
	u, callee := s.unitOf(caller), call.StaticCallee()
	switch {
	case u == nil:
	case call.IsInvoke() && hidden && u.yours:
		return []*group{s.implementers(call.Value.Type(), implementation{method: call.Method.Name()})}
	case call.IsInvoke() && s.reflects[u] && slices.ContainsFunc(s.asserts[u], func(t types.Type) bool { return types.Identical(t, call.Value.Type()) }):
		return []*group{s.implementers(call.Value.Type(), implementation{method: call.Method.Name(), reflected: true})}
	case hidden && u.yours:
		return []*group{s.boxed.with(call.Signature()), &s.made}
	case callee == nil && !call.IsInvoke() && u.yours && s.reflected.At(caller.Signature) != nil && mayBeGivenFunction(caller):
		return []*group{&s.made} // reflection may have called it with one
	case callee == nil:
	case callsC(callee) && !slices.Contains(resolvers, u.PkgPath):
		return []*group{&s.exported}
	case callee.Blocks == nil || fullName(callee) == "time.AfterFunc":
		return s.handedOver(call, u.yours)
	}
	return nil
}

func callsByReflection(site ssa.CallInstruction) bool {
	callee := site.Common().StaticCallee()
	return callee != nil && strings.HasPrefix(callee.Name(), "Call") && strings.HasPrefix(fullName(callee), "(reflect.Value).Call")
}

// calledByReflection returns the exported methods, and the functions that a field or an interface may hold.
func (s *guesses) calledByReflection() *group {
	var callees []*ssa.Function
	for _, t := range s.reflected.Keys() {
		if signature, ok := t.(*types.Signature); ok {
			callees = append(callees, s.values.with(signature).functions...)
		}
	}
	for name, methods := range s.methods {
		if token.IsExported(name) {
			callees = append(callees, slices.DeleteFunc(slices.Clone(methods), s.escapesReflection)...)
		}
	}
	return &group{functions: callees}
}

func (s *guesses) escapesReflection(method *ssa.Function) bool {
	return s.reflected.At(method.Signature.Recv().Type()) == nil
}

// An implementation asks for a method of an interface, perhaps only on the types that reflection can get at.
type implementation struct {
	method    string
	reflected bool
}

func (s *guesses) implementers(t types.Type, asked implementation) *group {
	wanted := t.Underlying().(*types.Interface)
	known, ok := s.implementing.At(wanted).(map[implementation]*group)
	if !ok {
		known = map[implementation]*group{}
		s.implementing.Set(wanted, known)
	}
	if known[asked] == nil {
		known[asked] = &group{functions: slices.DeleteFunc(slices.Clone(s.methods[asked.method]), func(fn *ssa.Function) bool {
			receiver := fn.Signature.Recv().Type()
			return asked.reflected && s.escapesReflection(fn) || !types.Implements(receiver, wanted) && !types.Implements(types.NewPointer(receiver), wanted)
		})}
	}
	return known[asked]
}

// handedOver returns what a function whose code is out of sight can call through its arguments.
func (s *guesses) handedOver(call *ssa.CallCommon, yours bool) (callees []*group) {
	for _, argument := range call.Args {
		if _, isNil := argument.(*ssa.Const); isNil {
			continue
		}
		if fn := functionIn(argument); fn != nil {
			callees = append(callees, s.only(fn))
			continue
		}
		if !yours {
			continue
		}
		switch t := argument.Type().Underlying().(type) {
		case *types.Signature:
			callees = append(callees, s.values.with(t))
		case *types.Interface:
			for method := range t.Methods() {
				callees = append(callees, s.implementers(t, implementation{method: method.Name()}))
			}
		}
	}
	return callees
}
