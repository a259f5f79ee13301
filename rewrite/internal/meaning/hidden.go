package meaning

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/callgraph"
	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"
)

// VTA follows a value from where it is made to where it is called. It loses one
// that passes through reflection, unsafe pointers or the runtime, as with a field's
// MarshalJSON or a timer. Such calls are guessed here from types.

// hooksOfHTTP makes functions that only net/http calls, and that call only the hooks which they join.
const hooksOfHTTP = "net/http/httptrace"

// guesses is the user's functions that a hidden call may reach.
type guesses struct {
	*graph
	methods   map[string][]*ssa.Function // by name
	values    map[*ssa.Function]bool     // functions that are used as values
	boxed     map[*ssa.Function]bool     // those of them that are put in an interface
	made      []*ssa.Function            // those that reflect.MakeFunc wraps
	reflected typeutil.Map               // the types that reflection can get at

	// By package: whether it gets values from reflection, and the interfaces that it tries values for.
	reflects map[*unit]bool
	asserts  map[*unit][]types.Type
}

func (g *graph) addHiddenCalls(code *ssa.Program, functions map[*ssa.Function]bool) {
	s := &guesses{
		graph: g, methods: map[string][]*ssa.Function{}, values: map[*ssa.Function]bool{}, boxed: map[*ssa.Function]bool{},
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
	byReflection := sync.OnceValue(s.calledByReflection)
	for fn := range functions {
		node := g.CreateNode(fn)
		resolved := map[ssa.CallInstruction]bool{}
		for _, edge := range node.Out {
			resolved[edge.Site] = true
		}
		add := func(callees ...*ssa.Function) {
			for _, callee := range callees {
				callgraph.AddEdge(node, nil, g.CreateNode(callee))
			}
		}
		for instruction := range instructions(fn) {
			if site, ok := instruction.(ssa.CallInstruction); ok {
				add(s.hiddenCallees(fn, site.Common(), resolved[site])...)
				if callsByReflection(site) {
					for _, callee := range byReflection() {
						callgraph.AddEdge(node, site, g.CreateNode(callee))
					}
				}
			}
		}
		for _, inner := range fn.AnonFuncs {
			if isLoopBody(inner) {
				add(inner)
			}
		}
	}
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
				s.boxed[boxed] = true
			}
		case ssa.CallInstruction:
			called = &instruction.Common().Value
			switch callee := instruction.Common().StaticCallee(); fullName(callee) {
			case "reflect.TypeAssert":
				s.asserts[u] = append(s.asserts[u], callee.TypeArgs()...)
				s.reflects[u] = true
			case "reflect.MakeFunc":
				if wrapped := functionIn(instruction.Common().Args[1]); wrapped != nil && u.PkgPath != hooksOfHTTP {
					s.made = append(s.made, wrapped)
				}
			case "(reflect.Value).Interface":
				s.reflects[u] = true
			}
		}
		if _, making := instruction.(*ssa.MakeClosure); u.yours && !making {
			for _, operand := range instruction.Operands(nil) {
				if used := functionIn(*operand); used != nil && operand != called {
					s.values[used] = true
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

func (s *guesses) hiddenCallees(caller *ssa.Function, call *ssa.CallCommon, resolved bool) []*ssa.Function {
	u, callee := s.unitOf(caller), call.StaticCallee()
	_, builtIn := call.Value.(*ssa.Builtin)
	switch {
	case u == nil || builtIn:
	case call.IsInvoke() && !resolved && u.yours:
		return s.implementers(call.Value.Type(), call.Method)
	case call.IsInvoke() && s.reflects[u] && slices.ContainsFunc(s.asserts[u], func(t types.Type) bool { return types.Identical(t, call.Value.Type()) }):
		return slices.DeleteFunc(s.implementers(call.Value.Type(), call.Method), s.escapesReflection)
	case callee == nil && !resolved && u.yours:
		return append(withSignature(s.boxed, call.Signature()), s.made...)
	case callee == nil && !call.IsInvoke() && u.yours && s.reflected.At(caller.Signature) != nil && mayBeGivenFunction(caller):
		return s.made // reflection may have called it with one
	case callee == nil:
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
func (s *guesses) calledByReflection() (callees []*ssa.Function) {
	for _, t := range s.reflected.Keys() {
		if signature, ok := t.(*types.Signature); ok {
			callees = append(callees, withSignature(s.values, signature)...)
		}
	}
	for name, methods := range s.methods {
		if token.IsExported(name) {
			callees = append(callees, slices.DeleteFunc(slices.Clone(methods), s.escapesReflection)...)
		}
	}
	return callees
}

func (s *guesses) escapesReflection(method *ssa.Function) bool {
	return s.reflected.At(method.Signature.Recv().Type()) == nil
}

func (s *guesses) implementers(t types.Type, method *types.Func) []*ssa.Function {
	wanted := t.Underlying().(*types.Interface)
	return slices.DeleteFunc(slices.Clone(s.methods[method.Name()]), func(fn *ssa.Function) bool {
		receiver := fn.Signature.Recv().Type()
		return !types.Implements(receiver, wanted) && !types.Implements(types.NewPointer(receiver), wanted)
	})
}

func withSignature(functions map[*ssa.Function]bool, signature *types.Signature) (found []*ssa.Function) {
	for fn := range functions {
		if types.Identical(fn.Signature, signature) {
			found = append(found, fn)
		}
	}
	return found
}

// handedOver returns what a function whose code is out of sight can call through its arguments.
func (s *guesses) handedOver(call *ssa.CallCommon, yours bool) (callees []*ssa.Function) {
	for _, argument := range call.Args {
		if _, isNil := argument.(*ssa.Const); isNil {
			continue
		}
		if fn := functionIn(argument); fn != nil {
			callees = append(callees, fn)
			continue
		}
		if !yours {
			continue
		}
		switch t := argument.Type().Underlying().(type) {
		case *types.Signature:
			callees = append(callees, withSignature(s.values, t)...)
		case *types.Interface:
			for method := range t.Methods() {
				callees = append(callees, s.implementers(t, method)...)
			}
		}
	}
	return callees
}

// exposeAtomicValue has the methods of atomic.Value also use its field plainly, and not only through unsafe pointers.
func exposeAtomicValue(tree *ast.File) {
	for _, decl := range tree.Decls {
		method, ok := decl.(*ast.FuncDecl)
		if !ok || method.Recv.NumFields() == 0 || method.Body == nil || firstName(method.Recv.List[0].Type) != "Value" {
			continue
		}
		field := func() ast.Expr {
			return &ast.SelectorExpr{X: ast.NewIdent(method.Recv.List[0].Names[0].Name), Sel: ast.NewIdent("v")}
		}
		var plain []ast.Stmt
		for _, params := range method.Type.Params.List {
			for _, param := range params.Names {
				plain = append(plain, &ast.AssignStmt{Lhs: []ast.Expr{field()}, Tok: token.ASSIGN, Rhs: []ast.Expr{ast.NewIdent(param.Name)}})
			}
		}
		if method.Name.Name == "Load" || method.Name.Name == "Swap" {
			plain = append(plain, &ast.ReturnStmt{Results: []ast.Expr{field()}})
		}
		method.Body.List = append(plain, method.Body.List...)
	}
}
