package meaning

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/ssa/ssautil"

	"github.com/instrument/instrument/internal/rewrite/scan"
)

// A graph is who can call whom: what the flow of values shows, and guesses at what that is known to miss.
type graph struct {
	calls   map[*ssa.Function][]edge
	groups  map[*ssa.Function][]*group // those that a function is in, of the groups that are called
	singles map[*ssa.Function]*group
	program *Program
	units   map[*types.Package]*unit
	places  map[*ssa.Function]scan.Place // of those that are written in the source
	loans   map[*ssa.Function]loan       // of the functions that are only lent to libraries
	names   map[*ssa.Function]string
}

// A group is functions that are called alike. All such calls share it, so a search goes through it once.
type group struct {
	functions []*ssa.Function
	callers   []*ssa.Function
}

// An edge leads from a function to what one of its calls can call. A guess may have no site.
type edge struct {
	site    ssa.CallInstruction
	callees *group
}

func (g *graph) addCall(caller *ssa.Function, site ssa.CallInstruction, callees *group) {
	if len(callees.callers) == 0 {
		for _, fn := range callees.functions {
			g.groups[fn] = append(g.groups[fn], callees)
		}
	}
	callees.callers, g.calls[caller] = append(callees.callers, caller), append(g.calls[caller], edge{site, callees})
}

// only returns the group of one function.
func (g *graph) only(fn *ssa.Function) *group {
	if g.singles[fn] == nil {
		g.singles[fn] = &group{functions: []*ssa.Function{fn}}
	}
	return g.singles[fn]
}

func (p *Program) buildGraph() (g *graph, err error) {
	defer recoverAs(&err)
	g = &graph{
		program: p, units: map[*types.Package]*unit{}, places: map[*ssa.Function]scan.Place{},
		loans: map[*ssa.Function]loan{}, names: map[*ssa.Function]string{},
		calls: map[*ssa.Function][]edge{}, groups: map[*ssa.Function][]*group{}, singles: map[*ssa.Function]*group{},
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
	for fn := range functions {
		if body := bodyOf(fn); body != nil && g.unitOf(fn) != nil {
			g.places[fn] = p.place(g.unitOf(fn), body)
		}
	}
	values, guessed := newFlow(g, functions), newGuesses(g, code, functions)
	for fn := range functions {
		g.addCalls(fn, values, guessed)
	}
	g.findLoans(functions)
	return g, nil
}

func (g *graph) addCalls(fn *ssa.Function, values *flow, guessed *guesses) {
	for instruction := range instructions(fn) {
		site, ok := instruction.(ssa.CallInstruction)
		if !ok {
			continue
		}
		call, hidden := site.Common(), false
		if _, builtIn := call.Value.(*ssa.Builtin); builtIn {
			continue
		}
		var callees *group
		if callee := call.StaticCallee(); callee != nil {
			callees = g.only(callee)
		} else {
			callees, hidden = values.resolve(call)
		}
		g.addCall(fn, site, callees)
		for _, callees := range guessed.hiddenCallees(fn, call, hidden) {
			g.addCall(fn, nil, callees)
		}
		if callsByReflection(site) {
			g.addCall(fn, site, guessed.byReflection())
		}
	}
	for _, inner := range fn.AnonFuncs {
		if isLoopBody(inner) {
			g.addCall(fn, nil, g.only(inner))
		}
	}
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
	yours bool // the search has passed a function of the user's
	// astray says that, since that function, the search has gone from one library to another by a method such as
	// String. The flow allows nearly any such call, so a guess at reflection beyond it would take most of the program.
	astray bool
}

// commonMethods are called on the types of most libraries, from a few places in the standard one.
var commonMethods = []string{"Error", "String", "GoString", "Format", "Unwrap", "Is", "As", "Read", "Write", "Close", "Len", "Less", "Swap"}

// A passage is all that decides where a call of a group leads. A search takes each one once.
type passage struct {
	callees                            *group
	static, fromLibrary, yours, astray bool
}

// waysOn returns the ways to the callees, in an order that is the same every time. It leaves out the passages that are taken, and adds to them.
func (g *graph) waysOn(from way, taken map[passage]bool) (ways []way) {
	isLibrary := !g.isYours(from.fn)
	for _, edge := range g.calls[from.fn] {
		by := passage{callees: edge.callees, fromLibrary: isLibrary, yours: from.yours, astray: from.astray && isLibrary}
		if edge.site != nil {
			call := edge.site.Common()
			if by.static = g.singles[call.StaticCallee()] == edge.callees; !by.static && by.astray && callsByReflection(edge.site) {
				continue
			}
			if !by.static && isLibrary && from.yours && !by.astray {
				by.astray = call.IsInvoke() && slices.Contains(commonMethods, call.Method.Name()) || fullName(from.fn) == "(*sync.Pool).Get"
			}
		}
		if taken[by] {
			continue
		}
		// Whether a loan or a loop's body runs depends on the very caller, which has an edge to it alone.
		taken[by] = len(edge.callees.functions) > 1
		for _, fn := range edge.callees.functions {
			// A search that starts in a library may be inside anyone's call of it.
			if lent := g.loans[fn]; by.static || !from.yours || lent == nil || lent[from.fn] != nil {
				ways = append(ways, way{fn, from.yours, by.astray && !g.isYours(fn)})
			}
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
