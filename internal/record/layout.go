package record

import (
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
)

// A Toolchain is the Go installation and target of a build.
type Toolchain struct {
	GOROOT, GOOS, GOARCH string
	Tags                 []string // the go command's tool tags, such as goexperiment.x
}

// offsets are the constants in the recorder's sys_layout.go.
var offsets = []struct {
	constant, structure, field string
	like                       types.BasicKind // a type of the same size
}{
	{"offsetPanic", "g", "_panic", types.Uintptr},
	{"offsetM", "g", "m", types.Uintptr},
	{"offsetGoid", "g", "goid", types.Uint64},
	{"offsetParent", "g", "parentGoid", types.Uint64},
	{"offsetGoPC", "g", "gopc", types.Uintptr},
	{"offsetStartPC", "g", "startpc", types.Uintptr},
	{"offsetCurG", "m", "curg", types.Uintptr},
	{"offsetLocks", "m", "locks", types.Int32},
	{"offsetP", "m", "p", types.Uintptr},
	{"offsetPID", "p", "id", types.Int32},
	{"offsetSchedTick", "p", "schedtick", types.Uint32},
}

// Inspect returns the layout argument of Files: where the toolchain's runtime
// keeps what the fast path reads. It works that out from the toolchain's source,
// so a new Go release needs no new release of this package, and takes long
// enough to be worth caching. If it cannot, it returns "", and probes are slow but right.
func Inspect(t Toolchain) string {
	l := &typeLoader{context: build.Default, files: token.NewFileSet(), sizes: types.SizesFor("gc", t.GOARCH), loaded: map[string]*types.Package{}}
	if l.sizes == nil {
		return ""
	}
	l.context.GOROOT, l.context.GOOS, l.context.GOARCH, l.context.CgoEnabled = t.GOROOT, t.GOOS, t.GOARCH, false
	l.context.ToolTags = t.Tags
	runtime, err := l.Import("runtime")
	if err != nil {
		return ""
	}
	var text strings.Builder
	text.WriteString("package recorder\n\nconst (\n")
	for _, want := range offsets {
		offset, err := l.offset(runtime, want.structure, want.field, l.sizes.Sizeof(types.Typ[want.like]))
		if err != nil {
			return ""
		}
		fmt.Fprintf(&text, "\t%s = %d\n", want.constant, offset)
	}
	// The assembly is used only if the hooks confirm this size, so it need not be there.
	var size int64
	if g := runtime.Scope().Lookup("g").Type(); hasSize(g) {
		size = l.sizes.Sizeof(g)
	}
	fmt.Fprintf(&text, "\tsizeOfG = %d\n)\n", size)
	return text.String()
}

// A typeLoader type-checks standard packages' declarations from source.
type typeLoader struct {
	context build.Context
	files   *token.FileSet
	sizes   types.Sizes
	loaded  map[string]*types.Package
}

func (l *typeLoader) Import(path string) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	if loaded := l.loaded[path]; loaded != nil {
		return loaded, nil
	}
	found, err := l.context.ImportDir(filepath.Join(l.context.GOROOT, "src", path), 0)
	if err != nil {
		return nil, err
	}
	var files []*ast.File
	for _, name := range found.GoFiles {
		// A newer release may use syntax that is unknown here; only the structs matter.
		if file, _ := parser.ParseFile(l.files, filepath.Join(found.Dir, name), nil, parser.SkipObjectResolution); file != nil {
			file.GoVersion = ""
			files = append(files, file)
		}
	}
	config := types.Config{Importer: l, Sizes: l.sizes, IgnoreFuncBodies: true, Error: func(error) {}}
	l.loaded[path], _ = config.Check(path, l.files, files, nil)
	return l.loaded[path], nil
}

var errLayout = errors.New("the runtime's structs are not as expected")

func (l *typeLoader) offset(runtime *types.Package, structure, field string, size int64) (int64, error) {
	object := runtime.Scope().Lookup(structure)
	if object == nil {
		return 0, errLayout
	}
	shape, ok := object.Type().Underlying().(*types.Struct)
	if !ok {
		return 0, errLayout
	}
	fields := slices.Collect(shape.Fields())
	i := slices.IndexFunc(fields, func(f *types.Var) bool { return f.Name() == field })
	if i < 0 || slices.ContainsFunc(fields[:i+1], func(f *types.Var) bool { return !hasSize(f.Type()) }) || l.sizes.Sizeof(fields[i].Type()) != size {
		return 0, errLayout
	}
	return l.sizes.Offsetsof(fields[:i+1])[i], nil
}

// hasSize is false for a type with a part that did not type-check.
func hasSize(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Kind() != types.Invalid
	case *types.Array:
		return t.Len() >= 0 && hasSize(t.Elem())
	case *types.Struct:
		return !slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool { return !hasSize(f.Type()) })
	}
	return true
}
