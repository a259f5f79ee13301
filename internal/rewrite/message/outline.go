package message

import (
	"fmt"
	"go/types"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/instrument/instrument/internal/rewrite/splice"
)

// outline moves a message to a function at the end of its file, and returns the
// call. It fails if the message uses something that cannot be spelled there.
func (c *compiler) outline(s site, args []argument) (call string, ok bool) {
	speller := &speller{compiler: c, site: s}
	var variables []*types.Var
	for _, arg := range args {
		if arg.unchecked {
			return "", false
		}
		for _, local := range arg.locals {
			variable, isVariable := local.object.(*types.Var)
			_, isTypeParam := local.object.Type().(*types.TypeParam)
			if !isVariable && !isTypeParam || !speller.can(local.object.Type()) {
				return "", false
			}
			if isVariable && !slices.Contains(variables, variable) {
				variables = append(variables, variable)
			}
		}
	}
	var params, operands, texts []string
	for _, variable := range variables {
		spelled, operand := speller.spell(variable.Type()), variable.Name()
		if byAddress(s, variable) {
			spelled, operand = "*"+spelled, "&"+operand
		}
		params, operands = append(params, variable.Name()+" "+spelled), append(operands, operand)
	}
	for _, arg := range args {
		texts = append(texts, dereference(s, arg))
	}
	c.count++
	name := s.Prefix.Code("·Message") + strconv.Itoa(c.count)
	declared, instantiated := speller.typeParams()
	c.result.Files[s.File].Tail += fmt.Sprintf("\nfunc %s%s(%s)%s\n", name, declared, strings.Join(params, ", "), guarded(s, texts))
	switch {
	case !c.reordersStartUp(s, args):
	case declared == "":
		name = c.hide(s, name, strings.Join(params, ", "))
	default: // a generic function can have no link name
		c.warnOfReordering(s)
	}
	return name + instantiated + "(" + strings.Join(operands, ", ") + ")", true
}

// byAddress is true where a copy would be made too early, or could be large, hold
// a lock or race. Otherwise a copy is better: closures capture by reference,
// and so may allocate, any variable whose address is taken.
func byAddress(s site, variable *types.Var) bool {
	switch variable.Type().Underlying().(type) {
	case *types.Struct, *types.Array:
		return true
	}
	return s.deferred
}

// dereference returns an expression as it reads in the outlined function.
func dereference(s site, arg argument) string {
	var edits splice.File
	for _, local := range arg.locals {
		if variable, ok := local.object.(*types.Var); ok && byAddress(s, variable) {
			edits.Add(splice.Insert(local.offset, "(*"), splice.Insert(local.offset+len(variable.Name()), ")"))
		}
	}
	text, _ := edits.Plain([]byte(arg.text)) // insertions cannot overlap
	return string(text)
}

// A speller writes types as they read at the end of a site's file.
type speller struct {
	*compiler
	site   site
	params []*types.TypeParam // that the types mention
}

type fileImport struct {
	file int
	path string
}

func (s *speller) spell(t types.Type) string {
	return types.TypeString(t, func(pkg *types.Package) string {
		if pkg == s.types {
			return ""
		}
		key := fileImport{s.site.File, pkg.Path()}
		if s.imports[key] == "" {
			s.imports[key] = s.site.Prefix.Code("·Import") + strconv.Itoa(len(s.imports))
			// The package is a dependency already, so this changes no order.
			clause := s.offset(s.trees[key.file].Name.End())
			s.result.Files[key.file].Add(splice.Insert(clause, fmt.Sprintf("; import %s %q", s.imports[key], s.writtenPath(pkg))))
		}
		return s.imports[key]
	})
}

// typeParams returns the outlined function's type parameters and the call's type arguments.
func (s *speller) typeParams() (declared, instantiated string) {
	if len(s.params) == 0 {
		return "", ""
	}
	var names, declarations []string
	for _, param := range s.params {
		names = append(names, param.Obj().Name())
		declarations = append(declarations, param.Obj().Name()+" "+s.spell(param.Constraint()))
	}
	return "[" + strings.Join(declarations, ", ") + "]", "[" + strings.Join(names, ", ") + "]"
}

// can reports whether spell gives t.
func (s *speller) can(t types.Type) bool {
	switch t := t.(type) {
	case *types.Basic:
		return t.Kind() == types.UnsafePointer || s.canName(types.Universe.Lookup(t.Name()))
	case *types.TypeParam:
		if slices.Contains(s.params, t) {
			return true
		}
		s.params = append(s.params, t)
		return s.inScope(t.Obj()) && s.can(t.Constraint())
	case interface { // named, or an alias
		Obj() *types.TypeName
		TypeArgs() *types.TypeList
	}:
		return s.canName(t.Obj()) && all(t.TypeArgs().Types(), s.can)
	case *types.Map:
		return s.can(t.Key()) && s.can(t.Elem())
	case interface{ Elem() types.Type }:
		return s.can(t.Elem())
	case *types.Signature:
		canVariable := func(v *types.Var) bool { return s.can(v.Type()) }
		return all(t.Params().Variables(), canVariable) && all(t.Results().Variables(), canVariable)
	case *types.Struct:
		return all(t.Fields(), func(v *types.Var) bool { return s.canMember(v) })
	case *types.Interface:
		return all(t.ExplicitMethods(), func(f *types.Func) bool { return s.canMember(f) }) && all(t.EmbeddedTypes(), s.can)
	case *types.Union:
		return all(t.Terms(), func(term *types.Term) bool { return s.can(term.Type()) })
	}
	return false
}

func (s *speller) canMember(member types.Object) bool {
	return (member.Exported() || member.Pkg() == s.types) && s.can(member.Type())
}

func (s *speller) canName(object types.Object) bool {
	if object == nil {
		return false
	}
	if pkg := object.Pkg(); pkg != nil && pkg != s.types {
		return object.Exported() && s.writtenPath(pkg) != ""
	}
	_, found := s.info.Scopes[s.trees[s.site.File]].LookupParent(object.Name(), 0)
	return found == object
}

// inScope reports whether object's name means it at the site.
func (s *speller) inScope(object types.Object) bool {
	_, found := s.types.Scope().Innermost(s.site.at).LookupParent(object.Name(), s.site.at)
	return found == object
}

// writtenPath returns the path by which this package can import pkg, or "".
func (s *speller) writtenPath(pkg *types.Package) string {
	for written, export := range s.Exports {
		if export.Path == pkg.Path() {
			return written
		}
	}
	elements := strings.Split(pkg.Path(), "/")
	if slices.Contains(elements, "internal") || slices.Contains(elements, "vendor") || !s.CanImport(pkg.Path()) {
		return ""
	}
	return pkg.Path()
}

func all[T any](values iter.Seq[T], holds func(T) bool) bool {
	for value := range values {
		if !holds(value) {
			return false
		}
	}
	return true
}
