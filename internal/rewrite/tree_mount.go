package rewrite

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/instrument/instrument/internal/record"
	"github.com/instrument/instrument/internal/rewrite/gotool"
	"github.com/instrument/instrument/internal/rewrite/shadow"
)

// The packages that are mounted besides record.Names.
const (
	exitHookMount = "exithook"
	// The rest are in generated trees alone.
	guardMount     = "guard"
	freshMount     = "fresh"
	originalsMount = "originals"
)

// recorderFilePrefix tells the recorder's frames, in a stack trace or a sample, from
// those of the package whose place it has taken.
const recorderFilePrefix = "instrument-probe-"

// A mount is a package that exists only in the overlay. Its folder must be real,
// since the assembler and vet run there.
type mount struct{ dir, importPath string }

// findToolchain decides how the standard library is reached. A downloaded toolchain
// lies in the module cache, where the go command refuses overlays, so it is used
// through a link. That takes settings, which a generated tree does without if it can.
func (a *assembly) findToolchain() {
	env := a.program.env
	needed := !a.generated() || a.home == nil || a.program.config.Hooks != NoHooks && a.whyNoHooks() == "" || slices.ContainsFunc(a.program.all.Sorted(), func(pkg *gotool.Package) bool {
		return pkg.Standard && a.packages[pkg.ImportPath].own.counts.Selected > 0
	})
	switch {
	case !gotool.Within(env.GOMODCACHE, env.GOROOT):
		a.goroot = env.GOROOT
	case needed:
		a.goroot = a.tree.LastingLink(env.GOROOT)
	}
}

// tool returns the go command that builds from the tree.
func (a *assembly) tool() gotool.Tool {
	tool := a.program.tool
	if a.goroot != "" && a.goroot != a.program.env.GOROOT {
		tool.Path = filepath.Join(a.program.env.GOROOT, "bin", "go")
		tool.Env = append(slices.Clone(tool.Env), "GOROOT="+a.goroot, "GOTOOLCHAIN=local")
	}
	return tool
}

func (a *assembly) mountRecorder() error {
	if hook := record.ExitHook(a.program.env.GOROOT); hook != nil && a.goroot != "" {
		if err := a.mountInToolchain(exitHookMount); err != nil {
			return err
		}
		a.putMounted(exitHookMount, "exithook.go", hook)
	}
	if a.generated() && a.goroot != "" {
		if err := a.mountInToolchain(guardMount); err != nil {
			return err
		}
		a.putGuard()
	}
	names := record.Names()
	if a.generated() {
		names = append(names, freshMount, originalsMount)
	}
	for _, name := range names {
		if a.home != nil {
			rel := path.Join(shadow.Name, "runtime", name)
			a.mounts[name] = mount{filepath.Join(a.home.Dir, rel), path.Join(a.home.Path, rel)}
		} else if err := a.mountInToolchain(name); err != nil {
			return err
		}
	}
	return nil
}

func (a *assembly) putRecorder(ctx context.Context) error {
	layout, err := a.layout(ctx)
	if err != nil {
		return err
	}
	for _, name := range record.Names() {
		for file, text := range record.Files(name, layout, func(name string) string { return a.mounts[name].importPath }) {
			a.putMounted(name, recorderFilePrefix+file, text)
		}
	}
	return nil
}

func (a *assembly) putMounted(name, file string, text []byte) {
	a.tree.Put(filepath.Join(a.mounts[name].dir, file), "_runtime/"+name, text)
}

// spareFolders are standard packages that few programs import. Early ones are tried
// first, and the last ones are left out even of "std" unless a build tag asks for them.
var spareFolders = []string{
	"debug/plan9obj", "net/rpc/jsonrpc", "net/http/fcgi", "encoding/ascii85", "index/suffixarray",
	"debug/gosym", "container/ring", "compress/lzw", "hash/crc64", "text/scanner", "net/smtp",
	"arena", "syscall/js", "crypto/boring", "crypto/tls/fipsonly", "go/doc/testdata", "go/build/testdata/doc",
}

// mountInToolchain takes the place of a standard package that the build does not use.
// The recorder is then compiled once for all modules, and is visible from any.
//
// A folder with no Go file of its own will not do: from Go 1.23 to 1.26.4 the go
// command may ignore the overlay when it asks whether a package is standard.
func (a *assembly) mountInToolchain(name string) error {
	folders := spareFolders
	if name == exitHookMount {
		folders = slices.Sorted(slices.Values(folders)) // an early path is initialised early
	}
	for _, folder := range folders {
		taken := a.program.all[folder] != nil
		for _, other := range a.mounts {
			taken = taken || other.importPath == folder
		}
		entries, _ := os.ReadDir(filepath.Join(a.program.env.GOROOT, "src", folder)) // a missing one is passed over
		if taken || !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return filepath.Ext(e.Name()) == ".go" }) {
			continue
		}
		dir := filepath.Join(a.goroot, "src", folder)
		for _, entry := range entries {
			if !entry.IsDir() {
				a.tree.Hide(filepath.Join(dir, entry.Name()))
			}
		}
		a.mounts[name] = mount{dir, folder}
		return nil
	}
	return fmt.Errorf("the recorder takes the place of standard packages that the build does not use, and %s has too few",
		filepath.Join(a.program.env.GOROOT, "src"))
}

// layout returns the source that tells the recorder where the Go runtime keeps what it reads.
// The user's cache keeps it for all modules.
func (a *assembly) layout(ctx context.Context) (string, error) {
	env := a.program.env
	key := a.memo.key("layout", fmt.Sprint(env.GOROOT, env.GOVERSION, env.GOOS, env.GOARCH, env.GOEXPERIMENT))
	return cached("layouts", key, key, func() (string, error) {
		tags, err := a.program.tool.ToolTags(ctx)
		if err != nil {
			return "", err
		}
		return record.Inspect(record.Toolchain{GOROOT: env.GOROOT, GOOS: env.GOOS, GOARCH: env.GOARCH, Tags: tags}), nil
	})
}
