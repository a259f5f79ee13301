package rewrite

import (
	"context"
	"errors"
	"io/fs"

	"github.com/instrument/instrument/internal/rewrite/meaning"
	"github.com/instrument/instrument/internal/rewrite/scan"
	"github.com/instrument/instrument/internal/selectors"
)

// A namedFunction is a function as the selector knows it.
type namedFunction struct {
	place scan.Place
	pkg   selectors.Package
	selectors.Function
}

// nameFunctions scans the packages in which a rule can match.
func (p *Plan) nameFunctions(ctx context.Context) ([]namedFunction, error) {
	var named []namedFunction
	for _, pkg := range p.program.wanted.Sorted() {
		one := p.newPackagePlan(pkg)
		if !p.matcher.Reaches(one.own.identity) {
			continue
		}
		files, err := p.scanWhole(pkg)
		if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
			return nil, err
		} else if err != nil {
			return nil, one.syntaxError(ctx, err, p.program.tested[pkg.ImportPath])
		}
		for _, f := range files {
			for i := range f.scanned.Funcs {
				if fn := &f.scanned.Funcs[i]; fn.Kind != scan.Variable {
					named = append(named, namedFunction{scan.Place{Path: f.Path, Body: fn.Body.Start}, f.part.identity, f.subject(fn)})
				}
			}
		}
	}
	return named, nil
}

// searchFor turns a reachable rule into a search of the call graph, and reports whether that starts in a test file.
func (p *Plan) searchFor(rule *selectors.Rule, functions []namedFunction) (search meaning.Search, fromTest bool) {
	search = meaning.Search{Roots: map[scan.Place]string{}, Yours: map[scan.Place]string{}, Depth: rule.Meaning.Depth}
	name := func(f namedFunction) string { return f.FullName(selectors.Package{Path: f.pkg.Name}) }
	for _, f := range functions {
		if f.pkg.Yours {
			search.Yours[f.place] = name(f)
		}
	}
	for _, printed := range []bool{false, true} {
		for _, f := range functions {
			if p.matcher.StartsAt(rule, f.pkg, f.Function, printed) {
				search.Roots[f.place], fromTest = name(f), fromTest || f.Test
			}
		}
		if len(search.Roots) > 0 {
			break
		}
	}
	return search, fromTest
}
