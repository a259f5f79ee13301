package selectors

import "strings"

// A Package is one package of a build.
type Package struct {
	Path     string // the import path, of a main package too
	Name     string
	Yours    bool // in the main module, the workspace or a locally replaced module
	Standard bool
}

// standardPrefix spells a standard package whose path also names one of the user's.
const standardPrefix = "std/"

// qualifiers returns every way to spell p in a rule.
func (p Package) qualifiers() []string {
	list := p.importPaths()
	for rest, found := p.Path, true; found; {
		if _, rest, found = strings.Cut(rest, "/"); found {
			list = append(list, rest)
		}
	}
	if list[len(list)-1] != p.Name {
		list = append(list, p.Name)
	}
	return list
}

func (p Package) importPaths() []string {
	if p.Standard {
		return []string{standardPrefix + p.Path, p.Path}
	}
	return []string{p.Path}
}

// A Function is a function, method, function literal or variable initialiser.
type Function struct {
	Receiver string // a method's type, without * or type parameters
	Pointer  bool   // the receiver is a pointer
	// Name is the declared name, of the enclosing declaration for a literal. As
	// in stack traces, init functions are "init.0" and so on, and "init"
	// encloses the literals in variable initialisers.
	Name     string
	Literal  string // what a literal adds to Name: ".func1", ".func1.2"
	Variable bool   // the initialiser of the package variable Name

	Generated, Test bool   // the kind of file that it is in
	Author          string // the author if no header owns it; see CodeOwners
}

// FullName spells f as reports do: "example.com/app/chart.(*Axis).Scale".
func (f Function) FullName(p Package) string {
	prefix := p.Path
	if p.Name == "main" {
		prefix = "main"
	}
	switch {
	case f.Pointer:
		prefix += ".(*" + f.Receiver + ")"
	case f.Receiver != "":
		prefix += "." + f.Receiver
	}
	return prefix + "." + f.Name + f.Literal
}

func (f Function) isInit() bool {
	return f.Receiver == "" && f.Literal == "" && strings.HasPrefix(f.Name, "init.")
}

// enclosing returns the functions around a literal, innermost first.
func (f Function) enclosing() []Function {
	var list []Function
	for f.Literal != "" {
		f.Literal = f.Literal[:max(0, strings.LastIndexByte(f.Literal, '.'))]
		list = append(list, f)
	}
	return list
}

// A subject is a function in the forms that patterns are compared with.
type subject struct {
	fullName  string
	spellings []string
	longest   []string // every spelling, and the full name, is part of one of these
}

func newSubject(p Package, qualifiers []string, f Function) subject {
	s := subject{fullName: f.FullName(p)}
	s.longest = append(s.longest, s.fullName)
	names := []string{f.Name + f.Literal}
	if f.isInit() {
		names = append(names, "init")
	}
	for _, name := range names {
		s.spellings = append(s.spellings, name)
		if f.Receiver != "" {
			name = f.Receiver + "." + name
			s.spellings = append(s.spellings, name)
		}
		for i, qualifier := range qualifiers {
			spelling := qualifier + "." + name
			s.spellings = append(s.spellings, spelling)
			if spelling != s.fullName && (i == 0 || !strings.HasSuffix(qualifiers[0], qualifier)) {
				s.longest = append(s.longest, spelling)
			}
		}
	}
	return s
}
