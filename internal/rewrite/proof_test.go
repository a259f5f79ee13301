package rewrite_test

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/cover"

	"github.com/instrument/instrument/internal/rewrite"
)

var thorough = flag.Bool("thorough", false, "also run the standard library's tests with probes, and build for other targets and toolchains")

// proofs are standard packages whose own tests must pass with a probe in every function.
var proofs = []struct {
	path string
	// inlining lists the tests that count allocations which only inlining avoids.
	inlining []string
	// varying is a function whose calls differ from one plain run to the next.
	varying string
}{
	{path: "encoding/json", varying: "encoding/json.mapEncoder.encode.func1"}, // sorts keys that come in a map's order
	{path: "go/parser"},
	{path: "text/template"},
	{path: "regexp"},
}

var failedTest = regexp.MustCompile(`(?m)^--- FAIL: (\w+)`)

func TestProof(t *testing.T) {
	if !*thorough {
		t.Skip("needs -thorough")
	}
	goroot := strings.TrimSpace(mustRun(t, "", "go", "env", "GOROOT").stdout)
	for _, proof := range proofs {
		t.Run(proof.path, func(t *testing.T) {
			work, source := t.TempDir(), filepath.Join(goroot, "src", proof.path)
			probed, covered, profile := filepath.Join(work, "probed"), filepath.Join(work, "covered"), filepath.Join(work, "profile")
			chosen := selection(proof.path + ".*\n    closures\n    generated\n")
			goWithProbes(t, rewrite.Test, work, chosen, "-c", "-o", probed, proof.path)

			got, _ := record(t, source, "trace", probed, "-test.short")
			var failed []string
			for _, match := range failedTest.FindAllStringSubmatch(got.stdout, -1) {
				failed = append(failed, match[1])
			}
			if !slices.Equal(failed, proof.inlining) || (got.status != 0) != (len(failed) > 0) {
				t.Errorf("status %d, and %v failed; want only %v\n%s%s", got.status, failed, proof.inlining, got.stdout, got.stderr)
			}

			// With one thread and no collector, what sync.Pool keeps is the same in every run.
			t.Setenv("GOGC", "off")
			t.Setenv("GOMAXPROCS", "1")
			t.Setenv("GODEBUG", "randautoseed=0")
			flags := []string{"-test.short", "-test.skip", "^(" + strings.Join(proof.inlining, "|") + ")$"}
			mustRun(t, work, "go", "test", "-c", "-covermode=count", "-o", covered, proof.path)
			mustRun(t, source, slices.Concat([]string{covered, "-test.coverprofile", profile}, flags)...)
			_, calls := record(t, source, "count", append([]string{probed}, flags...)...)
			functions := plan(t, rewrite.Config{Dir: work, Verb: rewrite.Build, Args: []string{proof.path}}, chosen).Functions
			compareWithCoverage(t, functions, proof.varying, calls, entryCounts(t, goroot, profile))
		})
	}
}

func compareWithCoverage(t *testing.T, functions []rewrite.Function, varying string, calls map[string]int64, entries map[string][]int64) {
	var compared, total int64
	for _, f := range functions {
		place := fmt.Sprintf("%s:%d", f.File, f.Line)
		if f.Skipped != "" {
			t.Errorf("%s has no probe: %s", f.Name, f.Skipped)
		}
		if f.Variable {
			continue // coverage has no counter there
		}
		if len(entries[place]) == 0 {
			t.Errorf("coverage has no function at %s", place)
			continue
		}
		if want := entries[place][0]; calls[f.Name] != want && f.Name != varying {
			t.Errorf("%s has %d calls, and coverage counts %d", f.Name, calls[f.Name], want)
		}
		entries[place], compared, total = entries[place][1:], compared+1, total+calls[f.Name]
	}
	for place, rest := range entries {
		if len(rest) > 0 {
			t.Errorf("the function at %s has no probe", place)
		}
	}
	t.Logf("compared %d functions, with %d calls", compared, total)
}

// entryCounts returns, by file and line, how often each function's first block ran.
func entryCounts(t *testing.T, goroot, profile string) map[string][]int64 {
	profiles, err := cover.ParseProfiles(profile)
	check(t, err)
	counts := map[string][]int64{}
	for _, file := range profiles {
		path, fset := filepath.Join(goroot, "src", file.FileName), token.NewFileSet()
		text, err := os.ReadFile(path)
		check(t, err)
		tree, err := parser.ParseFile(fset, path, text, parser.SkipObjectResolution)
		check(t, err)
		for node := range ast.Preorder(tree) {
			var body *ast.BlockStmt
			switch node := node.(type) {
			case *ast.FuncDecl:
				if node.Name.Name != "_" {
					body = node.Body
				}
			case *ast.FuncLit:
				body = node.Body
			}
			if body == nil {
				continue
			}
			brace, place := fset.Position(body.Lbrace), fmt.Sprintf("%s:%d", path, fset.Position(node.Pos()).Line)
			if i := slices.IndexFunc(file.Blocks, func(b cover.ProfileBlock) bool {
				return b.StartLine > brace.Line || b.StartLine == brace.Line && b.StartCol >= brace.Column
			}); i >= 0 {
				counts[place] = append(counts[place], int64(file.Blocks[i].Count))
			}
		}
	}
	return counts
}
