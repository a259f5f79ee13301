package rewrite

import (
	"fmt"
	"go/build"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/instrument/instrument/rewrite/internal/gotool"
	"github.com/instrument/instrument/rewrite/internal/shadow"
	"github.com/instrument/instrument/runtime"
)

// The packages that are mounted besides runtime.Names.
const (
	exitHookMount = "exithook"
	freshMount    = "fresh"
)

// A mount is a package that exists only in the overlay. Its folder must be real,
// since the assembler and vet run there.
type mount struct{ dir, importPath string }

// findToolchain decides how the standard library is reached. A downloaded toolchain
// lies in the module cache, where the go command refuses overlays, so it is used
// through a link. That takes settings, which a generated tree does without if it can.
func (a *assembly) findToolchain() {
	env := a.program.env
	needed := !a.generated() || a.home == nil || slices.ContainsFunc(a.program.all.Sorted(), func(pkg *gotool.Package) bool {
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
		tool.Env = []string{"GOROOT=" + a.goroot, "GOTOOLCHAIN=local"}
	}
	return tool
}

func (a *assembly) mountRecorder() error {
	names := runtime.Names()
	if a.generated() {
		names = append(names, freshMount)
	}
	for _, name := range names {
		if a.home != nil {
			rel := path.Join(shadow.Name, "runtime", name)
			a.mounts[name] = mount{filepath.Join(a.home.Dir, rel), path.Join(a.home.Path, rel)}
		} else if err := a.mountInToolchain(name); err != nil {
			return err
		}
	}
	if hook := runtime.ExitHook(a.program.env.GOROOT); hook != nil && a.goroot != "" {
		if err := a.mountInToolchain(exitHookMount); err != nil {
			return err
		}
		a.putMounted(exitHookMount, "exithook.go", hook)
	}
	return nil
}

func (a *assembly) putRecorder() {
	layout := a.layout()
	for _, name := range runtime.Names() {
		for file, text := range runtime.Files(name, layout, func(name string) string { return a.mounts[name].importPath }) {
			a.putMounted(name, file, text)
		}
	}
}

func (a *assembly) putMounted(name, file string, text []byte) {
	a.tree.Put(filepath.Join(a.mounts[name].dir, file), "_runtime/"+name, text)
}

// mountInToolchain uses a folder of the standard library that holds no package.
// The recorder is then compiled once for all modules, and is visible from any.
func (a *assembly) mountInToolchain(name string) error {
	folders := []string{"index", "debug", "container", "compress", "text", "database", "archive"}
	if name == exitHookMount {
		slices.Sort(folders) // an early path is initialised early
	}
	for _, folder := range folders {
		entries, err := os.ReadDir(filepath.Join(a.program.env.GOROOT, "src", folder))
		taken := a.program.all[folder] != nil || slices.ContainsFunc(entries, func(e os.DirEntry) bool { return !e.IsDir() })
		for _, other := range a.mounts {
			taken = taken || other.importPath == folder
		}
		if err == nil && !taken {
			a.mounts[name] = mount{filepath.Join(a.goroot, "src", folder), folder}
			return nil
		}
	}
	return fmt.Errorf("%s has no free folder to mount the recorder on", filepath.Join(a.program.env.GOROOT, "src"))
}

// layout returns runtime.Inspect's answer, which is kept for all modules.
func (a *assembly) layout() string {
	env := a.program.env
	toolchain := runtime.Toolchain{GOROOT: env.GOROOT, Version: env.GOVERSION, GOOS: env.GOOS, GOARCH: env.GOARCH}
	if env.GOEXPERIMENT != "" {
		toolchain.Tags = slices.Clone(build.Default.ToolTags)
	}
	for experiment := range strings.SplitSeq(env.GOEXPERIMENT, ",") {
		if name, off := strings.CutPrefix(experiment, "no"); off {
			toolchain.Tags = slices.DeleteFunc(toolchain.Tags, func(tag string) bool { return tag == "goexperiment."+name })
		} else if name != "" {
			toolchain.Tags = append(toolchain.Tags, "goexperiment."+name)
		}
	}
	file := filepath.Join(shadow.UserCache(), "layouts", a.memo.key("layout", fmt.Sprint(toolchain), nil))
	if kept, err := os.ReadFile(file); err == nil {
		return string(kept)
	}
	layout := runtime.Inspect(toolchain)
	_ = shadow.WriteFile(file, []byte(layout)) // only time is lost
	return layout
}
