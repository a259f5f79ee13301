package logformat

// Class says what a site stands for.
type Class string

// The classes of site.
const (
	Function Class = "function"
	System   Class = "system" // a function that counts as system code
	Variable Class = "var"    // the initialiser of a package variable
	Scope    Class = "scope"  // a hand-written scope or category
	Owner    Class = "owner"  // only the owner of messages outside any scope
)

// A Descriptor says what a site is. The rewriter compiles it into the program,
// and the recorder copies it to the log at the site's first call.
type Descriptor struct {
	Name    string // as runtime.FuncForPC spells it, less type parameters and escapes
	Package string // the import path, or "main"; empty for a scope
	Project string
	Author  string
	File    string // module or import path, then the file's name: never absolute
	Line    int
	Class   Class
	Color   string   // "#rrggbb", or empty
	Labels  []string // of a category's arguments
}

// Encode returns d as fields.
func (d *Descriptor) Encode() string {
	f := Fields("").Add("name", d.Name).Add("package", d.Package).
		Add("project", d.Project).Add("author", d.Author).
		Add("file", d.File).AddInt("line", int64(d.Line)).
		Add("class", string(d.Class)).Add("color", d.Color)
	return string(f.AddList("label", d.Labels))
}

// DecodeDescriptor is the inverse of Descriptor.Encode.
func DecodeDescriptor(f Fields) Descriptor {
	return Descriptor{
		Name: f.Get("name"), Package: f.Get("package"),
		Project: f.Get("project"), Author: f.Get("author"),
		File: f.Get("file"), Line: int(f.Int("line")),
		Class: Class(f.Get("class")), Color: f.Get("color"), Labels: f.List("label"),
	}
}

// A Build is what the rewriter tells the recorder, and the log, about a program.
type Build struct {
	Selectors []string // the selector files, as the user named them
	Selected  int      // functions with probes
	System    bool     // some of them are system code

	// Functions that wildcards passed over.
	Generated, Tests, Closures int

	// NoSampling is why sampling would be unsafe in this program, if it would.
	NoSampling string
}

// Encode returns b as fields.
func (b *Build) Encode() string {
	f := Fields("").AddList("selector", b.Selectors).AddInt("selected", int64(b.Selected)).
		AddInt("generated", int64(b.Generated)).AddInt("tests", int64(b.Tests)).
		AddInt("closures", int64(b.Closures)).Add("nosampling", b.NoSampling)
	if b.System {
		f = f.AddInt("system", 1)
	}
	return string(f)
}

// DecodeBuild is the inverse of Build.Encode.
func DecodeBuild(f Fields) Build {
	return Build{
		Selectors: f.List("selector"), Selected: int(f.Int("selected")), System: f.Int("system") != 0,
		Generated: int(f.Int("generated")), Tests: int(f.Int("tests")), Closures: int(f.Int("closures")),
		NoSampling: f.Get("nosampling"),
	}
}
