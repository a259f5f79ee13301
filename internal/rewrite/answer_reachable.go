package rewrite

import (
	"context"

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
		groups := [][]*part{{one.own}}
		if p.program.tested[pkg.ImportPath] {
			groups = [][]*part{{one.own, one.internalTests}, {one.externalTests}}
		}
		for _, parts := range groups {
			files, err := one.read(parts)
			if err != nil {
				return nil, err
			}
			scanned, _, err := p.scan(pkg, sourcesOf(files))
			if err != nil {
				return nil, one.syntaxError(ctx, err, len(groups) > 1)
			}
			for i, f := range files {
				f.scanned = scanned[i]
				for j := range f.scanned.Funcs {
					if fn := &f.scanned.Funcs[j]; fn.Kind != scan.Variable {
						named = append(named, namedFunction{scan.Place{Path: f.Path, Body: fn.Body.Start}, f.part.identity, f.subject(fn)})
					}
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
