package rewrite

import (
	"fmt"
	"go/scanner"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/rewrite/gotool"
	"github.com/instrument/instrument/internal/rewrite/scan"
	"github.com/instrument/instrument/internal/rewrite/shadow"
)

// stamp returns a text that changes when a file of the packages is added, removed or edited, or they are to be compiled otherwise.
// For a package that can be edited, hash says how much of the source counts.
func (p *planner) stamp(packages gotool.Graph, hash func(*gotool.Package) string) string {
	var stamp strings.Builder
	fmt.Fprintln(&stamp, p.program.env, p.program.tool.LoadFlags())
	for _, pkg := range packages.Sorted() {
		stamp.WriteString(once(&p.listings, pkg, func() string { return p.program.hashOfListing(pkg) }))
		if p.program.isEditable(pkg) {
			stamp.WriteString(hash(pkg))
		}
	}
	return stamp.String()
}

func (p *Program) isEditable(pkg *gotool.Package) bool {
	return p.yours[pkg.ImportPath] || !pkg.Standard && !gotool.Within(p.env.GOMODCACHE, pkg.Dir) ||
		len(p.overlay) > 0 && slices.ContainsFunc(p.goFiles(pkg), func(path string) bool { return p.overlay[path] != "" })
}

// hashOfListing covers all of a package but the text of the Go files that can be edited.
func (p *Program) hashOfListing(pkg *gotool.Package) string {
	listing := fmt.Appendln(nil, pkg.ImportPath, pkg.Imports, pkg.ImportMap, pkg.DepOnly, p.yours[pkg.ImportPath])
	if pkg.Module != nil {
		listing = append(listing, pkg.Module.GoVersion...)
	}
	for _, path := range p.goFiles(pkg) {
		listing = append(listing, path...)
		if !pkg.Standard {
			continue
		}
		if info, err := os.Stat(path); err == nil { // it is seldom edited, and too much to read
			listing = fmt.Appendln(listing, info.Size(), info.ModTime().UnixNano())
		}
	}
	if len(pkg.CgoFiles) > 0 && p.isEditable(pkg) {
		for _, name := range pkg.HFiles {
			listing = append(listing, p.read(filepath.Join(pkg.Dir, name))...)
		}
	}
	return shadow.Hash(listing)
}

// read returns nothing for a file that cannot be read, which is left for the compiler to report.
func (p *Program) read(path string) []byte {
	text, _ := p.overlay.ReadFile(path)
	return text
}

func (p *Program) hashOfSource(pkg *gotool.Package) string {
	var texts [][]byte
	for _, path := range p.goFiles(pkg) {
		texts = append(texts, p.read(path))
	}
	return shadow.Hash(texts...)
}

// hashOfDeclarations leaves out the bodies of functions, which is where most edits are.
func (p *planner) hashOfDeclarations(pkg *gotool.Package) string {
	return once(&p.declarations, pkg, func() string {
		files, err := p.scanWhole(pkg)
		if err != nil {
			return p.program.hashOfSource(pkg)
		}
		return hashWithBodies(files, nil)
	})
}

// hashWithBodies leaves out the bodies of all functions but those with one of the names.
func hashWithBodies(files []*file, names map[string]bool) string {
	var pieces [][]byte
	for _, f := range files {
		from := 0
		for i := range f.scanned.Funcs {
			if fn := &f.scanned.Funcs[i]; fn.Kind == scan.Declared && !names[fn.Name] {
				pieces, from = append(pieces, f.Text[from:fn.Body.Start]), fn.Body.End
			}
		}
		pieces = append(pieces, f.Text[from:])
	}
	return shadow.Hash(pieces...)
}

// stampOfCallees is a stamp of the packages that leaves out the bodies which the functions with these names
// cannot lead to. It goes by spelling alone, so it may keep too much, but never too little.
func (p *planner) stampOfCallees(packages gotool.Graph, names []string) string {
	whole := func() string { return p.stamp(packages, p.program.hashOfSource) }
	walks, homes := map[*gotool.Package]*calleeWalk{}, map[string][]*calleeWalk{}
	for _, pkg := range packages {
		if !p.program.isEditable(pkg) {
			// A dependency may lead back to one that is replaced by a folder, and its calls are not read.
			if slices.ContainsFunc(pkg.Imports, func(path string) bool { return packages[path] != nil && p.program.isEditable(packages[path]) }) {
				return whole()
			}
			continue
		}
		files, err := p.scanWhole(pkg)
		if err != nil {
			return whole()
		}
		walks[pkg] = newCalleeWalk(files)
		for name := range walks[pkg].bodies {
			homes[name] = append(homes[name], walks[pkg])
		}
	}
	names = slices.Clone(names)
	for i := 0; i < len(names); i++ {
		for _, walk := range homes[names[i]] {
			names = walk.visit(names[i], names)
		}
		delete(homes, names[i])
	}
	return p.stamp(packages, func(pkg *gotool.Package) string { return walks[pkg].hash() })
}

// A calleeWalk finds the functions of one package that others mention.
type calleeWalk struct {
	files         []*file
	bodies        map[string][][]byte // by name; methods may share one
	reached, open map[string]bool
	circle        bool // some that are reached may call each other
}

func newCalleeWalk(files []*file) *calleeWalk {
	w := &calleeWalk{files: files, bodies: map[string][][]byte{}, reached: map[string]bool{}, open: map[string]bool{}}
	for _, f := range files {
		for i := range f.scanned.Funcs {
			if fn := &f.scanned.Funcs[i]; fn.Kind == scan.Declared {
				w.bodies[fn.Name] = append(w.bodies[fn.Name], f.Text[fn.Body.Start:fn.Body.End])
			}
		}
	}
	return w
}

// visit follows the functions with a name through the package, and appends the names that they mention.
func (w *calleeWalk) visit(name string, mentioned []string) []string {
	if w.circle = w.circle || w.open[name]; w.reached[name] || w.bodies[name] == nil {
		return mentioned
	}
	w.reached[name], w.open[name] = true, true
	for _, body := range w.bodies[name] {
		var tokens scanner.Scanner
		tokens.Init(token.NewFileSet().AddFile("", -1, len(body)), body, nil, 0)
		for _, kind, word := tokens.Scan(); kind != token.EOF; _, kind, word = tokens.Scan() {
			// A function that only calls itself makes no circle.
			if kind == token.IDENT && (word != name || len(w.bodies[name]) > 1) {
				mentioned = w.visit(word, append(mentioned, word))
			}
		}
	}
	w.open[name] = false
	return mentioned
}

func (w *calleeWalk) hash() string {
	if w.circle { // The compiler prices a circle from where it first enters it, which any function may decide.
		for name := range w.bodies {
			w.reached[name] = true
		}
	}
	return hashWithBodies(w.files, w.reached)
}
