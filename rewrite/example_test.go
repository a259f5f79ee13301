package rewrite_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"

	"github.com/instrument/instrument/rewrite"
	"github.com/instrument/instrument/selectors"
)

// This builds a program with probes in two functions, and runs it. With
// INSTRUMENT_LOG in its environment it would write a log.
func Example() {
	if err := runWithProbes(context.Background(), "../testdata/chart", "[chart @ui]\nBuildChart\nchart.(*Axis).Scale\n"); err != nil {
		log.Fatal(err)
	}
	// Output:
	// example.com/app/chart.(*Axis).Scale (@ui)
	// example.com/app/chart.BuildChart (@ui)
	// Greenhouse temperature, 3 lines through 22 points: 1218 bytes of SVG
}

func runWithProbes(ctx context.Context, dir, rules string) error {
	program, err := rewrite.Load(ctx, rewrite.Config{Dir: dir, Verb: rewrite.Run})
	if err != nil {
		return err
	}
	plan, err := program.Plan(ctx, rewrite.Selection{Sources: []selectors.Source{{Name: "chart.sel", Text: rules}}})
	if err != nil {
		return err
	}
	for _, f := range plan.Functions {
		if f.Skipped == "" {
			fmt.Printf("%s (%s)\n", f.Name, f.Author)
		}
	}

	shadow, err := os.MkdirTemp("", "shadow")
	if err != nil {
		return err
	}
	defer os.RemoveAll(shadow)
	builder, err := plan.Open(ctx, shadow)
	if err != nil {
		return err
	}
	defer builder.Close()
	executable, err := builder.Executable(ctx, os.Stderr)
	if err != nil {
		return err
	}
	defer executable.Close()
	run := exec.CommandContext(ctx, executable.Command[0], executable.Command[1:]...)
	run.Stdout = os.Stdout
	return run.Run()
}
