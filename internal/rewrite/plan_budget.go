package rewrite

import (
	"math"

	"github.com/instrument/instrument/internal/catalog"
	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/rewrite/gotool"
	"github.com/instrument/instrument/internal/selectors"
)

// This file tells a program what it needs to keep to a budget, and to be narrowed as it runs.

// DefaultBudget is the share of CPU time that probes may take in a build with no selector.
const DefaultBudget = 0.1

const inlinedReason = "the compiler inlines it, so only its exact name takes it, or -budget off"

// isLowerable reports whether a budget may stop timing a function. It may not if the user has asked
// for the function in particular, nor for system code, whose probes hide the system calls inside it.
func isLowerable(d selectors.Decision, site logformat.Descriptor) bool {
	return !d.Exact && d.Slow == 0 && len(d.Messages) == 0 && site.Class == logformat.Function
}

// furtherFields gives a function its place in the program's catalog, and returns
// the fields that tell the recorder that place and whether a budget may lower the function.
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

// catalogOf lists the functions with probes in a binary, from which "ctl select" chooses.
func (a *assembly) catalogOf(binary gotool.Graph) *catalog.Catalog {
	c := &catalog.Catalog{}
	for _, pkg := range binary.Sorted() {
		if own := a.packages[pkg.ImportPath].own; len(own.probed) > 0 {
			c.Packages = append(c.Packages, catalog.Package{Package: own.identity, Functions: own.probed})
		}
	}
	return c
}

// budgetFields returns the program's default budget, and how many inlined functions it passed over.
func (a *assembly) budgetFields(binary gotool.Graph) (fields logformat.Fields) {
	passed := 0
	for path := range binary {
		passed += a.packages[path].own.inlined
	}
	if a.selection.BudgetIsDefault {
		fields = fields.AddInt(logformat.BudgetIsDefault, 1)
	}
	return fields.AddInt(logformat.Budget, int64(math.Round(a.selection.Budget*logformat.WholeBudget))).AddInt(logformat.Inlined, int64(passed))
}
