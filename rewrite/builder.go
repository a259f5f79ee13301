package rewrite

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/instrument/instrument/rewrite/internal/gotool"
	"github.com/instrument/instrument/rewrite/internal/shadow"
)

// buildDir is the part of a shadow folder that builds share.
const buildDir = "build"

// A Builder runs the go command on a shadow tree of its own. Close it when that is done.
type Builder struct {
	// Folder is the tool's folder for this module. The caller may keep files there, in a folder of its own.
	Folder string

	assembly *assembly
	overlay  string
	release  func() error
}

// CacheFolder returns the folder, private to the user, for what belongs to no one module.
func CacheFolder() string { return shadow.UserCache() }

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
	b := &Builder{Folder: folder}
	if b.assembly, err = p.assemble(filepath.Join(folder, buildDir), nil); err != nil {
		return nil, err
	}
	for key, data := range p.memo.used {
		b.assembly.tree.Remember(key, data)
	}
	if b.overlay, b.release, err = b.assembly.tree.Share(ctx); err != nil {
		return nil, err
	}
	return b, nil
}

func (p *Plan) claim(dir string) (folder string, err error) {
	if dir != "" {
		dir = p.program.tool.Abs(dir)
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
	var uncached []string
	if _, counted := program.flags.Lookup("count"); !counted && b.RunsTests() {
		uncached = []string{"-count=1"} // a cached result writes no log
	}
	if len(testArgs) > 0 {
		testArgs = append([]string{"-args"}, testArgs...)
	}
	return b.command(ctx, "test", uncached, slices.Concat(program.args.Program, testArgs))
}

// RunsTests reports whether Command runs tests, and does not only compile or list them.
func (b *Builder) RunsTests() bool {
	program := b.assembly.program
	_, lists := program.flags.Lookup("list")
	return program.config.Verb == Test && !program.flags.On("c") && !program.flags.On("n") && !lists
}

func (b *Builder) command(ctx context.Context, verb string, flags, last []string) *exec.Cmd {
	program := b.assembly.program
	given := program.args.Flags.Without("overlay")
	if program.config.Verb == Run {
		given = given.Without("exec", "o")
	}
	return b.assembly.tool().Command(ctx, slices.Concat(
		[]string{verb, "-overlay=" + b.overlay}, flags, given.Words(), b.assembly.fileList, program.args.Patterns, last)...)
}

// An Executable is a program that was built for Run. Close removes it.
type Executable struct {
	// Command is the program with the arguments that it was loaded with, after -exec if that was given.
	Command []string
	dir     string
}

// Close removes the executable.
func (e *Executable) Close() error { return os.RemoveAll(e.dir) }

// Executable builds the one main package. The go command's complaints go to stderr.
func (b *Builder) Executable(ctx context.Context, stderr io.Writer) (*Executable, error) {
	program := b.assembly.program
	roots := program.all.Roots()
	if len(roots) > 1 {
		return nil, fmt.Errorf("%s is %d packages; name the one to run", program.args.Patterns[0], len(roots))
	}
	if roots[0].Name != "main" {
		return nil, fmt.Errorf("package %s is not a main package", roots[0].ImportPath)
	}
	// Each command runs a name of its own for the file, which another may replace at any time.
	// The go command does not link again if it finds that up to date.
	kept := filepath.Join(b.assembly.tree.Dir, "program")
	executable := &Executable{dir: kept + "-" + rand.Text()[:8]}
	file := filepath.Join(executable.dir, b.executableName())
	if err := os.Mkdir(executable.dir, 0o777); err != nil {
		return nil, err
	}
	_ = os.Link(kept, file) // only time is lost
	build := b.command(ctx, "build", []string{"-o", file}, nil)
	build.Stdout, build.Stderr = stderr, stderr
	if err := build.Run(); err != nil {
		executable.Close()
		return nil, err
	}
	if os.Link(file, file+".kept") == nil {
		_ = os.Rename(file+".kept", kept)
	}
	executable.Command = slices.Concat(b.launcher(), []string{file}, program.args.Program)
	return executable, nil
}

// launcher returns what starts the program, as go run would choose it.
func (b *Builder) launcher() []string {
	program := b.assembly.program
	if command, ok := program.flags.Lookup("exec"); ok {
		return gotool.Fields(command)
	}
	if program.env.GOOS != runtime.GOOS || program.env.GOARCH != runtime.GOARCH {
		if path, err := exec.LookPath("go_" + program.env.GOOS + "_" + program.env.GOARCH + "_exec"); err == nil {
			return []string{path}
		}
	}
	return nil
}

var majorVersion = regexp.MustCompile(`/v([2-9]|[1-9]\d+)$`)

func (b *Builder) executableName() string {
	program := b.assembly.program
	name := path.Base(majorVersion.ReplaceAllString(program.all.Roots()[0].ImportPath, ""))
	if program.args.Files() {
		name = strings.TrimSuffix(filepath.Base(program.args.Patterns[0]), ".go")
	}
	if program.env.GOOS == "windows" {
		name += ".exe"
	}
	return name
}
