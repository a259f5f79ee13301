package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/rewrite"
	"github.com/instrument/instrument/internal/table"
)

// A budgetFlag is the value of -budget.
type budgetFlag struct {
	text  string // as INSTRUMENT_BUDGET takes it
	share float64
	// needsExactCounts says that the command is for counts, which no budget may cut short unless it was asked for.
	needsExactCounts bool
}

func (b *budgetFlag) define(flags *flag.FlagSet) {
	flags.Func("budget", "keep the probes' cost under this `share` of the program's CPU time, such as 10%, or off (default 10% if there is no selector)", func(text string) error {
		parts, ok := logformat.ParseBudget(text)
		if !ok {
			return errors.New("want a share up to 100%, such as 10% or 0.5%, or off")
		}
		b.text, b.share = text, float64(parts)/logformat.WholeBudget
		return nil
	})
}

// apply gives the selection its budget: the flag's, or with no selector that of the environment or the default.
func (b *budgetFlag) apply(selection *rewrite.Selection) {
	switch parts, given := logformat.ParseBudget(strings.ToLower(strings.TrimSpace(os.Getenv("INSTRUMENT_BUDGET")))); {
	case b.text != "" || len(selection.Sources) > 0 || b.needsExactCounts:
		selection.Budget = b.share
	case given:
		selection.Budget = float64(parts) / logformat.WholeBudget
	default:
		selection.Budget, selection.BudgetIsDefault = rewrite.DefaultBudget, true
	}
}

// checkUnrestrained refuses, for a golden, a run in which any count may be a lower bound.
// When a budget lowers a function varies from run to run, and with it the calls of each goroutine.
func checkUnrestrained(analysis *engine.Analysis) error {
	for _, p := range analysis.Processes() {
		if cause := p.Interruption(); cause != "" {
			return fmt.Errorf("process %d %s, so its counts are lower bounds, which no golden can check", p.PID, cause)
		}
		if p.Lowered > 0 {
			return fmt.Errorf("process %d lowered %s to keep to its budget, so some counts are lower bounds, which no golden can check; record with -budget off",
				p.PID, table.Plural(p.Lowered, "function"))
		}
	}
	return nil
}
