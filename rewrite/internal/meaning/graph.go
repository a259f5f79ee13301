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
	loans   map[*ssa.Function]loan       // of the functions that are only lent to libraries
	names   map[*ssa.Function]string
}

func (p *Program) buildGraph() (g *graph, err error) {
	defer recoverAs(&err)
	g = &graph{
		program: p, units: map[*types.Package]*unit{}, places: map[*ssa.Function]scan.Place{},
		loans: map[*ssa.Function]loan{}, names: map[*ssa.Function]string{},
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
	g.findLoans(functions)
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

// A way says how a search has come to a function.
type way struct {
	fn    *ssa.Function
	yours bool // it has passed a function of the user's
	// astray says that since then it has gone from one library to another by a method that all of
	// them have. VTA allows any such turn, so a call by reflection beyond it is too wild a guess.
	astray bool
}

// commonMethods are called on the types of most libraries, from a few places in the standard one.
var commonMethods = []string{"Error", "String", "GoString", "Format", "Unwrap", "Is", "As", "Read", "Write", "Close", "Len", "Less", "Swap"}

// waysOn returns the ways to the callees, in an order that is the same every time.
func (g *graph) waysOn(from way) (ways []way) {
	isLibrary := !g.isYours(from.fn)
	for _, edge := range g.CreateNode(from.fn).Out {
		to, static := way{edge.Callee.Func, from.yours, from.astray && isLibrary}, false
		if edge.Site != nil {
			call := edge.Site.Common()
			if static = call.StaticCallee() == to.fn; !static && to.astray && callsByReflection(edge.Site) {
				continue
			}
			if !static && isLibrary && from.yours && !to.astray {
				to.astray = call.IsInvoke() && slices.Contains(commonMethods, call.Method.Name()) || fullName(from.fn) == "(*sync.Pool).Get"
			}
		}
		// A search that starts in a library may be inside anyone's call of it.
		if lent := g.loans[to.fn]; static || !from.yours || lent == nil || lent[from.fn] != nil {
			to.astray = to.astray && !g.isYours(to.fn)
			ways = append(ways, to)
		}
	}
	slices.SortStableFunc(ways, func(a, b way) int {
		return cmp.Compare(g.nameOf(a.fn), g.nameOf(b.fn))
	})
	return slices.Compact(ways)
}

func (g *graph) nameOf(fn *ssa.Function) string {
	if g.names[fn] == "" {
		g.names[fn] = fn.String()
	}
	return g.names[fn]
}
