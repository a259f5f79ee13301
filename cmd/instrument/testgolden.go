package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/cmd/instrument/internal/reading"
	"github.com/instrument/instrument/cmd/instrument/internal/session"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/judge/testcalls"
	"github.com/instrument/instrument/internal/render/text"
	"github.com/instrument/instrument/internal/table"
)

// testGoldens is what "test -golden" does once the tests have passed.
type testGoldens struct {
	call    *cli.Call // set once the tests have passed
	dir     string    // from each package's folder
	update  bool
	folders map[string]string // of the packages, by import path

	matched, written, removed, skipped, findings int
	varied                                       bool // which -update cannot mend
}

func defineGoldenFlags(flags *flag.FlagSet) *testGoldens {
	g := &testGoldens{}
	flags.Func("golden", "compare each test's calls with its golden in this `folder`; with -update, rewrite the goldens", setName(&g.dir, "folder"))
	return g
}

// takeFlags claims -update only beside -golden, since many tests have a flag of that name.
func (g *testGoldens) takeFlags(call *cli.Call, recording *session.Flags) (err error) {
	if g.dir == "" {
		return nil
	}
	for i := 0; i < len(call.Args) && call.Args[i] != "-args" && call.Args[i] != "--args"; i++ {
		if name, value, given := strings.Cut(call.Args[i], "="); name == "-update" || name == "--update" {
			if g.update = true; given {
				if g.update, err = strconv.ParseBool(value); err != nil {
					return cli.Usagef("-update %q: want true or false", value)
				}
			}
			call.Args = slices.Delete(call.Args, i, i+1)
			i--
		}
	}
	return recording.NeedTrace("-golden")
}

// attach has the session check the goldens, if that was asked for.
func (g *testGoldens) attach(s *session.Session) error {
	if g.dir == "" {
		return nil
	}
	if !s.Builder.RunsTests() {
		return cli.Usagef("-golden needs the tests to run, so it cannot be used with -c, -n or -list")
	}
	g.folders = s.Builder.Folders()
	s.Judge = func(ctx context.Context, logs []string) error {
		g.call = s.Call
		return g.check(ctx, logs)
	}
	return g.checkApart()
}

// goldenName matches the files that may be ours. The folder may hold others.
var goldenName = regexp.MustCompile(`^((?:Test|Fuzz)[\pL\pN_]*)\.golden$`)

func (g *testGoldens) dirOf(importPath string) string {
	if filepath.IsAbs(g.dir) {
		return g.dir
	}
	return filepath.Join(g.folders[importPath], g.dir)
}

// checkApart refuses a folder that several packages would share, since each would take the others' tests for gone.
func (g *testGoldens) checkApart() error {
	users := map[string]string{}
	for _, pkg := range slices.Sorted(maps.Keys(g.folders)) {
		if len(testFiles(g.folders[pkg])) == 0 && (filepath.IsAbs(g.dir) || !filepath.IsLocal(g.dir)) {
			delete(g.folders, pkg)
			continue
		}
		if other := users[g.dirOf(pkg)]; other != "" {
			return cli.Usagef("-golden %s is one folder for both %s and %s; name one inside each package, such as testdata/calls", g.dir, other, pkg)
		}
		users[g.dirOf(pkg)] = pkg
	}
	return nil
}

func (g *testGoldens) check(ctx context.Context, paths []string) error {
	byPackage := map[string]map[string][]*testcalls.Test{}
	for pkg := range g.folders {
		byPackage[pkg] = map[string][]*testcalls.Test{}
	}
	tests, err := g.readTests(ctx, paths)
	if err != nil {
		return err
	}
	for _, test := range tests {
		if byName := byPackage[test.Package]; byName != nil {
			byName[test.Name] = append(byName[test.Name], test)
		}
	}
	for _, pkg := range slices.Sorted(maps.Keys(byPackage)) {
		for _, name := range slices.Sorted(maps.Keys(byPackage[pkg])) {
			if err := g.checkTest(cli.Relative(filepath.Join(g.dirOf(pkg), name+".golden")), byPackage[pkg][name]); err != nil {
				return err
			}
		}
		if err := g.checkGone(pkg, byPackage[pkg]); err != nil {
			return err
		}
	}
	return g.conclude()
}

func (g *testGoldens) readTests(ctx context.Context, paths []string) ([]*testcalls.Test, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	logs, err := reading.Open(g.call, paths...)
	if err != nil {
		return nil, err
	}
	defer logs.Close()
	analysis, err := logs.Analyze(views.Options{})
	if err == nil {
		err = checkUnrestrained(analysis)
	}
	if err != nil {
		return nil, err
	}
	tests, err := testcalls.Read(ctx, logs.Set, logs.Progress.Show)
	return tests, reading.Explain(err)
}

// checkTest checks one test against its golden. With -count or -runs, the test has several repeats.
func (g *testGoldens) checkTest(path string, repeats []*testcalls.Test) error {
	stored, err := readGolden(path, repeats[0].Golden(""))
	exists := err == nil
	if !exists && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	name, plain := repeats[0].Name, undoEditing(stored)
	report := repeats[0].Golden(plain)
	for _, repeat := range repeats[1:] {
		if other := repeat.Golden(plain); other != report {
			g.varied = true
			g.find("%s: %s made different calls from one run to the next, so no golden can hold them; leave the functions that vary out of the selector", path, name)
			return printDiff(g.call, "one run", "another run", report, other)
		}
	}
	switch {
	case !exists && report == "":
	case exists && holds(stored, report) && repeats[0].Golden("") == "", repeats[0].Skipped() && report == "":
		g.skipped++
	case exists && holds(stored, report):
		g.matched++
	case report == "":
		return g.discard(path, stored, name+" no longer calls a selected function")
	case g.update:
		g.written++
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		return updateGolden(g.call, path, report, nil)
	case !exists:
		g.find("%s: there is no such golden, though %s calls selected functions", path, name)
	default:
		g.find("%s: the calls of %s differ from the golden", path, name)
		return printMismatch(g.call, path, stored, report)
	}
	return nil
}

// checkGone goes by the source, since flags and build tags may keep a test from running.
func (g *testGoldens) checkGone(pkg string, ran map[string][]*testcalls.Test) error {
	entries, err := os.ReadDir(g.dirOf(pkg))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	declared := declaredFunctions(g.folders[pkg])
	for _, entry := range entries {
		match := goldenName.FindStringSubmatch(entry.Name())
		switch {
		case match == nil || entry.IsDir() || ran[match[1]] != nil:
		case declared[match[1]]:
			g.skipped++
		default:
			path := cli.Relative(filepath.Join(g.dirOf(pkg), entry.Name()))
			stored, err := readGolden(path, "")
			if err == nil {
				err = g.discard(path, stored, "its test is gone: "+pkg+" has no "+match[1])
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// discard reports a golden that has no use, or with -update removes it.
func (g *testGoldens) discard(path, stored, why string) error {
	switch {
	case !g.update:
		g.find("%s: %s", path, why)
	case !testcalls.IsGolden(stored):
		g.call.Warnf("%s", text.Escape(path+": kept, since -update did not write it, though "+why))
	default:
		g.removed++
		g.call.Warnf("%s", text.Escape(path+": removed, since "+why))
		return os.Remove(path)
	}
	return nil
}

func (g *testGoldens) find(format string, args ...any) {
	g.findings++
	g.call.Warnf("%s", text.Escape(fmt.Sprintf(format, args...)))
}

func (g *testGoldens) conclude() error {
	if g.matched+g.written+g.removed+g.findings == 0 {
		return errors.New("no test that ran called a selected function, so -golden checked nothing")
	}
	counts := []string{fmt.Sprint(g.matched, " matched")}
	for _, count := range []struct {
		n    int
		what string
	}{{g.written, "written"}, {g.removed, "removed"}, {g.skipped, "not checked, for tests that did not run"}} {
		if count.n > 0 {
			counts = append(counts, fmt.Sprint(count.n, " ", count.what))
		}
	}
	g.call.Warnf("goldens: %s", strings.Join(counts, ", "))
	switch {
	case g.findings == 0:
		return nil
	case g.varied:
		return &cli.Exit{Status: cli.Finding, Err: fmt.Errorf("%s failed", table.Plural(g.findings, "golden"))}
	}
	return &cli.Exit{Status: cli.Finding, Err: fmt.Errorf("%s failed; if that is intended, add -update", table.Plural(g.findings, "golden"))}
}

func testFiles(folder string) (paths []string) {
	entries, _ := os.ReadDir(folder) // the go command has just read it
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, "_test.go") && !strings.HasPrefix(name, "_") && !strings.HasPrefix(name, ".") {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths
}

// declaredFunctions returns those of a folder's test files, whatever their build constraints.
func declaredFunctions(folder string) map[string]bool {
	declared := map[string]bool{}
	for _, path := range testFiles(folder) {
		file, _ := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution) // it keeps what it could parse
		if file == nil {
			continue
		}
		for _, decl := range file.Decls {
			if f, ok := decl.(*ast.FuncDecl); ok && f.Recv == nil {
				declared[f.Name.Name] = true
			}
		}
	}
	return declared
}
