package rewrite

import (
	"bytes"
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/instrument/instrument/internal/rewrite/gotool"
	"github.com/instrument/instrument/internal/rewrite/scan"
)

// typeNames tells time.Duration(n) from errors.New(s) by reading the package that declares the name.
type typeNames struct {
	program *Program
	answers sync.Map // by [2]string{path, name}, a func() bool
}

func newTypeNames(program *Program) *typeNames { return &typeNames{program: program} }

func (t *typeNames) isType(pkg *gotool.Package, name string) bool {
	answer, _ := t.answers.LoadOrStore([2]string{pkg.ImportPath, name}, sync.OnceValue(func() bool {
		var mentions []scan.Source
		for _, file := range slices.Concat(pkg.GoFiles, pkg.CgoFiles) {
			text, _ := t.program.overlay.ReadFile(filepath.Join(pkg.Dir, file)) // the compiler reports an unreadable file
			if bytes.Contains(text, []byte("\nfunc "+name+"(")) {
				return false
			}
			if bytes.Contains(text, []byte(name)) {
				mentions = append(mentions, scan.Source{Path: file, Text: text})
			}
		}
		return scan.Types(mentions)[name]
	}))
	return answer.(func() bool)()
}

// imports is the scan.Imports of one package.
type imports struct {
	names *typeNames
	from  *gotool.Package
}

func (i imports) resolve(written string) *gotool.Package {
	return i.names.program.all[cmp.Or(i.from.ImportMap[written], written)]
}

func (i imports) Name(written string) string {
	if pkg := i.resolve(written); pkg != nil {
		return pkg.Name
	}
	return path.Base(written)
}

func (i imports) IsType(written, name string) bool {
	pkg := i.resolve(written)
	return pkg != nil && i.names.isType(pkg, name)
}

func (i imports) RuntimeConstant(name string) string {
	switch env := i.names.program.env; name {
	case "GOOS":
		return strconv.Quote(env.GOOS)
	case "GOARCH":
		return strconv.Quote(env.GOARCH)
	}
	return ""
}
