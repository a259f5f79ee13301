package main

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/internal/render/text"
	"github.com/instrument/instrument/internal/rewrite"
	"github.com/instrument/instrument/internal/selectors"
	"github.com/instrument/instrument/internal/table"
)

func listVerb() *cli.Verb {
	return &cli.Verb{
		Name:     "list",
		Args:     "[PACKAGES]",
		Summary:  "List the functions that a selector takes, and those it skips",
		Details:  "Each selected function has its owner and the rule that chose it; each skipped one, the reason.\nA rule that selects by meaning also says why, such as with a shortest chain of calls.",
		Examples: []string{"instrument list -select chart.sel", "instrument list ./store -system"},
		Foreign:  rewrite.TakesValue,
		Define: func(flags *flag.FlagSet) cli.Job {
			selection := defineSelectionFlags(flags)
			names := flags.Bool("names", false, "print only the selected functions' names, as a selector; none is then no error")
			return func(ctx context.Context, call *cli.Call) error {
				_, plan, err := selection.planAndWarn(ctx, call, rewrite.Generate)
				if err != nil {
					return err
				}
				if *names {
					return writeNames(call.Stdout, plan.Functions)
				}
				if err := writeList(call.Stdout, plan.Functions); err != nil {
					return err
				}
				return plan.CheckSelected()
			}
		},
	}
}

func writeList(w io.Writer, functions []rewrite.Function) error {
	var selected, skipped [][]string
	for _, f := range functions {
		place := fmt.Sprintf("%s:%d", f.File, f.Line)
		if f.Skipped != "" {
			skipped = append(skipped, []string{f.Name, place, f.Skipped, describeRule(f.Rule), f.Why})
			continue
		}
		owner := f.Project
		if f.Author != "" {
			owner += " (" + f.Author + ")"
		}
		if f.System {
			owner += " system"
		}
		selected = append(selected, []string{f.Name, place, owner, describeRule(f.Rule), f.Why})
	}
	out := bufio.NewWriter(w)
	writeRows(out, table.Plural(len(selected), "function")+" selected", "owner", selected)
	if len(skipped) > 0 {
		writeRows(out, fmt.Sprint("\n", len(skipped), " skipped"), "reason", skipped)
	}
	return out.Flush()
}

func writeRows(w io.Writer, title, third string, rows [][]string) {
	fmt.Fprintln(w, title)
	if len(rows) == 0 {
		return
	}
	heading := []string{"function", "place", third, "rule", ""}
	if slices.ContainsFunc(rows, func(row []string) bool { return row[len(row)-1] != "" }) {
		heading[len(heading)-1] = "why"
	}
	var aligned strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range slices.Insert(rows, 0, heading) {
		for i := range row {
			row[i] = text.Escape(row[i])
		}
		fmt.Fprintf(columns, "  %s\n", strings.Join(row, "\t"))
	}
	columns.Flush()
	for line := range strings.Lines(aligned.String()) {
		fmt.Fprintln(w, strings.TrimRight(line, " \n"))
	}
}

func describeRule(rule *selectors.Rule) string {
	switch {
	case rule.BuiltIn:
		return "-system"
	case rule.Pos.File == selectors.Default().Name:
		return rule.Text + " (the default)"
	}
	return fmt.Sprintf("%s:%d: %s", rule.Pos.File, rule.Pos.Line, rule.Text)
}

var literalEnding = regexp.MustCompile(`\.func\d+(\.\d+)*$`)

// writeNames writes a selector that takes the same functions in another version of the code. A
// literal may have another number there, so it goes by the function around it, with all its literals.
func writeNames(w io.Writer, functions []rewrite.Function) error {
	var names []string
	closures := map[string]bool{}
	for _, f := range functions {
		if f.Skipped != "" {
			continue
		}
		outer := literalEnding.ReplaceAllString(f.Name, "")
		if _, listed := closures[outer]; !listed {
			names = append(names, outer)
		}
		closures[outer] = closures[outer] || outer != f.Name
	}
	var out strings.Builder
	for _, name := range names {
		if out.WriteString(name + "\n"); closures[name] {
			out.WriteString("    closures\n")
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}
