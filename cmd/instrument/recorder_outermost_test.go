//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/views"
)

// Time mode finds a function's open calls through a small table. Here many functions
// share each place in it, and call each other at random. The program counts for itself.
func TestOutermostAmongManyFunctions(t *testing.T) {
	t.Parallel()
	const functions = 400
	var bodies, table strings.Builder
	for i := range functions {
		fmt.Fprintf(&bodies, "func f%d(depth int) { visit(%[1]d, depth) }\n", i)
		fmt.Fprintf(&table, "f%d, ", i)
	}
	dir := t.TempDir()
	for name, text := range map[string]string{"go.mod": "module many\ngo 1.24\n", "f.sel": "main.f*\n", "main.go": `package main
import ("fmt"; "math/rand/v2")
var all []func(int)
var open, outermost [1000]int
var random = rand.New(rand.NewPCG(1, 2))
var kept *int
func visit(i, depth int) {
	if open[i]++; open[i] == 1 { outermost[i]++ }
	if depth > 0 { all[random.IntN(len(all))](depth - 1) }
	if depth%50 == 1 { kept = new(int); all[random.IntN(len(all))](0) }
	open[i]--
}
func main() {
	all = []func(int){` + table.String() + `}
	for range 100 { all[0](random.IntN(600)) }
	for i := range all { fmt.Println(outermost[i]) }
}
` + bodies.String()} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	succeed(t, dir, "instrument", "build", "-select", "f.sel", "-o", "many", ".")
	r := record(t, "INSTRUMENT_MODE=time", filepath.Join(dir, "many"))
	report, counted := r.report(views.Options{}), strings.Fields(r.stdout.String())
	for i := range functions {
		if got := report.function(fmt.Sprint("f", i)).Outermost; fmt.Sprint(got) != counted[i] {
			t.Errorf("f%d has %d outermost calls, want %s", i, got, counted[i])
		}
	}
	if len(report.Warnings) > 0 {
		t.Error(report.Warnings)
	}
}
