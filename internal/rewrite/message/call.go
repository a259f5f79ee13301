package message

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/instrument/instrument/internal/rewrite/splice"
	"github.com/instrument/instrument/internal/selectors"
)

// An argument is one of a message's expressions, checked.
type argument struct {
	text   string // with line directives that point into the selector
	locals []use  // of what is declared inside the function
	global bool   // it mentions something for which isPackageLevel holds
	// unchecked says that only the compiler can tell whether it is valid, so locals may lack some.
	unchecked bool
}

type use struct {
	offset int
	object types.Object
}

// call returns the expression that records a message and yields a zero word.
// It is foreign if it holds the message's own expressions.
func (c *compiler) call(s site) (call string, foreign bool) {
	var args []argument
	for _, expression := range s.message.Args {
		if arg, ok := c.argument(s, expression); ok {
			args = append(args, arg)
		}
	}
	if call, ok := c.outline(s, args); ok {
		return call, false
	}
	var texts []string
	for _, arg := range args {
		texts = append(texts, arg.text)
	}
	if c.reordersStartUp(s, args) {
		c.warnOfReordering(s)
	}
	c.warnOfRenumbering(s)
	return "func()" + guarded(s, texts) + "()", len(args) > 0
}

// guarded returns the result and body of the function that records a message.
func guarded(s site, args []string) string {
	condition := "·BeginMessage() != (·Word{})"
	if s.deferred {
		condition = "·Unwinding() == (·Word{}) && " + condition
	}
	record := "·Printf"
	switch end := s.message.Handoff; {
	case end == selectors.Send:
		record = "·Send"
	case end == selectors.Receive && s.deferred:
		record = "·ReceiveForCaller"
	case end == selectors.Receive:
		record = "·Receive"
	default:
		args = append([]string{strconv.Quote(s.message.Format)}, args...)
	}
	return s.Prefix.Code(" (_ ·Word) { if "+condition+" { defer ·EndMessage(); "+record+"(") + strings.Join(args, ", ") + ") }; return }"
}

// argument checks an expression where the message will be.
func (c *compiler) argument(s site, expression selectors.Expression) (arg argument, ok bool) {
	mistake := func(pos selectors.Position, text string) (argument, bool) {
		c.report(&c.result.Mistakes, pos, fmt.Sprintf("%s (in %s)", text, s.Name))
		return argument{}, false
	}
	for _, result := range expression.Results {
		if result.N < 1 || result.N > len(s.Func.Results) {
			return mistake(result.Pos, fmt.Sprintf("there is no $%d: the function has %s", result.N, resultCount(len(s.Func.Results))))
		}
	}
	directive := func(pos selectors.Position) string {
		return splice.Directive(c.SelectorName(pos.File), pos.Line, pos.Column)
	}
	var spellings []string // of the results, for error messages
	arg.text = directive(expression.Pos) + expression.Expand(func(result selectors.Result) string {
		name := c.declareResult(s, result.N-1)
		if name != s.Func.Results[result.N-1].Name {
			spellings = append(spellings, name, "$"+strconv.Itoa(result.N))
		}
		return name + directive(result.End)
	})
	tree, err := parser.ParseExprFrom(c.fset, "", arg.text, parser.SkipObjectResolution)
	if err != nil {
		return mistake(expression.Pos, err.Error())
	}
	info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{}}
	fault, failed := errors.AsType[types.Error](types.CheckExpr(c.fset, c.types, s.at, tree, info))
	arg.unchecked = failed && (aboutInvalidType(fault) || c.Extended && aboutMissingMember(fault))
	if failed && !arg.unchecked {
		pos := expression.Pos
		pos.Column = c.fset.Position(fault.Pos).Column
		text, _, _ := strings.Cut(strings.NewReplacer(spellings...).Replace(fault.Msg), "\n")
		return mistake(pos, text)
	}
	if value, typed := info.Types[tree]; typed {
		if _, several := value.Type.(*types.Tuple); several || !value.IsValue() {
			return mistake(expression.Pos, expression.Text+" is not a single value")
		}
	}
	for node := range ast.Preorder(tree) {
		name, _ := node.(*ast.Ident)
		if c.isLocal(info.Uses[name], tree) {
			arg.locals = append(arg.locals, use{c.offset(name.Pos()), info.Uses[name]})
		}
		arg.global = arg.global || c.isPackageLevel(info.Uses[name])
	}
	return arg, true
}

// aboutInvalidType reports an error that only follows from a type that could not be loaded.
func aboutInvalidType(fault types.Error) bool {
	return strings.Contains(fault.Msg, "invalid type") || strings.Contains(fault.Msg, "invalid operand")
}

// aboutMissingMember reports an error about a name after a dot.
func aboutMissingMember(fault types.Error) bool {
	return strings.HasPrefix(fault.Msg, "undefined: ") && strings.Contains(fault.Msg, ".") || strings.Contains(fault.Msg, " undefined (")
}

func resultCount(n int) string {
	switch n {
	case 0:
		return "no results"
	case 1:
		return "one result"
	}
	return fmt.Sprint(n, " results")
}

// declareResult returns the name of a result, and puts it in scope if the probe is what names it.
func (c *compiler) declareResult(s site, index int) string {
	name := s.Prefix.Result(s.Func, index)
	var results []ast.Expr
	for _, field := range s.signature.Results.List {
		results = append(results, slices.Repeat([]ast.Expr{field.Type}, max(1, len(field.Names)))...)
	}
	resultType := c.info.TypeOf(results[index])
	if resultType == nil {
		resultType = types.Typ[types.Invalid]
	}
	if scope := c.info.Scopes[s.signature]; scope != nil {
		scope.Insert(types.NewVar(s.signature.Pos(), c.types, name, resultType))
	}
	return name
}

// isLocal reports whether object is declared inside a function, and not by the expression itself.
func (c *compiler) isLocal(object types.Object, expression ast.Expr) bool {
	if _, isImport := object.(*types.PkgName); object == nil || isImport || object.Pkg() != c.types {
		return false
	}
	inside := expression.Pos() <= object.Pos() && object.Pos() < expression.End()
	return object.Parent() != nil && object.Parent() != c.types.Scope() && !inside
}

// warnOfRenumbering says so if a literal at s changes the names of the user's.
func (c *compiler) warnOfRenumbering(s site) {
	_, body := c.find(s.Request)
	for node := range ast.Preorder(body) {
		if literal, ok := node.(*ast.FuncLit); ok && literal.Pos() >= s.at {
			c.report(&c.result.Warnings, s.message.Pos, "this message uses a type or constant that has no name outside "+s.Name+
				", so the function literals there get other numbers in stack traces")
			return
		}
	}
}
