package rewrite

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"
)

// A generated tree replaces files of one toolchain, and the go command that builds from it
// may be another. This file makes such a build fail, with an error that says what to do.
// The checks are in a package of their own, which only programs and tests with probes import.
// So the compiled runtime stays the same as that of "instrument build".

var (
	versionConstant = regexp.MustCompile("(?m)^const version = (.+)$")
	minorVersion    = regexp.MustCompile(`go1\.(\d+)`)
	experimentFile  = regexp.MustCompile(`^exp_(\w+)_(on|off)\.go$`)
)

// putGuard writes the package that checks the toolchain in whose GOROOT it is mounted.
func (a *assembly) putGuard() {
	env := a.program.env
	source := generatedHeading + "package buildcfg\n\n"
	// In another GOROOT the exit hook's folder may hold no package, and that error would hide ours.
	if exitHook, ok := a.mounts[exitHookMount]; ok {
		source += fmt.Sprintf("import _ %q\n\n", exitHook.importPath)
	}
	source += "const Generated = true\n"
	// The toolchain's own file joins the package, so that the compiler sees an upgrade in place.
	bootstrap := filepath.Join(env.GOROOT, "src", "internal", "buildcfg", "zbootstrap.go")
	text, _ := os.ReadFile(bootstrap) // without it, only the start-up check notices a new patch release
	if version := versionConstant.FindSubmatch(text); version != nil {
		a.tree.Overlay[filepath.Join(a.mounts[guardMount].dir, "zbootstrap.go")] = bootstrap
		source += failsWith(fmt.Sprintf("the shadow tree was generated for %s, and the toolchain has changed; generate the tree again", env.GOVERSION),
			fmt.Sprintf("func _() { _ = map[bool]int{false: 0, version == %s: 1} }", strings.TrimSpace(string(version[1]))))
	}
	a.putMounted(guardMount, "guard.go", []byte(source))

	// A pattern that matches no file stops the go command before it compiles the runtime, whose errors would explain nothing.
	condition, subject := a.buildCondition()
	a.putMounted(guardMount, "mismatch.go", fmt.Appendf(nil, generatedHeading+"//go:build !(%s)\n\npackage buildcfg\n\nimport _ \"embed\"\n\n//go:embed %q\nvar advice string\n", condition,
		"instrument: the shadow tree was generated for "+subject+"; generate it again with the toolchain and settings of this build "))
}

// buildCondition returns the build constraint that the tree is good for, and the same in words.
func (a *assembly) buildCondition() (condition, subject string) {
	env := a.program.env
	terms, subject := []string{"gc"}, env.GOVERSION
	if release := minorVersion.FindStringSubmatch(env.GOVERSION); release != nil {
		minor, _ := strconv.Atoi(release[1]) // it is digits
		terms = append(terms, release[0], fmt.Sprint("!go1.", minor+1))
	}
	if a.noHooks != "" {
		return strings.Join(terms, " && "), subject
	}
	terms = append(terms, env.GOOS, env.GOARCH, "!purego")
	// Each of these systems also has the tag of the one that it derives from.
	if derived := map[string]string{"linux": "android", "darwin": "ios", "solaris": "illumos"}[env.GOOS]; derived != "" {
		terms = append(terms, "!"+derived)
	}
	if experiments := a.program.all["internal/goexperiment"]; experiments != nil {
		for _, name := range experiments.GoFiles {
			if found := experimentFile.FindStringSubmatch(name); found != nil {
				terms = append(terms, map[string]string{"off": "!"}[found[2]]+"goexperiment."+found[1])
			}
		}
	}
	return strings.Join(terms, " && "), fmt.Sprintf("%s on %s/%s, with hooks, GOEXPERIMENT=%s and no tag purego", subject, env.GOOS, env.GOARCH, env.GOEXPERIMENT)
}

// toolchainCheck returns code that compiles only where the guard is mounted. In another
// GOROOT the go command ignores all that the tree lays over this one.
func (a *assembly) toolchainCheck() string {
	env := a.program.env
	advice := fmt.Sprintf("the shadow tree was generated for %s in %s, and this build has another GOROOT; generate the tree again with this toolchain", env.GOVERSION, env.GOROOT)
	if tool := a.tool(); tool.Path != "" {
		advice = fmt.Sprintf("the shadow tree edits the downloaded toolchain %s, so build with %s in place of go; or generate the tree again, with -hooks=false if a plain go must build it",
			env.GOVERSION, shellquote.Join(append(tool.Env, tool.Path)...))
	}
	return failsWith(advice, "const _ = ·Toolchain.Generated")
}

// failsWith returns one line of code, for which the compiler gives advice where it would name the file.
func failsWith(advice, code string) string {
	return "\n//line instrument: " + strings.ReplaceAll(advice, "\n", " ") + " :1\n" + code + "\n"
}
