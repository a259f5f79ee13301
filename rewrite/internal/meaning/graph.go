package meaning

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/callgraph"
	"golang.org/x/tools/go/callgraph/vta"
	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/ssa/ssautil"

	"github.com/instrument/instrument/rewrite/internal/scan"
)

// A graph is who can call whom: what VTA finds, and what it is known to miss.
type graph struct {
	*callgraph.Graph
	program *Program
	units   map[*types.Package]*unit
	places  map[*ssa.Function]scan.Place // of those that are written in the source
	// lenders holds, for a literal that is only lent to a library, the function that calls it back.
	lenders map[*ssa.Function]*ssa.Function
	names   map[*ssa.Function]string
}

func (p *Program) buildGraph() (g *graph, err error) {
	defer recoverAs(&err)
	g = &graph{
		program: p, units: map[*types.Package]*unit{}, places: map[*ssa.Function]scan.Place{},
		lenders: map[*ssa.Function]*ssa.Function{}, names: map[*ssa.Function]string{},
	}
	// A panic on another goroutine could not be recovered.
	code := ssa.NewProgram(p.fset, ssa.InstantiateGenerics|ssa.BuildSerially)
	for _, u := range p.units {
		if g.units[u.Types] = u; u.bodies && u.fault == nil && u.Syntax != nil {
			code.CreatePackage(u.Types, u.Syntax, u.TypesInfo, true)
		} else {
			code.CreatePackage(u.Types, nil, nil, true)
		}
		if !u.yours {
			u.Syntax, u.TypesInfo = nil, nil // so that each is freed once it is built
		}
	}
	code.Build()
	functions := g.allFunctions(code)
	g.Graph = vta.CallGraph(functions, nil)
	for fn := range functions {
		if body := bodyOf(fn); body != nil && g.unitOf(fn) != nil {
			g.places[fn] = p.place(g.unitOf(fn), body)
		}
	}
	g.addHiddenCalls(code, functions)
	return g, nil
}

// recoverAs turns the panic with which x/tools meets code that it does not know into an error.
func recoverAs(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the program's calls cannot be analysed, perhaps because its Go is newer than instrument's: %v", cause)
	}
}

// allFunctions adds the user's methods that nothing calls, since a rule may start at one.
func (g *graph) allFunctions(code *ssa.Program) map[*ssa.Function]bool {
	functions := ssautil.AllFunctions(code)
	var add func(fn *ssa.Function)
	add = func(fn *ssa.Function) {
		if fn == nil || functions[fn] {
			return
		}
		functions[fn] = true
		for instruction := range instructions(fn) {
			for _, operand := range instruction.Operands(nil) {
				used, _ := (*operand).(*ssa.Function)
				add(used)
			}
		}
	}
	for _, u := range g.program.units {
		if u.yours && u.fault == nil {
			for _, object := range u.TypesInfo.Defs {
				if method, ok := object.(*types.Func); ok {
					add(code.FuncValue(method))
				}
			}
		}
	}
	return functions
}

// bodyOf returns nil for a function that the compiler makes up.
func bodyOf(fn *ssa.Function) *ast.BlockStmt {
	if fn.Synthetic != "" && !strings.HasPrefix(fn.Synthetic, "instance of") {
		return nil
	}
	switch syntax := fn.Syntax().(type) {
	case *ast.FuncDecl:
		return syntax.Body
	case *ast.FuncLit:
		return syntax.Body
	}
	return nil
}

func isLoopBody(fn *ssa.Function) bool {
	_, ok := fn.Syntax().(*ast.RangeStmt)
	return ok
}

// isTemplate reports whether fn is generic code with no type arguments yet.
func isTemplate(fn *ssa.Function) bool { return fn.TypeParams().Len() > 0 && len(fn.TypeArgs()) == 0 }

// unitOf returns the package that declares fn, or the method that it wraps. It may be nil.
func (g *graph) unitOf(fn *ssa.Function) *unit {
	for fn.Parent() != nil {
		fn = fn.Parent()
	}
	if fn.Pkg != nil {
		return g.units[fn.Pkg.Pkg]
	}
	if fn.Object() != nil {
		return g.units[fn.Object().Pkg()]
	}
	return nil
}

func (g *graph) isYours(fn *ssa.Function) bool {
	u := g.unitOf(fn)
	return u != nil && u.yours
}

// callees returns those of fn, in an order that is the same every time.
func (g *graph) callees(fn *ssa.Function) []*ssa.Function {
	var callees []*ssa.Function
	for _, edge := range g.CreateNode(fn).Out {
		callees = append(callees, edge.Callee.Func)
	}
	g.sort(callees)
	return slices.Compact(callees)
}

func (g *graph) sort(functions []*ssa.Function) {
	for _, fn := range functions {
		if g.names[fn] == "" {
			g.names[fn] = fn.String()
		}
	}
	slices.SortFunc(functions, func(a, b *ssa.Function) int { return cmp.Compare(g.names[a], g.names[b]) })
}
