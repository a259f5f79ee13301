package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite the expected output in scripts")

func TestMain(m *testing.M) {
	testscript.Main(withoutBudget{m}, map[string]func(){"instrument": main})
}

// withoutBudget runs the tests so that no selector means every function. default_budget.txtar tests the default.
type withoutBudget struct{ *testing.M }

func (m withoutBudget) Run() int {
	os.Setenv("INSTRUMENT_BUDGET", "off")
	return m.M.Run()
}

// TestScripts drives the real command. In a script $REPO is the checkout, and
// "status N COMMAND..." runs a command that must exit with that status.
func TestScripts(t *testing.T) {
	repo, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	// Scripts share the user's caches, or each would compile the standard library.
	shared := []string{"GOCACHE", "GOMODCACHE", "GOPROXY", "GOSUMDB", "GOFLAGS", "GOTOOLCHAIN"}
	out, err := exec.Command("go", append([]string{"env"}, shared...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	values := strings.Split(string(out), "\n")
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join(repo, "testdata", "scripts"),
		UpdateScripts:       *update,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			for i, name := range shared {
				env.Setenv(name, values[i])
			}
			env.Setenv("REPO", repo)
			env.Setenv("INSTRUMENT_BUDGET", "off")
			env.Setenv("HOME", filepath.Join(env.WorkDir, ".home"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status},
	})
}

func status(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: status N COMMAND...")
	}
	if err := ts.Exec(args[1], args[2:]...); fmt.Sprint(err) != "exit status "+args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}
