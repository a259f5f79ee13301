package rewrite

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/instrument/instrument/internal/rewrite/gotool"
	"github.com/instrument/instrument/internal/rewrite/shadow"
)

// buildDir is the part of a shadow folder that builds share.
const buildDir = "build"

// A Builder runs the go command on a shadow tree of its own. Close it when that is done.
type Builder struct {
	folder   string
	assembly *assembly
	overlay  string
	release  func() error
}

// folders returns where the tool may keep its files for the program, best first.
func (p *Program) folders() []string {
	elsewhere := filepath.Join(shadow.UserCache(), "trees", filepath.Base(p.Root())+"-"+shadow.Hash([]byte(p.Root())))
	if root := p.env.Root(); root == "" || gotool.Within(p.env.GOROOT, root) || gotool.Within(p.env.GOMODCACHE, root) {
		return []string{elsewhere}
	}
	return []string{filepath.Join(p.Root(), shadow.Name), elsewhere}
}

func (p *Program) buildFolders() []string {
	folders := p.folders()
	for i := range folders {
		folders[i] = filepath.Join(folders[i], buildDir)
	}
	return folders
}

// Open brings the tree for builds up to date. It lies in dir, or if that is
// empty in the module, or if that cannot be written to in the user's cache.
func (p *Plan) Open(ctx context.Context, dir string) (*Builder, error) {
	if p.program.config.Verb == Generate {
		return nil, errors.New("the program was loaded for Generate")
	}
	if err := p.CheckSelected(); err != nil {
		return nil, err
	}
	folder, err := p.claim(dir)
	if err != nil {
		return nil, err
	}
	b := &Builder{folder: folder}
	if b.assembly, err = p.assemble(ctx, filepath.Join(folder, buildDir), nil); err != nil {
		return nil, err
	}
	for key, data := range p.memo.used.Range {
		b.assembly.tree.Remember(key.(string), data.([]byte))
	}
	if b.overlay, b.release, err = b.assembly.tree.Share(ctx); err != nil {
		return nil, err
	}
	return b, nil
}

func (p *Plan) claim(dir string) (folder string, err error) {
	if dir != "" {
		dir = gotool.Tool{Dir: p.program.workDir}.Abs(dir)
		return dir, shadow.Claim(dir)
	}
	for _, folder = range slices.DeleteFunc(p.program.folders(), p.embeds.match) {
		if err = shadow.Claim(folder); err == nil || errors.Is(err, shadow.ErrForeign) {
			break
		}
	}
	return folder, err
}

// Close lets the tree go, and removes the files that it no longer needs.
func (b *Builder) Close() error {
	release := b.release
	b.release = func() error { return nil }
	return release()
}

// Scratch makes a folder beside the tree, for files of some kind such as "logs".
// Once it is released it stays until the next one of its kind is made.
func (b *Builder) Scratch(kind string) (dir string, release func(), err error) {
	return shadow.Scratch(filepath.Join(b.folder, kind))
}

// Command returns go build or go test, as the program was loaded. A test gets testArgs.
func (b *Builder) Command(ctx context.Context, testArgs []string) *exec.Cmd {
	program := b.assembly.program
	if program.config.Verb != Test {
		var output []string
		// The first file names the program, and that is now an added one.
		if _, named := program.flags.Lookup("o"); !named && program.args.Files() && program.all.Roots()[0].Name == "main" {
			output = []string{"-o", b.executableName()}
		}
		return b.command(ctx, "build", output, nil)
	}
	var added []string
	if _, counted := program.flags.Lookup("count"); !counted && b.RunsTests() {
		added = []string{"-count=1"} // a cached result writes no log
	}
	if !program.canVet() {
		added = append(added, "-vet=off")
	}
	if testArgs = slices.Concat(program.args.Literal, testArgs); len(testArgs) > 0 {
		testArgs = append([]string{"-args"}, testArgs...)
	}
	return b.command(ctx, "test", added, slices.Concat(program.args.Program, testArgs))
}

// RunsTests reports whether Command runs tests, and does not only compile or list them.
func (b *Builder) RunsTests() bool {
	program := b.assembly.program
	_, lists := program.flags.Lookup("list")
	return program.config.Verb == Test && !program.flags.On("c") && !program.flags.On("n") && !lists
}

// Folders returns those of the packages that the arguments name, by import path.
func (b *Builder) Folders() map[string]string {
	folders := map[string]string{}
	for _, pkg := range b.assembly.program.all.Roots() {
		folders[pkg.ImportPath] = pkg.Dir
	}
	return folders
}

func (b *Builder) command(ctx context.Context, verb string, flags, last []string) *exec.Cmd {
	program := b.assembly.program
	given := program.args.Flags.Without("overlay")
	if program.config.Verb == Run {
		given = given.Without("exec")
	}
	return b.assembly.tool().Command(ctx, slices.Concat(
		[]string{verb, "-overlay=" + b.overlay}, flags, given.Words(), b.assembly.fileList, program.args.Patterns, last)...)
}
