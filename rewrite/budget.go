package rewrite

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/catalog"
	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/selectors"
	"github.com/instrument/instrument/rewrite/internal/gotool"
)

// This file tells a program what it needs to keep to a budget, and to be narrowed as it runs.

const inlinedReason = "the compiler inlines it, so under -budget only its exact name takes it"

// isLowerable is false for what the user has asked for in particular. It is also false
// for system code, whose probes hide the system calls inside it.
func isLowerable(d selectors.Decision, site logformat.Descriptor) bool {
	return !d.Exact && d.Slow == 0 && len(d.Messages) == 0 && site.Class == logformat.Function
}

// furtherFields gives a function its slot, and returns what its descriptors say of that and of the budget.
func (p *packagePlan) furtherFields(pending *pendingProbe) (fields logformat.Fields) {
	if part := pending.file.part; part == p.own {
		part.probed = append(part.probed, pending.subject)
		fields = fields.AddInt(logformat.Slot, int64(len(part.probed)))
	}
	if isLowerable(pending.decision, pending.site) {
		fields = fields.AddInt(logformat.Lowerable, 1)
	}
	return fields
}

func (a *assembly) catalogOf(binary gotool.Graph) *catalog.Catalog {
	c := &catalog.Catalog{}
	for _, pkg := range binary.Sorted() {
		if own := a.packages[pkg.ImportPath].own; len(own.probed) > 0 {
			c.Packages = append(c.Packages, catalog.Package{Package: own.identity, Functions: own.probed})
		}
	}
	return c
}

func (a *assembly) budgetFields(binary gotool.Graph) (fields logformat.Fields) {
	passed := 0
	for path := range binary {
		passed += a.packages[path].own.inlined
	}
	return fields.AddInt(logformat.Budget, int64(math.Round(a.selection.Budget*logformat.WholeBudget))).AddInt(logformat.Inlined, int64(passed))
}

// inlined holds the functions that the compiler inlines somewhere, as an import path and a name such as "(*T).M".
type inlined map[[2]string]bool

func (p *packagePlan) isInlined(f *file, function selectors.Function) bool {
	if len(p.inlined) == 0 || f.part != p.own || function.Variable {
		return false
	}
	name := strings.TrimPrefix(function.FullName(selectors.Package{}), ".")
	return p.inlined[[2]string{p.ImportPath, name}]
}

// findInlined asks the compiler about the packages that the selector reaches. The go
// command keeps the answers in its cache, so only what has changed is compiled again.
func (p *planner) findInlined(ctx context.Context) (inlined, error) {
	program := p.program
	if flags, _ := program.flags.Lookup("gcflags"); slices.ContainsFunc(gotool.Fields(flags), turnsInliningOff) {
		return nil, nil
	}
	var paths []string
	for _, pkg := range program.wanted.Sorted() {
		// What -system takes from the standard library is never passed over.
		if identity := program.identity(pkg, false); p.matcher.Reaches(identity) && (identity.Yours || !pkg.Standard || !p.selection.System) {
			paths = append(paths, pkg.ImportPath)
		}
	}
	if len(paths) == 0 {
		return nil, nil
	}
	var files []string
	if program.args.Files() {
		files = program.args.Patterns
	}
	calls, err := program.tool.InlinedCalls(ctx, paths, files)
	found := inlined{}
	for caller, callees := range calls {
		// The compiler qualifies a function of another package by that package's name alone.
		byName := map[string][]string{}
		for path, pkg := range program.all.Closure(caller) {
			byName[pkg.Name] = append(byName[pkg.Name], path)
		}
		for _, callee := range callees {
			found[[2]string{caller, callee}] = true
			qualifier, name, _ := strings.Cut(callee, ".")
			for _, path := range byName[qualifier] {
				found[[2]string{path, name}] = found[[2]string{path, name}] || path != caller
			}
		}
	}
	return found, err
}

func turnsInliningOff(flag string) bool { return flag == "-l" || strings.HasSuffix(flag, "=-l") }
