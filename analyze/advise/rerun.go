package advise

import (
	"path"
	"slices"
	"strings"

	"github.com/instrument/instrument/analyze/internal/names"
)

// program returns the dataset's command line, less the folder of the executable,
// which differs from build to build.
func (d *dataset) program() []string {
	args := slices.Clone(d.process.Args)
	if len(args) > 0 {
		args[0] = strings.TrimSuffix(path.Base(strings.ReplaceAll(args[0], `\`, "/")), ".exe")
	}
	// The go command adds these to a test's arguments itself.
	return slices.DeleteFunc(args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return name == "-test.paniconexit0" || name == "-test.testlogfile" || name == "-test.count" || arg == "-test.timeout=10m0s"
	})
}

// rerun returns the command that records the dataset's program again, with more flags.
func (d *dataset) rerun(flags []string) string {
	program := d.program()
	if len(program) == 0 {
		program = []string{""}
	}
	line := []string{"instrument", "run", d.mainPackage()}
	if name, isTest := strings.CutSuffix(program[0], ".test"); isTest {
		line = []string{"instrument", "test", d.testedPackage(name)}
	}
	for _, selector := range d.process.Selectors {
		line = append(line, "-select", selector)
	}
	if d.hasBuiltInSystem() && !slices.Contains(flags, "-system") {
		line = append(line, "-system")
	}
	line = append(line, flags...)
	if len(program) > 1 {
		line = slices.Concat(line, []string{"--"}, program[1:])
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

func shellLine(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = names.ShellWord(word)
	}
	return strings.Join(quoted, " ")
}
