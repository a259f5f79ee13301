package gotool

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// A Package is one package as go list describes it.
type Package struct {
	Dir, ImportPath, Name, ForTest string
	Standard, DepOnly              bool
	Module                         *Module
	Error                          *struct{ Pos, Err string }

	GoFiles, CgoFiles, TestGoFiles, XTestGoFiles         []string
	IgnoredGoFiles                                       []string // those that build constraints leave out
	HFiles                                               []string
	Imports, TestImports, XTestImports                   []string
	EmbedPatterns, TestEmbedPatterns, XTestEmbedPatterns []string
	ImportMap                                            map[string]string // as written, to resolved, where they differ
}

// A Module is one module of the build.
type Module struct {
	Path, Version, Dir, GoMod, GoVersion string
	Main                                 bool
	Replace                              *Module
}

// Local reports whether m is a main module, or is replaced by a folder.
func (m *Module) Local() bool {
	return m != nil && (m.Main || m.Replace != nil && m.Replace.Version == "")
}

// HasTests reports whether go test makes a binary for p.
func (p *Package) HasTests() bool { return len(p.TestGoFiles)+len(p.XTestGoFiles) > 0 }

// A Graph is some packages with all that they import, by import path.
type Graph map[string]*Package

// List returns the packages that patterns name and their dependencies, with those of their tests if asked.
// A package's own faults are left in its Error.
func (t Tool) List(ctx context.Context, patterns []string, tests bool) (Graph, error) {
	listed, warnings, err := list[Package](ctx, t, patterns, "-e", "-deps", "-pgo=off", fmt.Sprint("-test=", tests), "-json="+strings.Join(fieldNames[Package](), ","))
	if err != nil {
		return nil, err
	}
	if len(listed) == 0 {
		return nil, &Error{string(warnings)}
	}
	listed = withoutTestMains(listed)
	graph := Graph{}
	for _, p := range listed {
		p.ImportPath = withoutVariant(p.ImportPath)
		if graph[p.ImportPath] != nil || p.ForTest == p.ImportPath || p.ForTest+"_test" == p.ImportPath {
			continue // a second variant, or a part of a test binary
		}
		for _, paths := range [][]string{p.Imports, p.TestImports, p.XTestImports} {
			for i, path := range paths {
				paths[i] = withoutVariant(path)
			}
		}
		for written, path := range p.ImportMap {
			p.ImportMap[written] = withoutVariant(path)
		}
		p.DepOnly = p.DepOnly || p.ForTest != ""
		graph[p.ImportPath] = p
	}
	// A variant may have been listed before the package itself.
	for _, p := range listed {
		if p.ForTest == "" && graph[p.ImportPath] != nil {
			graph[p.ImportPath] = p
		}
	}
	return graph, nil
}

// withoutTestMains drops each "p.test" that go test makes up. A real package of that name has a folder of its own.
func withoutTestMains(listed []*Package) []*Package {
	madeUp := map[[2]string]bool{}
	for _, p := range listed {
		madeUp[[2]string{p.ImportPath + ".test", p.Dir}] = true
	}
	return slices.DeleteFunc(listed, func(p *Package) bool { return madeUp[[2]string{p.ImportPath, p.Dir}] })
}

// withoutVariant turns "p [q.test]" into "p".
func withoutVariant(path string) string {
	path, _, _ = strings.Cut(path, " [")
	return path
}

// MainModules returns the modules of the workspace, or the main module.
func (t Tool) MainModules(ctx context.Context) ([]*Module, error) {
	modules, _, err := list[Module](ctx, t, nil, "-m", "-json")
	return modules, err
}

// Exports compiles packages as they are, and returns the files that hold their types.
// A package that does not compile has none.
func (t Tool) Exports(ctx context.Context, paths []string) (map[string]string, error) {
	listed, _, err := list[struct{ ImportPath, Export string }](ctx, t, paths, "-e", "-export", "-pgo=off", "-json=ImportPath,Export")
	files := map[string]string{}
	for _, p := range listed {
		files[p.ImportPath] = p.Export
	}
	return files, err
}

// list runs go list with flags that ask for JSON.
func list[T any](ctx context.Context, t Tool, patterns []string, flags ...string) (values []*T, warnings []byte, err error) {
	out, warnings, err := t.output(ctx, slices.Concat([]string{"list"}, flags, t.LoadFlags(), []string{"--"}, patterns)...)
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		value := new(T)
		if err := decoder.Decode(value); err != nil {
			return nil, nil, fmt.Errorf("go list: %w", err)
		}
		values = append(values, value)
	}
	return values, warnings, err
}

// fieldNames returns what to ask the go command for, to fill a T.
func fieldNames[T any]() (names []string) {
	for field := range reflect.TypeFor[T]().Fields() {
		names = append(names, field.Name)
	}
	return names
}

// Sorted returns the packages in the order of their paths.
func (g Graph) Sorted() []*Package {
	return slices.SortedFunc(maps.Values(g), func(a, b *Package) int { return strings.Compare(a.ImportPath, b.ImportPath) })
}

// Roots returns the packages that the patterns named.
func (g Graph) Roots() []*Package {
	return slices.DeleteFunc(g.Sorted(), func(p *Package) bool { return p.DepOnly })
}

// Closure returns the packages at paths and all that they import.
func (g Graph) Closure(paths ...string) Graph {
	closure := Graph{}
	var visit func(paths []string)
	visit = func(paths []string) {
		for _, path := range paths {
			if p := g[path]; p != nil && closure[path] == nil {
				closure[path] = p
				visit(p.Imports)
			}
		}
	}
	visit(paths)
	return closure
}

// Binary returns the packages that are linked into p's program, or into its test binary.
func (g Graph) Binary(p *Package, test bool) Graph {
	if !test {
		return g.Closure(p.ImportPath)
	}
	return g.Closure(slices.Concat([]string{p.ImportPath, "testing", "testing/internal/testdeps"}, p.TestImports, p.XTestImports)...)
}

// Err returns the faults of the packages, as the go command would print them.
func (g Graph) Err() error {
	var lines []string
	for _, p := range g.Sorted() {
		if p.Error == nil {
			continue
		}
		line := p.Error.Err
		if p.Error.Pos != "" {
			line = p.Error.Pos + ": " + line
		}
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return &Error{strings.Join(lines, "\n")}
}
