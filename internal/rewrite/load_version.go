package rewrite

import (
	"context"
	"errors"
	"go/build"
	"os"
	"path/filepath"
	"strings"

	"github.com/instrument/instrument/internal/rewrite/shadow"
)

// namesVersion reports whether the program is run as PACKAGE@VERSION, by the go command's own test.
func (p *Program) namesVersion() bool {
	if p.config.Verb != Run || len(p.args.Patterns) == 0 || p.args.Files() {
		return false
	}
	pattern := p.args.Patterns[0]
	return strings.Contains(pattern, "@") && !build.IsLocalImport(pattern) && !filepath.IsAbs(pattern)
}

// requireVersion moves the build to a module, in the user's cache, that requires
// just that version. Only go run and go install understand the spelling, and like
// them this ignores the module of the working directory.
func (p *Program) requireVersion(ctx context.Context) error {
	if _, ok := p.args.Flags.Lookup("modfile"); ok {
		return errors.New("-modfile cannot be used with PACKAGE@VERSION, which ignores the current module")
	}
	for i, flag := range p.args.Flags {
		if flag.Value != "" && (flag.Name == "overlay" || flag.Name == "pgo" && flag.Value != "auto" && flag.Value != "off") {
			p.args.Flags[i].Value = p.tool.Abs(flag.Value)
		}
	}
	// The version may be a query such as "latest", so it is resolved afresh.
	trial, err := os.MkdirTemp(shadow.UserCache(), "version-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(trial)
	p.tool.Dir, p.tool.Flags, p.tool.Env = trial, p.args.Flags, []string{"GOWORK=off"}
	// The go command raises this go line to the package's own, which then decides the GODEBUG defaults.
	if err := os.WriteFile(filepath.Join(trial, "go.mod"), []byte("module instrument.invalid/run\n\ngo 1.17\n"), 0o666); err != nil {
		return err
	}
	if err := p.tool.Get(ctx, p.args.Patterns[0]); err != nil {
		return err
	}
	manifest, err := os.ReadFile(filepath.Join(trial, "go.mod"))
	if err != nil {
		return err
	}
	sums, err := os.ReadFile(filepath.Join(trial, "go.sum"))
	if err != nil {
		return err
	}
	p.args.Patterns[0], _, _ = strings.Cut(p.args.Patterns[0], "@")
	p.tool.Dir = filepath.Join(shadow.UserCache(), "versions", shadow.Hash(manifest, sums))
	return errors.Join(shadow.WriteFile(filepath.Join(p.tool.Dir, "go.sum"), sums), shadow.WriteFile(filepath.Join(p.tool.Dir, "go.mod"), manifest))
}
