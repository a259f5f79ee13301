package rewrite

import (
	"cmp"
	"context"
	"fmt"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/rewrite/gotool"
	"github.com/instrument/instrument/internal/rewrite/scan"
	"github.com/instrument/instrument/internal/rewrite/shadow"
	"github.com/instrument/instrument/internal/selectors"
)

// A probe stops its function from being inlined, and values that only inlining kept on
// the stack then go to the heap. This file asks the compiler where that can happen.

// A funcName is an import path, and a name in that package such as "(*T).M".
type funcName struct{ Package, Name string }

// inlining is what the compiler does with the plain program.
type inlining struct {
	// Calls has, for each function that is inlined somewhere, the calls at which it is.
	Calls map[funcName][]gotool.InlinedCall
	// Literals has the same for function literals, by where they are. Their names change as the functions around them are inlined.
	Literals  map[gotool.Line][]gotool.InlinedCall
	Inlinable map[funcName]bool
	Moved     map[gotool.Line][]string
	Boxed     map[gotool.Line]bool
	// SeenOutside has the packages that are visible to others which were not asked about.
	SeenOutside map[string]bool
	Partial     bool // some package did not compile, perhaps for a passing cause
}

func (f *file) funcName(function selectors.Function) funcName {
	return funcName{f.part.identity.Path, strings.TrimPrefix(function.FullName(selectors.Package{}), ".")}
}

// callsOf returns the calls at which a function is inlined.
func (i *inlining) callsOf(f *file, scanned *scan.Func) []gotool.InlinedCall {
	switch scanned.Kind {
	case scan.Declared:
		return i.Calls[f.funcName(f.subject(scanned))]
	case scan.Literal:
		// Files of two packages may have one name, so the function around the literal must fit too.
		outer, _, _ := strings.Cut(scanned.Name, ".")
		return slices.DeleteFunc(slices.Clone(i.Literals[gotool.Line{File: filepath.Base(f.Path), Number: scanned.Line}]),
			func(call gotool.InlinedCall) bool { return outer != "init" && !strings.Contains(call.Callee, outer) })
	case scan.Variable:
	}
	return nil
}

// isOffered reports whether a package that was not asked about may inline a function.
func (i *inlining) isOffered(f funcName) bool {
	return i.Inlinable[f] && i.SeenOutside[f.Package] && token.IsExported(f.Name[strings.LastIndexByte(f.Name, '.')+1:])
}

// isPassedOver reports whether a budget keeps wildcards from a function.
func (p *planner) isPassedOver(f *file, scanned *scan.Func) bool {
	return p.passesOver && len(p.inlining.callsOf(f, scanned)) > 0
}

// askForBudget asks about all that the selector reaches, before any function is decided.
func (p *planner) askForBudget(ctx context.Context) error {
	reached := gotool.Graph{}
	for path, pkg := range p.program.wanted {
		// What -system takes from the standard library is never passed over.
		if identity := p.program.identity(pkg, false); p.matcher.Reaches(identity) && (identity.Yours || !pkg.Standard || !p.selection.System) {
			reached[path] = pkg
		}
	}
	p.passesOver = true
	return p.ask(ctx, p.program.questionOf(reached, func(*gotool.Package) bool { return true }))
}

// askForProbes asks about the functions that have probes. That compiles their packages a
// second time, so it leaves out those in which no such function is small enough to be inlined.
func (p *Plan) askForProbes(ctx context.Context) error {
	small, generic, byCaller, profiled := gotool.Graph{}, false, false, len(p.program.profiles()) > 0
	var probed []funcName
	var names []string
	for path, pkg := range p.packages {
		for _, placed := range pkg.probes {
			if placed.decision.Rule.BuiltIn {
				continue
			}
			if placed.scanned.Small || profiled {
				small[path], generic = pkg.Package, generic || placed.scanned.Generic
			}
			probed, names = append(probed, placed.file.funcName(placed.subject)), append(names, placed.scanned.Name)
			byCaller = byCaller || placed.scanned.Generic || placed.scanned.Kind == scan.Literal
		}
	}
	// The compiler says nothing of a generic function until it is used, nor uses a profile before there is a call.
	q := p.program.questionOf(small, func(pkg *gotool.Package) bool {
		return generic || profiled || len(p.packages[pkg.ImportPath].probes) > 0
	})
	if q == nil || profiled || byCaller {
		return p.ask(ctx, q)
	}
	// Unless a function is generic or a literal, only what it calls decides whether it can be inlined.
	// Most cannot be, and then an edit of any other body needs no new question.
	keyNow := func() string {
		return p.memo.key("inlinable", q.subject+fmt.Sprint(probed)+p.stampOfCallees(q.inputs, names))
	}
	slices.SortFunc(probed, func(a, b funcName) int { return cmp.Or(cmp.Compare(a.Package, b.Package), cmp.Compare(a.Name, b.Name)) })
	key := keyNow()
	inlinable, err := remembered(p.memo, key, unlessEdited(key, keyNow, func() (bool, error) {
		err := p.ask(ctx, q)
		if err == nil && p.inlining.Partial {
			err = errPassing
		}
		return slices.ContainsFunc(probed, func(f funcName) bool { return p.inlining.Inlinable[f] }), err
	}))
	if err != nil || !inlinable {
		p.inlining = inlining{}
		return err
	}
	return p.ask(ctx, q)
}

// A question asks the compiler about some packages.
type question struct {
	gotool.InlineQuery
	seenOutside map[string]bool
	inputs      gotool.Graph // the packages that the answer depends on
	subject     string       // all else that it depends on
}

// questionOf asks about some packages, and those of their importers that matter. It is nil if none of them can have a function inlined.
func (p *Program) questionOf(packages gotool.Graph, matters func(importer *gotool.Package) bool) *question {
	if flags, _ := p.flags.Lookup("gcflags"); len(packages) == 0 || slices.ContainsFunc(gotool.Fields(flags), turnsInliningOff) {
		return nil
	}
	asked, q := maps.Clone(packages), &question{seenOutside: map[string]bool{}, inputs: gotool.Graph{}}
	for path, importer := range p.wanted {
		if packages[path] != nil || importer.Standard && !p.yours[path] {
			continue
		}
		for imported := range p.all.Binary(importer, p.tested[path]) {
			if !matters(importer) {
				q.seenOutside[imported] = true
			} else if packages[imported] != nil {
				asked[path] = importer
			}
		}
	}
	for path, pkg := range asked {
		maps.Copy(q.inputs, p.all.Binary(pkg, p.tested[path]))
	}
	q.InlineQuery = p.inlineQuery(asked)
	q.subject = fmt.Sprint(q.InlineQuery, q.seenOutside, p.profiles())
	return q
}

// ask sets p.inlining.
func (p *planner) ask(ctx context.Context, q *question) (err error) {
	if q == nil {
		return nil
	}
	keyNow := func() string { return p.memo.key("inlining", q.subject+p.stamp(q.inputs, p.program.hashOfSource)) }
	key := keyNow()
	p.inlining, err = remembered(p.memo, key, unlessEdited(key, keyNow, func() (inlining, error) {
		tool := p.program.tool
		if p.program.config.Verb == Generate { // what only tests need may never have been downloaded
			tool = tool.Offline()
		}
		answer, err := tool.AskInlining(ctx, q.InlineQuery)
		if err = cmp.Or(err, ctx.Err()); err == nil && answer.Partial {
			err = errPassing
		}
		return p.program.resolveInlining(answer, q.seenOutside), err
	}))
	return err
}

func turnsInliningOff(flag string) bool { return flag == "-l" || strings.HasSuffix(flag, "=-l") }

func (p *Program) inlineQuery(asked gotool.Graph) gotool.InlineQuery {
	query := gotool.InlineQuery{Packages: slices.Sorted(maps.Keys(asked)), PGO: "off"}
	// A generated tree is for programs, unless there are none.
	query.Tests = p.config.Verb == Test || p.config.Verb == Generate &&
		!slices.ContainsFunc(p.wanted.Sorted(), func(pkg *gotool.Package) bool { return pkg.Name == "main" })
	if len(p.profiles()) > 0 {
		given, _ := p.flags.Lookup("pgo")
		query.PGO = cmp.Or(given, "auto")
	}
	if query.Tests || query.PGO != "off" || p.args.Files() {
		query.Build = p.args.Patterns
	}
	return query
}

// profiles returns the hash of each profile that guides the build's inlining, by path.
func (p *Program) profiles() map[string]string {
	var paths []string
	switch given, _ := p.flags.Lookup("pgo"); given {
	case "off":
	case "", "auto":
		for _, pkg := range p.wanted.Roots() {
			if pkg.Name == "main" {
				paths = append(paths, filepath.Join(pkg.Dir, "default.pgo"))
			}
		}
	default:
		paths = []string{p.tool.Abs(given)}
	}
	hashes := map[string]string{}
	for _, path := range paths {
		if data, err := os.ReadFile(path); err == nil {
			hashes[path] = shadow.Hash(data)
		}
	}
	return hashes
}

var literalName = regexp.MustCompile(`\.(func)?\d+$`)

// resolveInlining finds the functions that the compiler names. It qualifies
// a function of another package by that package's name alone.
func (p *Program) resolveInlining(answer gotool.Inlining, seenOutside map[string]bool) inlining {
	found := inlining{
		Calls: map[funcName][]gotool.InlinedCall{}, Literals: map[gotool.Line][]gotool.InlinedCall{}, Inlinable: map[funcName]bool{},
		Moved: answer.Moved, Boxed: answer.Boxed, SeenOutside: seenOutside, Partial: answer.Partial,
	}
	visible := map[string]map[string][]string{} // by caller and package name, the import paths
	for _, call := range answer.Calls {
		if literalName.MatchString(call.Callee) {
			found.Literals[call.Declared] = append(found.Literals[call.Declared], call)
		}
		if caller := cmp.Or(p.all[call.Package], p.all[strings.TrimSuffix(call.Package, "_test")]); caller != nil && visible[call.Package] == nil {
			visible[call.Package] = map[string][]string{}
			for path, pkg := range p.all.Binary(caller, p.tested[caller.ImportPath]) {
				if path != call.Package {
					visible[call.Package][pkg.Name] = append(visible[call.Package][pkg.Name], path)
				}
			}
		}
		names := []funcName{{call.Package, call.Callee}}
		qualifier, name, _ := strings.Cut(call.Callee, ".")
		for _, path := range visible[call.Package][qualifier] {
			names = append(names, funcName{path, name})
		}
		for _, name := range names {
			found.Calls[name] = append(found.Calls[name], call)
		}
	}
	for path, names := range answer.Inlinable {
		for _, name := range names {
			found.Inlinable[funcName{path, name}] = true
		}
	}
	return found
}

// markInlined tells the log whose allocations the probes may have raised: those of a function
// that the plain build inlines, and those of a caller whose values that keeps off the heap.
func (p *Plan) markInlined() {
	exposed := map[gotool.Line]bool{}
	for _, pkg := range p.packages {
		for _, placed := range pkg.probes {
			if placed.subject.Variable || placed.decision.Rule.BuiltIn {
				continue
			}
			placed.inlined = p.inlining.isOffered(placed.file.funcName(placed.subject))
			for _, call := range p.inlining.callsOf(placed.file, placed.scanned) {
				placed.inlined = placed.inlined || call.File != ""
				exposed[call.Line] = exposed[call.Line] || p.inlining.costsCaller(placed, call)
			}
		}
	}
	for _, pkg := range p.packages {
		for _, placed := range pkg.probes {
			isExposed := len(exposed) > 0 && slices.ContainsFunc(placed.lines(), func(line gotool.Line) bool { return exposed[line] })
			switch unit := placed.file.part.unit; {
			case placed.inlined && !isExposed && !p.inlining.maySpare(placed):
				unit.Describe(placed.index, logformat.Inlinable, logformat.AllocatesAlike)
			case placed.inlined:
				unit.Describe(placed.index, logformat.Inlinable, logformat.IsInlinable)
			case isExposed:
				unit.Describe(placed.index, logformat.Inlinable, logformat.CallsInlinable)
			}
		}
	}
}

// maySpare reports whether a function may allocate less where it is inlined.
func (i *inlining) maySpare(f *pendingProbe) bool {
	return f.scanned.Generic || f.scanned.Kind != scan.Declared || i.SeenOutside[f.file.part.identity.Path] ||
		slices.ContainsFunc(i.callsOf(f.file, f.scanned), func(call gotool.InlinedCall) bool { return call.Spares }) ||
		slices.ContainsFunc(f.lines(), func(line gotool.Line) bool { return i.Boxed[line] || len(i.Moved[line]) > 0 })
}

// costsCaller reports whether the caller may allocate more if this call is not inlined.
func (i *inlining) costsCaller(callee *pendingProbe, call gotool.InlinedCall) bool {
	f := callee.scanned
	if f.SharesPointers && call.Spares {
		return true
	}
	for _, line := range callee.lines() {
		if f.Generic { // which is compiled with its caller
			line.Package = call.Package
		}
		for _, variable := range i.Moved[line] {
			// A parameter or a result moves to the heap before the probe, and so counts as the caller's.
			if f.SharesPointers || slices.ContainsFunc(slices.Concat(f.Params, f.Results), func(field scan.Field) bool { return field.Name == variable }) {
				return true
			}
		}
	}
	return false
}

func (p *pendingProbe) lines() (lines []gotool.Line) {
	for number := p.scanned.Line; number <= p.scanned.LastLine; number++ {
		lines = append(lines, gotool.Line{Package: p.file.part.identity.Path, File: filepath.Base(p.file.Path), Number: number})
	}
	return lines
}
