package meaning

import (
	"fmt"
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/nearest"
	"github.com/instrument/instrument/internal/rewrite/scan"
	"github.com/instrument/instrument/internal/selectors"
)

// A Reading is one way to take a name such as shape.Shape.Area apart. Qualifier and Method may be empty.
type Reading struct{ Qualifier, Type, Method string }

// Readings returns those of an interface's name, the likelier first.
func Readings(name string) []Reading {
	cut := func(name string) (before, last string) {
		dot := strings.LastIndexByte(name, '.')
		return name[:max(0, dot)], name[dot+1:]
	}
	rest, last := cut(name)
	readings := []Reading{{rest, last, ""}}
	if qualifier, typeName := cut(rest); rest != "" && !strings.Contains(typeName, "/") {
		readings = append(readings, Reading{qualifier, typeName, last})
	}
	return readings
}

// Implements returns the methods of the user's that implement the named interface,
// or its one named method, each with a phrase for the user.
func (p *Program) Implements(name string) (map[scan.Place]string, error) {
	interfaces, method, err := p.findInterfaces(name)
	if err != nil {
		return nil, err
	}
	bodies, candidates := p.yourDeclarations()
	found := map[scan.Place]string{}
	for _, declared := range interfaces {
		wanted := declared.Type().Underlying().(*types.Interface)
		for _, candidate := range candidates {
			if !implements(candidate, declared.Type()) {
				if candidate = types.NewPointer(candidate); !implements(candidate, declared.Type()) {
					continue
				}
			}
			for m := range wanted.Methods() {
				object, path, _ := types.LookupFieldOrMethod(candidate, false, m.Pkg(), m.Name())
				implementation, ok := object.(*types.Func)
				if !ok { // a type with a mistake in it implements everything
					continue
				}
				place, yours := bodies[implementation.Origin()]
				if !yours || method != "" && m.Name() != method {
					continue
				}
				why := shortName(candidate) + " implements " + shortName(declared.Type())
				if len(path) == 1 {
					found[place] = why
				} else if found[place] == "" {
					found[place] = why + ", by embedding"
				}
			}
		}
	}
	return found, nil
}

func shortName(t types.Type) string {
	name, _, _ := strings.Cut(types.TypeString(t, (*types.Package).Name), "[")
	if before, _, unnamed := strings.Cut(name, "{"); unnamed {
		return before + "{...}"
	}
	return name
}

// yourDeclarations returns the user's methods, and the types that may have some, local and unnamed ones too.
func (p *Program) yourDeclarations() (map[*types.Func]scan.Place, []types.Type) {
	bodies := map[*types.Func]scan.Place{}
	var named, unnamed []types.Type
	for _, u := range p.units {
		if !u.yours {
			continue
		}
		for _, tree := range u.Syntax {
			for node := range ast.Preorder(tree) {
				switch node := node.(type) {
				case *ast.FuncDecl:
					if method, ok := u.TypesInfo.Defs[node.Name].(*types.Func); ok && node.Recv != nil && node.Body != nil {
						bodies[method] = p.place(u, node.Body)
					}
				case *ast.TypeSpec:
					if object := u.TypesInfo.Defs[node.Name]; object != nil && !types.IsInterface(object.Type()) {
						named = append(named, object.Type())
					}
				case *ast.StructType:
					if t, ok := u.TypesInfo.TypeOf(node).(*types.Struct); ok {
						unnamed = append(unnamed, t)
					}
				}
			}
		}
	}
	return bodies, append(named, unnamed...)
}

// findInterfaces returns all that a name may mean, a test's variants included.
func (p *Program) findInterfaces(name string) (found []*types.TypeName, method string, err error) {
	for _, reading := range Readings(name) {
		for _, object := range p.lookup(reading) {
			methods, ok := object.Type().Underlying().(*types.Interface)
			if !ok {
				err = fmt.Errorf("%s is not an interface; the rule %[1]s.* takes its methods", shortName(object.Type()))
				continue
			}
			var names []string
			for m := range methods.Methods() {
				names = append(names, m.Name())
			}
			switch {
			case len(names) == 0:
				err = fmt.Errorf("the interface %s has no methods", shortName(object.Type()))
			case reading.Method != "" && !slices.Contains(names, reading.Method):
				err = fmt.Errorf("the interface %s has no method %s; it has %s", shortName(object.Type()), reading.Method, strings.Join(names, ", "))
			default:
				found = append(found, object)
			}
		}
		if len(found) > 0 {
			return found, reading.Method, nil
		}
	}
	if err == nil {
		err = p.unknownInterface(name)
	}
	return nil, "", err
}

// lookup prefers the user's packages, then one whose whole path is spelled, then any.
func (p *Program) lookup(reading Reading) []*types.TypeName {
	var ranked [3][]*types.TypeName
	for _, u := range p.units {
		object, ok := u.Types.Scope().Lookup(reading.Type).(*types.TypeName)
		identity := selectors.Package{Path: u.PkgPath, Name: u.Name, Standard: !u.yours}
		switch {
		case !ok || reading.Qualifier == "" && !u.yours || reading.Qualifier != "" && !identity.Spells(reading.Qualifier):
		case u.yours:
			ranked[0] = append(ranked[0], object)
		case u.PkgPath == reading.Qualifier:
			ranked[1] = append(ranked[1], object)
		default:
			ranked[2] = append(ranked[2], object)
		}
	}
	for _, objects := range ranked {
		if len(objects) > 0 {
			return objects
		}
	}
	if object, ok := types.Universe.Lookup(reading.Type).(*types.TypeName); ok && reading.Qualifier == "" {
		return []*types.TypeName{object}
	}
	return nil
}

func (p *Program) unknownInterface(name string) error {
	known := map[string]bool{}
	for _, u := range p.units {
		for _, declared := range u.Types.Scope().Names() {
			object, ok := u.Types.Scope().Lookup(declared).(*types.TypeName)
			if ok && types.IsInterface(object.Type()) && (u.yours || object.Exported() && !strings.Contains(u.PkgPath, "internal/")) {
				if known[u.Name+"."+declared] = true; strings.Contains(name, "/") {
					known[u.PkgPath+"."+declared] = true
				}
			}
		}
	}
	for _, reading := range Readings(name) {
		word := strings.TrimPrefix(reading.Qualifier+"."+reading.Type, ".")
		if near := nearest.Names(word, slices.Collect(maps.Keys(known)), nearest.Slip(reading.Type)); len(near) > 0 {
			return fmt.Errorf("unknown interface %s; did you mean %s?", name, strings.Join(near, " or "))
		}
	}
	return fmt.Errorf("unknown interface %s; if its package is not part of this build, spell its import path", name)
}
