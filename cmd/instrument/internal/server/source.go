package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"strings"

	"golang.org/x/mod/module"

	"github.com/instrument/instrument/internal/sourcesums"
)

const maxSource = 16 << 20 // bytes

// Source reads the file that a log names by its package's import path and its own name. The
// go command finds the package from the folder dir, and fetches nothing. Since anyone
// may have written the log, the file must be Go source, and inside that package's folder.
func Source(ctx context.Context, dir, file string) (sourcesums.File, error) {
	pkg, name := path.Split(file)
	pkg = strings.TrimSuffix(pkg, "/")
	if path.Ext(name) != ".go" || module.CheckImportPath(pkg) != nil {
		return sourcesums.File{}, errors.New("that is not a Go file of a package")
	}
	folder, found, err := findPackage(ctx, dir, pkg)
	if err == nil {
		found.Text, err = readInside(folder, name)
	}
	return found, err
}

func readInside(folder, name string) ([]byte, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if info, err := root.Lstat(name); err != nil {
		return nil, fmt.Errorf("%s has no such file", folder)
	} else if !info.Mode().IsRegular() || info.Size() > maxSource {
		return nil, fmt.Errorf("it is not a plain file of at most %d MB", maxSource>>20)
	}
	opened, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	return io.ReadAll(io.LimitReader(opened, maxSource))
}

// listing gives a package's path, its folder, and its module's path and version, a line each.
const listing = `{{.ImportPath}}
{{.Dir}}
{{if .Standard}}` + sourcesums.Standard + `{{else}}{{with .Module}}{{.Path}}{{end}}{{end}}
{{with .Module}}{{with .Replace}}{{.Version}}{{else}}{{.Version}}{{end}}{{end}}
`

// findPackage returns a package's folder, and a file with its module and no text.
func findPackage(ctx context.Context, dir, pkg string) (folder string, file sourcesums.File, err error) {
	if pkg == "command-line-arguments" { // as after "go run main.go"
		return cmp.Or(dir, "."), file, nil
	}
	ask := func(args ...string) []string {
		command := exec.CommandContext(ctx, "go", args...)
		command.Dir = dir
		// Without GONOPROXY=none, the modules of GOPRIVATE would still be fetched from their
		// own hosts. The user's GOFLAGS might let the go command change go.mod.
		command.Env = append(command.Environ(), "GOPROXY=off", "GONOPROXY=none", "GOFLAGS=-buildvcs=false")
		out, _ := command.Output()
		return strings.Split(string(out), "\n")
	}
	for _, candidate := range []string{pkg, strings.TrimSuffix(pkg, "_test")} {
		if lines := ask("list", "-e", "-find", "-f", listing, "--", candidate); len(lines) > 3 && lines[0] == candidate && lines[1] != "" {
			if file.Module, file.Version = lines[2], lines[3]; file.Module == sourcesums.Standard {
				file.Version = ask("env", "GOVERSION")[0]
			}
			return lines[1], file, nil
		}
	}
	return "", file, errors.New(`its package is not found from here; start "instrument view" in the program's module`)
}
