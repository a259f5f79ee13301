package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"strings"

	"golang.org/x/mod/module"
)

const maxSource = 16 << 20 // bytes

// Source reads the file that a log names by its package's import path and its own name. The
// go command finds the package from the working directory, and fetches nothing. Since anyone
// may have written the log, the file must be Go source, and inside that package's folder.
func Source(ctx context.Context, file string) ([]byte, error) {
	pkg, name := path.Split(file)
	pkg = strings.TrimSuffix(pkg, "/")
	if path.Ext(name) != ".go" || module.CheckImportPath(pkg) != nil {
		return nil, errors.New("that is not a Go file of a package")
	}
	folder, err := packageFolder(ctx, pkg)
	if err != nil {
		return nil, err
	}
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

func packageFolder(ctx context.Context, pkg string) (string, error) {
	if pkg == "command-line-arguments" { // as after "go run main.go"
		return ".", nil
	}
	for _, candidate := range []string{pkg, strings.TrimSuffix(pkg, "_test")} {
		list := exec.CommandContext(ctx, "go", "list", "-e", "-find", "-f", "{{.ImportPath}}\n{{.Dir}}", "--", candidate)
		// Without GONOPROXY=none, the modules of GOPRIVATE would still be fetched from their
		// own hosts. The user's GOFLAGS might let the go command change go.mod.
		list.Env = append(os.Environ(), "GOPROXY=off", "GONOPROXY=none", "GOFLAGS=-buildvcs=false")
		out, _ := list.Output()
		if listed, folder, _ := strings.Cut(strings.TrimSpace(string(out)), "\n"); listed == candidate && folder != "" {
			return folder, nil
		}
	}
	return "", errors.New(`its package is not found from here; start "instrument view" in the program's module`)
}
