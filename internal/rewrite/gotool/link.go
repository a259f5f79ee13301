package gotool

import (
	"context"
	"os"
	"slices"
)

// ForCompiling returns the flags that change how the standard library is compiled.
func (f Flags) ForCompiling() Flags {
	return slices.DeleteFunc(slices.Clone(f), func(flag Flag) bool {
		return !slices.Contains([]string{"race", "msan", "asan", "gcflags", "asmflags", "tags", "trimpath", "toolexec"}, flag.Name)
	})
}

// Link builds a program of one file, which is in no module, and throws it away.
func (t Tool) Link(ctx context.Context, flags Flags, overlay, file string) error {
	_, _, err := t.output(ctx, slices.Concat([]string{"build", "-overlay=" + overlay, "-buildvcs=false", "-o", os.DevNull}, flags.Words(), []string{file})...)
	return err
}
