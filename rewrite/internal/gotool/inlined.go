package gotool

import (
	"context"
	"slices"
	"strings"
)

// InlinedCalls compiles packages as they are, and returns for each the functions that the
// compiler inlines into it, less their type arguments. If the build is of files, those stand
// in for the packages, which must be among their dependencies. A package that does not compile has none.
func (t Tool) InlinedCalls(ctx context.Context, paths, files []string) (map[string][]string, error) {
	args := slices.Concat([]string{"list", "-e", "-export", "-pgo=off"}, t.Flags.forLoading().Words())
	// Packages that are named get -m by default. The others stay as the go command has them in its cache.
	args = append(args, "-gcflags=-m")
	if files != nil {
		for _, path := range paths {
			args = append(args, "-gcflags="+path+"=-m")
		}
		paths = files
	}
	_, remarks, err := t.output(ctx, slices.Concat(args, []string{"--"}, paths)...)
	calls, current := map[string][]string{}, ""
	for line := range strings.Lines(string(remarks)) {
		line = strings.TrimSpace(line)
		if path, ok := strings.CutPrefix(line, "# "); ok {
			current = path
		} else if _, callee, ok := strings.Cut(line, ": inlining call to "); ok {
			calls[current] = append(calls[current], withoutTypeArguments(callee))
		}
	}
	return calls, err
}

func withoutTypeArguments(name string) string {
	if open, end := strings.IndexByte(name, '['), strings.LastIndexByte(name, ']'); 0 <= open && open < end {
		return name[:open] + name[end+1:]
	}
	return name
}
