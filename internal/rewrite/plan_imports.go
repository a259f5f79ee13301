package rewrite

import (
	"bytes"
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/instrument/instrument/internal/rewrite/gotool"
	"github.com/instrument/instrument/internal/rewrite/scan"
)

// declaresType tells time.Duration(n) from errors.New(s) by reading the package that declares the name.
func (p *planner) declaresType(pkg *gotool.Package, name string) bool {
	return once(&p.typeNames, [2]string{pkg.ImportPath, name}, func() bool {
		var mentions []scan.Source
		for _, file := range slices.Concat(pkg.GoFiles, pkg.CgoFiles) {
			text := p.program.read(filepath.Join(pkg.Dir, file))
			if bytes.Contains(text, []byte("\nfunc "+name+"(")) {
				return false
			}
			if bytes.Contains(text, []byte(name)) {
				mentions = append(mentions, scan.Source{Path: file, Text: text})
			}
		}
		return scan.DeclaresType(mentions, name)
	})
}

// imports is the scan.Imports of one package.
type imports struct {
	*planner
	from *gotool.Package
	told map[[2]string]bool // the answers of IsType that an edit of another package could change
}

func (i imports) resolve(written string) *gotool.Package {
	return i.program.all[cmp.Or(i.from.ImportMap[written], written)]
}

func (i imports) Name(written string) string {
	if pkg := i.resolve(written); pkg != nil {
		return pkg.Name
	}
	return path.Base(written)
}

func (i imports) IsType(written, name string) bool {
	pkg := i.resolve(written)
	isType := pkg != nil && i.declaresType(pkg, name)
	if pkg != nil && i.program.isEditable(pkg) {
		i.told[[2]string{written, name}] = isType
	}
	return isType
}

func (i imports) agreeWith(told map[[2]string]bool) bool {
	for asked, isType := range told {
		if i.IsType(asked[0], asked[1]) != isType {
			return false
		}
	}
	return true
}

func (i imports) RuntimeConstant(name string) string {
	switch env := i.program.env; name {
	case "GOOS":
		return strconv.Quote(env.GOOS)
	case "GOARCH":
		return strconv.Quote(env.GOARCH)
	}
	return ""
}
