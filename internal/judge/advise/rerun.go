package advise

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/names"
	"github.com/instrument/instrument/internal/lists"
)

// program returns the dataset's command line, less the folder of the executable,
// which differs from build to build. It is whole, to tell programs apart; rules see only process.Args.
func (d *dataset) program() []string {
	args := slices.Clone(d.log.Process().Args)
	if len(args) > 0 {
		args[0] = d.log.Process().Program()
	}
	// The go command adds these to a test's arguments itself.
	return slices.DeleteFunc(args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return name == "-test.paniconexit0" || name == "-test.testlogfile" || name == "-test.count" || arg == "-test.timeout=10m0s"
	})
}

// A Launch is the parts of the command that records a log's program again.
type Launch struct {
	Verb      string   // run or test
	Dir       string   // the value of -C, from which the paths below then lead
	Build     []string // packages, and any other flags of the build
	Selectors []string
	System    bool
	Log       string   // the value of -log
	Args      []string // the program's own
}

// hideArguments puts a placeholder where words were typed that may hold a password. Those are the
// program's arguments and most flags of the build, among which "go test" takes the tests' own.
// If the build did not start with a package, packages stands in.
func (l *Launch) hideArguments(packages []string) {
	if len(l.Args) > 0 {
		l.Args = []string{"ARGS..."}
	}
	isPlain := func(word string) bool { return word == "-race" || strings.HasPrefix(word, "-hooks=") }
	words := slices.DeleteFunc(slices.Clone(l.Build), isPlain)
	for i, word := range words {
		// As with "go run", what follows the package or its files is the program's.
		isArgument := l.Verb == "run" && i > 0 && (!strings.HasSuffix(words[0], ".go") || !strings.HasSuffix(word, ".go"))
		if isArgument || strings.HasPrefix(word, "-") {
			if i > 0 {
				packages = words[:i]
			}
			plain := slices.DeleteFunc(slices.Clone(l.Build), func(word string) bool { return !isPlain(word) })
			l.Build = slices.Concat(packages, plain, []string{"FLAGS..."})
			return
		}
	}
}

// selectorFiles returns the selectors' paths from the working directory.
func (l *Launch) selectorFiles() []string {
	paths := slices.Clone(l.Selectors)
	for i, name := range paths {
		if l.Dir != "" && !filepath.IsAbs(name) {
			paths[i] = filepath.Join(l.Dir, name)
		}
	}
	return paths
}

// guessLaunch goes by the log alone, whose selectors are named from the module's root.
func (d *dataset) guessLaunch() Launch {
	l := Launch{Verb: "run", Build: []string{d.mainPackage()}, Selectors: slices.Clone(d.process.Selectors), System: d.hasBuiltInSystem()}
	if program := d.program(); len(program) > 0 {
		l.Args = program[1:]
		if name, isTest := strings.CutSuffix(program[0], ".test"); isTest {
			l.Verb, l.Build = "test", []string{d.testedPackage(name)}
		}
	}
	return l
}

// rerun returns the command that records the dataset's program again, with more flags.
func (d *dataset) rerun(flags []string) string {
	l := &d.launch
	line := slices.Concat([]string{"instrument", l.Verb}, l.Build)
	add := func(wanted bool, flag string, value ...string) {
		given := slices.ContainsFunc(flags, func(word string) bool { return word == flag || strings.HasPrefix(word, flag+"=") })
		if wanted && !given {
			line = append(append(line, flag), value...)
		}
	}
	add(l.Dir != "", "-C", l.Dir)
	for _, selector := range l.Selectors {
		line = append(line, "-select", selector)
	}
	add(l.System, "-system")
	add(d.process.Mode == "time", "-mode", "time") // a full trace of it may be far too large
	add(d.process.Budget > 0, "-budget", fmt.Sprintf("%.6g%%", 100*d.process.Budget))
	add(l.Log != "", "-log", l.Log)
	line = append(line, flags...)
	if len(l.Args) > 0 {
		line = slices.Concat(line, []string{"--"}, l.Args)
	}
	return shellLine(line)
}

func (d *dataset) mainPackage() string {
	for _, f := range d.report.Functions {
		if f.Package == "main" && f.File != "" && path.Dir(f.File) != "command-line-arguments" {
			return path.Dir(f.File)
		}
	}
	return "."
}

func (d *dataset) testedPackage(name string) string {
	for _, f := range d.report.Functions {
		if folder := path.Dir(f.File); path.Base(folder) == name && !f.System {
			return folder
		}
	}
	return "./..."
}

// hasBuiltInSystem tells -system from the selector option of that name, as far as a log can.
func (d *dataset) hasBuiltInSystem() bool {
	byOption := false
	for _, f := range d.report.Functions {
		root, _, _ := strings.Cut(f.Package, "/")
		if f.System && slices.Contains([]string{"os", "net", "time", "sync", "database", "syscall", "crypto", "path"}, root) {
			return true
		}
		byOption = byOption || f.System
	}
	return d.process.System && !byOption
}

func shellLine(words []string) string { return strings.Join(lists.Map(words, names.ShellWord), " ") }
