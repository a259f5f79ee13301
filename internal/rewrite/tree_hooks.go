package rewrite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/instrument/instrument/internal/rewrite/gotool"
	"github.com/instrument/instrument/internal/rewrite/hooks"
	"github.com/instrument/instrument/internal/rewrite/scan"
	"github.com/instrument/instrument/internal/rewrite/shadow"
)

// Hooks says whether to put hooks in the Go runtime. They tell the log what each
// goroutine waits for and allocates. A toolchain that cannot take them builds without.
type Hooks int

// The choices.
const (
	NoHooks Hooks = iota
	// UsualHooks leaves them out where plugins are in play, since a host and its
	// plugins must have the same runtime.
	UsualHooks
	AlwaysHooks
)

// A hookedRuntime is the hooks, or why there are none.
type hookedRuntime struct {
	hooks.Overlay
	Refusal string
}

// addHooks lays the hooks over the runtime, or else sets a.noHooks.
func (a *assembly) addHooks(ctx context.Context) error {
	if a.program.config.Hooks == NoHooks {
		a.noHooks = "it was built with -hooks=false"
		if a.generated() {
			a.noHooks = "its tree was generated with -hooks=false"
		}
		return nil
	}
	if a.noHooks = a.whyNoHooks(); a.noHooks == "" {
		hooked, err := a.hookRuntime(ctx)
		if err != nil {
			return err
		}
		a.noHooks, a.hookEdits = hooked.Refusal, hooked.Edits
		// If the module has moved, or the runtime's other files no longer fit, the go command fails
		// before it reaches the guard. All that it then prints of ours is the path of one of these.
		const group = "_runtime/if-this-fails-generate-the-tree-again"
		for name, text := range hooked.Files {
			a.tree.Put(a.standardFile(name), group, text)
		}
	}
	if a.noHooks != "" {
		a.program.notify(Notice{Text: "building without hooks, so goroutines' states and allocations will be unknown: " + a.noHooks})
	}
	return nil
}

// standardFile returns where the go command sees a file of the standard library.
func (a *assembly) standardFile(name string) string {
	return filepath.Join(a.goroot, "src", filepath.FromSlash(name))
}

func (a *assembly) whyNoHooks() string {
	program := a.program
	release, _, _ := strings.Cut(program.env.GOVERSION, " ")
	mode, _ := program.flags.Lookup("buildmode")
	tags, _ := program.flags.Lookup("tags")
	switch arch := program.env.GOARCH; {
	case program.env.Before("go1.24"):
		return "hooks need go1.24 or later, and this is " + release
	case arch != "amd64" && arch != "arm64":
		return "hooks need amd64 or arm64, and this is " + arch
	case slices.Contains(strings.FieldsFunc(tags, func(r rune) bool { return r == ',' || r == ' ' }), "purego"):
		return "hooks need assembly, which the tag purego rules out"
	case mode == "shared" || program.flags.On("linkshared"):
		return "the runtime is in a shared library"
	case program.config.Hooks != AlwaysHooks && (mode == "plugin" || program.all["plugin"] != nil):
		return "a host and its plugins must have the same runtime (build them all with -hooks to have them)"
	}
	return ""
}

// hookRuntime edits the runtime and tries the result. The user's cache keeps the outcome for all modules.
func (a *assembly) hookRuntime(ctx context.Context) (hooked hookedRuntime, err error) {
	program := a.program
	var sources []scan.Source
	texts := map[string][]byte{}
	for _, name := range hooks.Edited() {
		path := filepath.Join(program.env.GOROOT, "src", filepath.FromSlash(name))
		if texts[name], err = program.overlay.ReadFile(path); err != nil {
			return hookedRuntime{Refusal: fmt.Sprintf("%s has no %s", program.env.GOVERSION, name)}, nil
		}
		sources = append(sources, scan.Source{Path: path, Text: texts[name]})
	}
	flags := program.flags.ForCompiling()
	key := a.memo.key("hooks", fmt.Sprint(program.env.GOOS, program.env.GOARCH, program.env.GOEXPERIMENT, flags.Words()), sources...)
	return cached("hooks", key, key, func() (hookedRuntime, error) {
		overlay, err := hooks.For(texts)
		if err != nil {
			return hookedRuntime{Refusal: fmt.Sprintf("the runtime of %s is not as expected: %v", program.env.GOVERSION, err)}, nil
		}
		err = a.tryRuntime(ctx, overlay.Files, flags)
		if complaint, ok := errors.AsType[*gotool.Error](err); ok && ctx.Err() == nil {
			// The cause may be a passing one, such as a full disk.
			return hookedRuntime{Refusal: fmt.Sprintf("the runtime of %s does not build with them: %s", program.env.GOVERSION, firstComplaint(complaint))}, errPassing
		}
		return hookedRuntime{Overlay: overlay}, err
	})
}

// tryRuntime links a program that only imports what has hooks. The real build then finds that in the go command's cache.
func (a *assembly) tryRuntime(ctx context.Context, files map[string][]byte, flags gotool.Flags) error {
	slow := time.AfterFunc(2*time.Second, func() {
		a.program.notify(Notice{Text: "compiling the Go runtime with hooks, and then what depends on it; later builds reuse that", Progress: true})
	})
	defer slow.Stop()
	dir, err := os.MkdirTemp("", "instrument-hooks")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	trial, empty := shadow.NewTree(dir, nil, nil), filepath.Join(dir, "empty.go")
	if goroot := a.program.env.GOROOT; a.goroot != goroot {
		trial.LastingLink(goroot)
	}
	trial.Put(empty, "", []byte("package main\n\nimport _ \"os\"\n\nfunc main() {}\n"))
	for name, text := range files {
		trial.Put(a.standardFile(name), "", text)
	}
	if err := trial.Replace(ctx); err != nil {
		return err
	}
	return a.tool().Link(ctx, flags, trial.OverlayPath(), empty)
}

// firstComplaint passes over the heading that names the package.
func firstComplaint(complaint *gotool.Error) string {
	for line := range strings.Lines(complaint.Error()) {
		if !strings.HasPrefix(line, "#") {
			return strings.TrimSpace(line)
		}
	}
	return complaint.Error()
}

// A Notice is a line for the user about a build.
type Notice struct {
	Text     string
	Progress bool // it only explains a delay
}

func (p *Program) notify(notice Notice) {
	if p.config.Notify != nil {
		p.config.Notify(notice)
	}
}
